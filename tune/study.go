// Package tune finds the best setting of a function that is expensive to
// evaluate, by way of a Gaussian process.
//
// [Minimize] runs a whole Bayesian optimisation. A [Study] is the same thing a
// step at a time, for trials that run elsewhere. [Optimum] finds the best point
// of a model that has been fitted already.
//
// A point is a []float64 with one value for each parameter, in their order and
// their own units; a level appears as its index.
package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// maxParams is the most parameters of a study.
const maxParams = 100

// Options adjust a study. The zero value minimises, one trial at a time.
type Options struct {
	Maximize bool
	// Seed decides every random choice: the same calls give the same points.
	Seed uint64
	// Jobs is how many trials Run and Minimize evaluate at once. With more than
	// one, the points depend on the order in which trials finish.
	Jobs int
	// Workers limits the cores that choosing a point uses, and changes no
	// result. The default is GOMAXPROCS.
	Workers int
}

// Trial is a point and its value, which is NaN if the trial failed.
type Trial struct {
	X     []float64
	Value float64
}

// ErrAllPending is Ask's error when every point of a finite space is pending.
var ErrAllPending = errors.New("every point of the space is pending")

// Study chooses trials from the results of earlier ones. It is safe for
// concurrent use.
type Study struct {
	space space
	opts  Options

	mu      sync.Mutex
	history []Trial
	// Each of these is sorted before use, so that the order of telling changes nothing.
	succeeded, failed, pending []trial
	// The latest models, where the next fits start: of all the values, of those
	// left when spent valleys are filled, and of success.
	whole, rest *surrogate
	outcomes    *outcomes
}

func (o Options) sign() float64 {
	if o.Maximize {
		return -1
	}
	return 1
}

// NewStudy returns a study of the parameters that has no trials yet.
func NewStudy(params []Param, opts Options) (*Study, error) {
	switch {
	case len(params) == 0 || len(params) > maxParams:
		return nil, fmt.Errorf("%d parameters: a study needs from 1 to %d", len(params), maxParams)
	case opts.Jobs < 0 || opts.Workers < 0:
		return nil, errors.New("the numbers of jobs and workers cannot be negative")
	}
	space, err := newSpace(params)
	if err != nil {
		return nil, err
	}
	return &Study{space: space, opts: opts}, nil
}

func (s *Study) newTrial(x []float64, value float64) trial {
	x = slices.Clone(x)
	return trial{Trial: Trial{x, value}, u: s.space.coordinates(x), y: s.opts.sign() * shrink * value, key: key(x), inside: s.space.contains(x)}
}

func (s *Study) sort() {
	for _, trials := range [][]trial{s.succeeded, s.failed, s.pending} {
		slices.SortFunc(trials, byValue)
	}
}

// Ask returns the next point to try, which is pending until Tell or Abandon
// names it. The point is never one that is pending, nor one that has been tried
// while any other remains.
func (s *Study) Ask(ctx context.Context) ([]float64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.sort()
	u, err := s.propose(ctx)
	if err != nil {
		return nil, err
	}
	x := s.space.point(u)
	t := s.newTrial(x, math.NaN())
	t.asked = true
	s.pending = append(s.pending, t)
	return x, nil
}

// Expect makes a point pending that did not come from Ask.
func (s *Study) Expect(x []float64) error {
	if err := s.space.check(x); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, s.newTrial(x, math.NaN()))
	return nil
}

// Abandon forgets a pending point whose value will never come.
func (s *Study) Abandon(x []float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(x)
}

func (s *Study) release(x []float64) {
	if i := slices.IndexFunc(s.pending, func(t trial) bool { return slices.Equal(t.X, x) }); i >= 0 {
		s.pending = slices.Delete(s.pending, i, i+1)
	}
}

// Tell records a trial. A value that is not finite means that it failed. The
// point need not come from Ask, and may lie outside the ranges: it then informs
// the model, but is not recommended.
func (s *Study) Tell(x []float64, value float64) error {
	if err := s.space.check(x); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(x)
	list := &s.succeeded
	if !finite(value) {
		list, value = &s.failed, math.NaN()
	}
	t := s.newTrial(x, value)
	*list, s.history = append(*list, t), append(s.history, t.Trial)
	return nil
}

// Trials returns a copy of the trials, in the order that they were told.
func (s *Study) Trials() []Trial {
	s.mu.Lock()
	defer s.mu.Unlock()
	trials := slices.Clone(s.history)
	for i, t := range trials {
		trials[i].X = slices.Clone(t.X)
	}
	return trials
}
