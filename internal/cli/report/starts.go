package report

import (
	"image/color"
	"math"
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/optim"
)

// outcome is what became of a start. Later ones are drawn on top.
type outcome int

const (
	cutShort  outcome = iota // before it or any start like it settled, so it shows no other optimum
	disagreed                // at a worse optimum
	agreed
)

// start has its trace measured from the best nll of its search.
type start struct {
	gp.Start
	outcome outcome
}

// starts lists those of the chosen kernel, or of a mixture's experts.
func (f *fit) starts() (starts []start) {
	records := []gp.Record{f.record}
	if f.mixture != nil {
		for _, e := range f.experts {
			records = append(records, e.Model.Record())
		}
	}
	for _, r := range records {
		if len(r.Searches) == 0 {
			continue
		}
		search := r.Searches[0]
		best, outcomes := search.Optima()[0].Best.NLL, map[int]outcome{}
		for _, s := range search.Starts {
			if s.Stop == optim.Converged || s.Stop == optim.Stalled {
				outcomes[s.Optimum] = disagreed
			}
		}
		outcomes[0] = agreed
		for _, s := range search.Starts {
			s.Trace = slices.Clone(s.Trace)
			for i := range s.Trace {
				s.Trace[i].NLL -= best
			}
			starts = append(starts, start{s, outcomes[s.Optimum]})
		}
	}
	return starts
}

func (f *fit) convergence() figure {
	const floor = 0.01 // of the gap that is drawn
	colours := [...]color.NRGBA{cutShort: grey, disagreed: orange, agreed: blue}
	c, starts := newChart("evaluations", "nll above the best"), f.starts()
	logarithmic.label(&c.Y)
	c.X.Min, c.X.Max = 0, 5 // the axes grow from here with the lines
	c.Y.Min, c.Y.Max = math.Log10(floor), 1
	slices.SortStableFunc(starts, func(a, b start) int { return int(a.outcome - b.outcome) })
	for _, i := range thin(len(starts), maxStarts) {
		s := starts[i]
		var values, gaps []float64
		for _, step := range thin(len(s.Trace), maxSteps) {
			values, gaps = append(values, float64(s.Trace[step].Values)), append(gaps, math.Log10(max(s.Trace[step].NLL, floor)))
		}
		line, last := c.line(values, gaps, colours[s.outcome], 1.2), max(0, len(gaps)-1)
		if s.outcome == cutShort {
			dashed(line)
		} else {
			c.dots(values[last:], gaps[last:], colours[s.outcome], markedDot)
		}
	}
	const caption = "Each line is a search from another start. Blue ones found the best optimum, or were stopped on their way into it. " +
		"Orange ones found a worse one. Dashed grey ones were cut short, and show nothing either way."
	return c.wide(sliceHeight, caption)
}
