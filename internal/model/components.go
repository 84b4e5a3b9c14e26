package model

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/kernel"
)

// ComponentNames describes the columns of Average.Components.
func (s Spec) ComponentNames() []string {
	names, terms := []string{"trend"}, []kernel.Kernel{s.Kernel}
	if kind.Of(s.Kernel) == kind.Sum {
		terms = s.Kernel.Parts()
	}
	for _, name := range s.Names {
		if slices.Contains(s.Groups, name) {
			terms = append(terms, kernel.Same(name))
		}
	}
	for _, term := range terms {
		names = append(names, term.String())
	}
	return names
}

// Components splits the mean at each point into so many parts: the trend's, and one
// for each term of the kernel.
func (a Average) Components(x []float64, count int) (*mat.Dense, error) {
	if floats.HasNaN(x) {
		return a.gapComponents(x, count)
	}
	sum := mat.NewDense(len(x)/a[0].Set.Dim(), count, nil)
	for _, m := range a {
		if 1+m.Kernel.Terms() != count {
			return nil, errors.New("the model averages over kernels with different terms, so it has no one set of components: fit it with one kernel")
		}
		parts, err := m.components(x)
		if err != nil {
			return nil, err
		}
		floats.AddScaled(sum.RawMatrix().Data, m.Weight, parts.RawMatrix().Data)
	}
	return sum, nil
}

// components gives each part as what it adds to the mean of those before it, so that
// they add up in the data's units even where the function is not the process itself.
func (p *Posterior) components(x []float64) (*mat.Dense, error) {
	c, err := p.latent(context.Background())
	if err != nil {
		return nil, err
	}
	parts, err := c.function.Components(p.Set.Warp(x))
	if err != nil {
		return nil, err
	}
	points, _ := parts.Dims()
	for i := range points {
		shift, _ := p.Set.External(p.pointOf(x, i), 0, 0)
		floats.Scale(p.Set.UnitAt(p.pointOf(x, i)), parts.RawRowView(i))
		parts.RawRowView(i)[0] += shift
	}
	if p.IsLinear() {
		return parts, nil
	}
	latents := make([]observe.Latent, points)
	err = p.predict(x, nil, make([]float64, points), make([]float64, points), func(i int) *observe.Latent { return &latents[i] })
	for i, f := range latents {
		row, before := parts.RawRowView(i), 0.0
		f.Mean = 0
		for k, part := range row {
			f.Mean += part
			mean, _, _ := p.Law.Moments(f)
			row[k], before = mean-before, mean
		}
	}
	return parts, err
}
