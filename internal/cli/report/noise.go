package report

import (
	"cmp"
	"slices"
)

// noiseSection draws a noise that varies, along the inputs that move it most.
func (t *trainingView) noiseSection() (section, error) {
	const maxShown = 3
	type slice struct {
		in        input
		at, noise []float64
	}
	var all []slice
	top := 0.0
	for _, in := range t.inputs[:min(len(t.inputs), maxInputs)] {
		at := in.steps(sliceSteps)
		p, err := t.model.Predict(t.through(in, at))
		if err != nil {
			return section{}, err
		}
		noise := noiseOf(p)
		all = append(all, slice{in, at, noise})
		top = max(top, slices.Max(noise))
	}
	change := func(s slice) float64 { return slices.Max(s.noise) - slices.Min(s.noise) }
	slices.SortStableFunc(all, func(a, b slice) int { return cmp.Compare(change(b), change(a)) })
	all = all[:min(len(all), maxShown)]
	s := section{Title: "The noise", Note: "The standard deviation of an observation about the function, which varies with the inputs."}
	if len(t.inputs) > 1 {
		s.Note += " Each slice holds the other inputs at a central row."
	}
	for _, one := range all {
		c := newChart(one.in.name, "noise")
		one.in.pieces(one.at, func(x []float64, of func([]float64) []float64) { c.line(x, of(one.noise), orange, 1.6) })
		one.in.label(&c.X)
		c.Y.Min, c.Y.Max = 0, min(top, huge)
		if len(all) == 1 {
			s.Figures = append(s.Figures, c.wide(sliceHeight, ""))
		} else {
			s.Figures = append(s.Figures, c.figure(full/span(len(all)), sliceHeight, ""))
		}
	}
	return s, nil
}
