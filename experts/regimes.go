package experts

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/kernfit/kernfit/objective"
)

const (
	// So many of the proposed boundaries are refined.
	finalistCount = 3
	// rivalGap is the difference of nll within which boundaries are averaged.
	rivalGap = 3
	// Rivals are the same if under one row in rivalShare lies between them.
	rivalShare = 25
	// A boundary that is only near the true one still wins back this part of the penalty.
	finalistShare = 0.25
	// The first step of a boundary crosses one in firstStride of the gaps.
	firstStride = 8
)

// trial is a pilot's rows split at a place, with an expert for each side.
type trial struct {
	place
	sides [2]*expert
	nll   float64
}

// leastRows is the fewest that a regime can have. A search among many boundaries
// overfits small experts, so it asks for more rows where the table can spare them.
func (f *fitter) leastRows() int {
	const least, perParam, sparedPerParam, sparedShare = 8, 3, 6, 10
	return max(least, perParam*f.free, min(len(f.Y)/sparedShare, sparedPerParam*f.free))
}

// penalty is how far a split of so many rows must lower the nll. It pays for one
// more expert's parameters, and for the choice among boundaries.
func (f *fitter) penalty(rows int) float64 {
	return 2*float64(f.free+f.coefficients()) + math.Log(float64(rows))/2
}

// regimes returns the split of a pilot's rows that has the best evidence, and
// then any that rival it. It returns none if the pilot alone is as good.
func (f *fitter) regimes(pilot *expert) ([]trial, error) {
	n := len(pilot.rows)
	if n < 2*f.leastRows() || f.constant(pilot.rows) {
		return nil, nil
	}
	places, err := f.propose(pilot)
	if err != nil {
		return nil, err
	}
	trials, err := each(places, func(p place) (trial, error) { return f.try(p, [2]*expert{pilot, pilot}, polish) })
	if err != nil {
		return nil, err
	}
	bar := pilot.NLL - f.penalty(n)
	finalists := slices.Clone(below(trials, pilot.NLL-finalistShare*f.penalty(n)))
	finalists, err = each(finalists[:min(finalistCount, len(finalists))], f.refine)
	if err != nil {
		return nil, err
	}
	finalists = below(finalists, bar)
	if len(finalists) == 0 {
		return nil, nil
	}
	if better, err := f.predictsBetter(finalists[0], pilot); !better {
		return nil, err
	}
	var distinct []trial
	for _, t := range below(append(finalists, trials...), finalists[0].nll+rivalGap) {
		if !slices.ContainsFunc(distinct, func(u trial) bool { return t.near(u.place, n/rivalShare) }) {
			distinct = append(distinct, t)
		}
	}
	return distinct, nil
}

// below sorts the trials, best first, and returns those whose nll is under a bar.
func below(trials []trial, bar float64) []trial {
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(a.nll, b.nll) })
	count, _ := slices.BinarySearchFunc(trials, bar, func(t trial, bar float64) int { return cmp.Compare(t.nll, bar) })
	return trials[:count]
}

// try fits the two sides of a place. If either is singular, the nll is +Inf.
func (f *fitter) try(p place, from [2]*expert, how effort) (trial, error) {
	t := trial{place: p}
	for side, rows := range [2][]int32{p.rows[:p.before()], p.rows[p.before():]} {
		e, err := f.fit(rows, from[side], how)
		if errors.Is(err, objective.ErrSingular) {
			return trial{place: p, nll: math.Inf(1)}, nil
		} else if err != nil {
			return t, err
		}
		t.sides[side], t.nll = e, t.nll+e.NLL
	}
	return t, f.ctx.Err()
}

// refine moves a trial's boundary, and then refits its sides.
func (f *fitter) refine(t trial) (trial, error) {
	moved, err := f.slide(t, max(1, len(t.gaps)/firstStride))
	if err != nil || moved.gap == t.gap {
		return t, err
	}
	refitted, err := f.try(moved.place, t.sides, polish)
	if err != nil || refitted.nll > moved.nll {
		return moved, err
	}
	return refitted, nil
}

// slide looks for the best boundary at the parameters of a trial, in ever shorter steps.
func (f *fitter) slide(from trial, step int) (trial, error) {
	best, tried := from, map[int]bool{from.gap: true}
	for step > 0 {
		centre := best.gap
		for _, gap := range []int{max(centre-step, 0), min(centre+step, len(from.gaps)-1)} {
			if tried[gap] {
				continue
			}
			t, err := f.try(place{from.line, gap}, from.sides, inherit)
			if err != nil {
				return best, err
			}
			tried[gap] = true
			if t.nll < best.nll {
				best = t
			}
		}
		if best.gap == centre {
			step /= 2
		}
	}
	return best, nil
}

// predictsBetter compares leave-one-out densities. Evidence alone can favour a
// split of a smooth function that merely suits the kernel better in pieces.
func (f *fitter) predictsBetter(t trial, pilot *expert) (bool, error) {
	gain := 0.0
	for _, side := range t.sides {
		split, err := f.densities(&node{leaf: side}, side.rows)
		if err != nil {
			return false, err
		}
		whole, err := f.densities(&node{leaf: pilot}, side.rows)
		if err != nil {
			return false, err
		}
		for i := range split {
			if d := split[i] - whole[i]; !math.IsNaN(d) {
				gain += d
			}
		}
	}
	return gain > 0, nil
}

// locate returns a trial's boundary among all the rows, of which the pilot had only
// some. The rows near it go to the side that predicts them best.
func (f *fitter) locate(t trial, rows []int32) (boundary, error) {
	const (
		reach    = 3  // of the pilot's gaps
		decisive = 30 // nats, the most that one row can say for one side
	)
	if len(rows) == len(t.rows) || t.ranks != nil {
		return t.boundary(t.before()), nil
	}
	low, high := t.boundary(t.gaps[max(t.gap-reach, 0)]).low, t.boundary(t.gaps[min(t.gap+reach, len(t.gaps)-1)]).high
	if rough := t.boundary(t.before()); rough.shared {
		low, high = rough.low, rough.high
	}
	near := t.axis.line(slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return t.position(row) < low || t.position(row) > high }))
	densities, err := each(t.sides[:], func(e *expert) ([]float64, error) { return f.densities(&node{leaf: e}, near.rows) })
	if err != nil {
		return boundary{}, err
	}
	best, most, gain, from := 0, math.Inf(-1), 0.0, 0
	for gap, before := range near.gaps {
		for ; from < before; from++ {
			if d := densities[0][from] - densities[1][from]; !math.IsNaN(d) {
				gain += max(-decisive, min(d, decisive))
			}
		}
		if gain > most {
			best, most = gap, gain
		}
	}
	return near.boundary(near.gaps[best]), nil
}
