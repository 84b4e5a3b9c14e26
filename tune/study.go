// Package tune finds the best setting of a function that is expensive to
// evaluate, by way of Gaussian processes.
//
// [Minimize] runs a whole Bayesian optimisation. A [Study] is the same thing a
// step at a time, for trials that run elsewhere; it also takes bounds on other
// outputs and several objectives, and plans the runs that improve an emulator.
// [Optimum] finds the best point of a model that has been fitted already.
//
// A point is a []float64 with one value for each parameter, in their order and
// their own units; a level appears as its index.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"
)

// maxParams is the most parameters of a study.
const maxParams = 100

// Options adjust a study. The zero value minimises one output, a trial at a time.
type Options struct {
	// Maximize seeks the highest value of every objective.
	Maximize bool
	// Outputs names the numbers that a trial gives, if there are several. Up to
	// three of them are objectives, and constraints bound the others.
	Outputs     []Output
	Constraints []Constraint
	// At holds parameters at values, a level as its index. Such a one, like the batch
	// of material, is modelled over its range but not chosen.
	At map[string]float64
	// OnTrial, if set, is called with each trial that the study has been told of, one
	// call at a time, and with the trial's number. It may call any method but those
	// that tell. Its error is that of Tell, and ends a run; the trial stays recorded.
	OnTrial func(number int, t Trial) error
	// Seed decides every random choice: the same calls give the same points.
	Seed uint64
	// Jobs is how many trials a run evaluates at once. With more than one, the
	// points depend on the order in which trials finish.
	Jobs int
	// TimeLimit, if positive, is the time after which a run starts no trial.
	TimeLimit time.Duration
	// Workers limits the cores that choosing a point uses, and changes no
	// result. The default is GOMAXPROCS.
	Workers int
}

// ErrAllPending is Ask's error when every point of a finite space is pending.
var ErrAllPending = errors.New("every point of the space is pending")

// Study chooses trials from the results of earlier ones. It is safe for
// concurrent use.
type Study struct {
	space *space
	goals goals
	opts  Options

	telling sync.Mutex // held, before mu, until OnTrial returns
	mu      sync.Mutex
	seed    uint64
	history []Trial
	queue   []trial
	// Each of these is sorted before use, so that the order of telling changes nothing.
	succeeded, failed, pending []trial
	visits                     map[string]int // how many of those trials have each key
	// The latest models, where the next fits start: of each output, of the
	// objective with its basins filled, and of success.
	models  []*surrogate
	filled  *surrogate
	success *successModel
}

// NewStudy returns a study of the parameters that has no trials yet.
func NewStudy(params []Param, opts Options) (*Study, error) {
	switch {
	case len(params) == 0 || len(params) > maxParams:
		return nil, fmt.Errorf("%d parameters: a study needs from 1 to %d", len(params), maxParams)
	case opts.Jobs < 0 || opts.Workers < 0 || opts.TimeLimit < 0:
		return nil, errors.New("the numbers of jobs and workers, and the time limit, cannot be negative")
	}
	space, err := newSpace(params)
	if err != nil {
		return nil, err
	}
	if err := space.hold(opts.At); err != nil {
		return nil, err
	}
	goals, linear, err := newGoals(space, opts)
	if err != nil {
		return nil, err
	}
	if err := space.constrain(linear); err != nil {
		return nil, err
	}
	return &Study{space: space, goals: goals, opts: opts, seed: opts.Seed, visits: map[string]int{}, models: make([]*surrogate, len(goals.outputs))}, nil
}

// Objectives returns the indices of the outputs that are objectives.
func (s *Study) Objectives() []int { return slices.Clone(s.goals.objectives) }

// newTrial returns a trial with no result, at a point that has passed check.
func (s *Study) newTrial(x []float64) trial {
	x = s.space.blank(slices.Clone(x))
	t := trial{Trial: Trial{X: x, Value: math.NaN()}, u: s.space.coordinates(x), key: key(x)}
	if allowed, err := s.space.admit(x); err == nil {
		t.inside, t.key = true, key(allowed)
	}
	return t
}

func (s *Study) sort() {
	for _, trials := range [][]trial{s.succeeded, s.failed, s.pending} {
		slices.SortFunc(trials, byScore)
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
	for len(s.queue) > 0 {
		first := s.queue[0]
		s.queue = s.queue[1:]
		if s.visits[first.key] == 0 {
			return s.addPending(first.X), nil
		}
	}
	s.sort()
	u, err := s.propose(ctx)
	if err != nil {
		return nil, err
	}
	return s.addPending(s.space.point(u)), nil
}

// addPending makes a proposal pending, and returns a copy of it.
func (s *Study) addPending(x []float64) []float64 {
	t := s.newTrial(x)
	t.asked = true
	s.add(&s.pending, t)
	return slices.Clone(t.X)
}

// Try makes a point, such as a starting guess, come before those that the study
// chooses. It is passed over if by then it has been tried or is pending.
func (s *Study) Try(x []float64) error {
	if err := s.space.check(x); err != nil {
		return err
	}
	x, err := s.space.admit(x)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, s.newTrial(x))
	return nil
}

// Expect makes a point pending that did not come from Ask.
func (s *Study) Expect(x []float64) error {
	if err := s.space.check(x); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.add(&s.pending, s.newTrial(x))
	return nil
}

// Abandon forgets a pending point whose value will never come.
func (s *Study) Abandon(x []float64) {
	if s.space.check(x) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(s.newTrial(x).key)
}

// add appends a trial to those that have succeeded, have failed or are pending.
func (s *Study) add(list *[]trial, t trial) {
	*list = append(*list, t)
	s.visits[t.key]++
}

func (s *Study) pendingIndex(key string) int {
	if s.visits[key] == 0 {
		return -1
	}
	return slices.IndexFunc(s.pending, func(t trial) bool { return t.key == key })
}

// release forgets one pending trial with that key, if there is any.
func (s *Study) release(key string) {
	if i := s.pendingIndex(key); i >= 0 {
		s.pending = slices.Delete(s.pending, i, i+1)
		s.visits[key]--
	}
}

// Tell records a trial with one output. A value that is not finite means that it
// failed. The point need not come from Ask, and may lie outside the ranges: it
// then informs the model, but is not recommended.
func (s *Study) Tell(x []float64, value float64) error { return s.TellOutputs(x, []float64{value}) }

// TellOutputs is Tell with a value for each of Options.Outputs. The trial failed
// if there are no values, or any is not finite.
func (s *Study) TellOutputs(x, values []float64) error { return s.tell(0, x, values, false) }

// TellPartial is TellOutputs for a trial at which some outputs, given as NaN, were not
// measured. It informs the models of the others, but is not recommended.
func (s *Study) TellPartial(x, values []float64) error { return s.tell(0, x, values, true) }

// tell records a trial. Without a number, it gets its place among those that were told.
func (s *Study) tell(number int, x, values []float64, allowGaps bool) error {
	if err := s.space.check(x); err != nil {
		return err
	}
	outputs := len(s.goals.outputs)
	if len(values) == 0 {
		values = slices.Repeat([]float64{math.NaN()}, outputs)
	}
	if len(values) != outputs {
		return fmt.Errorf("the trial has %d values, but there are %d outputs", len(values), outputs)
	}
	t, list, measured := s.newTrial(x), &s.failed, values
	if len(s.opts.Outputs) > 0 {
		t.Outputs = slices.Clone(values)
	}
	if allowGaps {
		measured = where(values, not(math.IsNaN))
	}
	if len(measured) > 0 && !slices.ContainsFunc(measured, not(finite)) {
		for j, v := range values {
			t.scores = append(t.scores, s.goals.score(j, v))
		}
		first := s.goals.objectives[0]
		t.Value, t.y, t.Partial = values[first], t.scores[first], len(measured) < outputs
		t.Feasible = t.eligible() && s.goals.met(t.scores)
		list = &s.succeeded
	}
	s.telling.Lock()
	defer s.telling.Unlock()
	s.mu.Lock()
	s.release(t.key)
	s.add(list, t)
	s.history = append(s.history, t.Trial)
	number = cmp.Or(number, len(s.history))
	s.mu.Unlock()
	if s.opts.OnTrial == nil {
		return nil
	}
	return s.opts.OnTrial(number, t.clone())
}

// Trials returns a copy of the trials, in the order that they were told.
func (s *Study) Trials() []Trial {
	s.mu.Lock()
	defer s.mu.Unlock()
	trials := make([]Trial, len(s.history))
	for i, t := range s.history {
		trials[i] = t.clone()
	}
	return trials
}
