package tune

import (
	"context"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"

	"github.com/kernfit/kernfit/restarts"
)

// designSize is the number of trials that are spread out before any model.
func (s space) designSize() int { return len(s) + 6 }

// propose returns the coordinates of the next trial.
func (s *Study) propose(ctx context.Context) ([]float64, error) {
	known := slices.Concat(s.succeeded, s.failed, s.pending)
	allowed, rng := s.novelty(known), restarts.Rand(s.opts.Seed, len(known)+1)
	draw := func(n int) [][]float64 {
		us := s.space.draw(n, rng)
		// Chance might miss the last free points of a finite space.
		if s.space.count() <= float64(n+2*len(known)) {
			us = s.space.list(n + 2*len(known))
		}
		return us
	}
	if len(known) < s.space.designSize() {
		if u := s.farthest(s.design(), known, allowed); u != nil {
			return u, nil
		}
	}
	if len(known) < s.space.designSize() || !s.informative() {
		candidates := draw(64)
		hopeful := func(u []float64) bool { return allowed(u) && !s.space.doomed(u, s.succeeded, s.failed) }
		for _, test := range []func([]float64) bool{hopeful, allowed} {
			if u := s.farthest(candidates, known, test); u != nil {
				return u, nil
			}
		}
		return nil, ErrAllPending
	}
	good, bad := s.triage()
	return turn{s, ctx, good, bad, draw(globalDraws), allowed, rng}.choose()
}

// informative reports whether the values so far can guide a model.
func (s *Study) informative() bool {
	n := len(s.succeeded)
	return n >= 3 && s.succeeded[0].y < s.succeeded[n-1].y
}

// triage parts the finished trials into those whose values are worth modelling,
// and those that failed or as good as failed.
func (s *Study) triage() (good, bad []trial) {
	limit := ceiling(s.space.typical(s.succeeded))
	n := sort.Search(len(s.succeeded), func(i int) bool { return s.succeeded[i].y > limit })
	return s.succeeded[:n], slices.Concat(s.succeeded[n:], s.failed)
}

// novelty returns the test that a proposal must pass: it is not pending, and it
// has not been tried unless every point of the space has.
func (s *Study) novelty(known []trial) func(u []float64) bool {
	keys := func(trials []trial) map[string]bool {
		set := map[string]bool{}
		for _, t := range trials {
			if t.inside {
				set[t.key] = true
			}
		}
		return set
	}
	taken := keys(known)
	if float64(len(taken)) >= s.space.count() {
		taken = keys(s.pending)
	}
	return func(u []float64) bool { return !taken[key(s.space.point(u))] }
}

// design is a Latin hypercube that depends only on the seed.
func (s *Study) design() [][]float64 {
	cube, rng := mat.NewDense(s.space.designSize(), len(s.space), nil), restarts.Rand(s.opts.Seed, 0)
	samplemv.LatinHypercube{Q: distmv.NewUnitUniform(len(s.space), rng), Src: rng}.Sample(cube)
	us := rowsOf(cube)
	for i, t := range us {
		us[i] = s.space.each((*axis).quantile, t)
	}
	return us
}

// farthest returns the allowed candidate with the most room around it, or nil.
func (s *Study) farthest(candidates [][]float64, known []trial, allowed func([]float64) bool) (best []float64) {
	most := -1.0
	for _, u := range candidates {
		if !s.space.near(u, known, most) && allowed(u) {
			best, most = u, s.space.room(u, known)
		}
	}
	return best
}
