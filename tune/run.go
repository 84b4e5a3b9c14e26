package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"
)

// Func evaluates a point. For a trial that fails it returns NaN, and the study
// goes on and steers away. An error or a panic ends the run, and its trial is
// not recorded.
type Func func(ctx context.Context, x []float64) (float64, error)

type outputsFunc = func(ctx context.Context, number int, x []float64) ([]float64, error)

// ErrAllFailed ends a run in which the whole starting design has failed, as when
// the function is broken. Those failures stay in Trials, but steer no later
// trial, and another run starts from another design.
var ErrAllFailed = errors.New("every trial of the starting design failed")

var errNoFunc = errors.New("a run needs a function")

// Minimize evaluates f at so many points, and returns the best: the lowest,
// unless Options.Maximize is set. If the run ends early, it returns the best so
// far, if there is one, together with the error.
func Minimize(ctx context.Context, f Func, params []Param, trials int, opts Options) (*Result, error) {
	s, err := NewStudy(params, opts)
	if err != nil {
		return nil, err
	}
	err = s.Run(ctx, f, trials)
	best, failure := s.Best(context.WithoutCancel(ctx))
	if errors.Is(err, ErrAllFailed) {
		return nil, fmt.Errorf("%w: %w", failure, err)
	}
	return best, cmp.Or(err, failure)
}

// Run asks, evaluates and tells so many more trials, Options.Jobs at a time.
// After an error or the time limit it starts no more, but waits for those that
// are running and records them. If the values seem noisy and no point has been
// tried twice, one trial near the end repeats the best, for Best and Front to judge by.
func (s *Study) Run(ctx context.Context, f Func, trials int) error {
	if n := len(s.goals.outputs); n > 1 {
		return fmt.Errorf("the function gives one value, but there are %d outputs", n)
	}
	if f == nil {
		return errNoFunc
	}
	return s.RunOutputs(ctx, func(ctx context.Context, _ int, x []float64) ([]float64, error) {
		value, err := f(ctx, x)
		return []float64{value}, err
	}, trials)
}

// lateShare is the share of a time limit after which any trial may be the last.
const lateShare = 0.75

// RunOutputs is Run for a function that gives a value for each of Options.Outputs,
// or none for a trial that fails. Trials are numbered from 1 as they start, after
// those that the study has already.
func (s *Study) RunOutputs(ctx context.Context, f func(ctx context.Context, number int, x []float64) ([]float64, error), trials int) (failure error) {
	if f == nil {
		return errNoFunc
	}
	if trials < 0 {
		return fmt.Errorf("%d trials: the number cannot be negative", trials)
	}
	began, number := time.Now(), s.count()
	past := func(share float64) bool {
		return s.opts.TimeLimit > 0 && time.Since(began).Seconds() >= share*s.opts.TimeLimit.Seconds()
	}
	ended, running := make(chan error), 0
	wait := func() {
		failure = cmp.Or(failure, <-ended)
		running--
	}
	for started := 0; started < trials && failure == nil && !past(1); {
		if started > 0 && s.allFailed() {
			if running == 0 {
				s.forgetFailures()
				return ErrAllFailed
			}
			wait() // one of them may yet succeed
			continue
		}
		x, err := s.next(ctx, started == trials-1 || past(lateShare))
		switch {
		case errors.Is(err, ErrAllPending) && running > 0:
			wait()
		case err != nil:
			failure = err
		case past(1):
			s.Abandon(x)
		default:
			started, running, number = started+1, running+1, number+1
			go s.evaluate(ctx, f, number, x, ended)
			if running >= s.opts.Jobs {
				wait()
			}
		}
	}
	for running > 0 {
		wait()
	}
	return failure
}

func (s *Study) next(ctx context.Context, late bool) ([]float64, error) {
	if late && ctx.Err() == nil {
		if x := s.askRepeat(); x != nil {
			return x, nil
		}
	}
	return s.Ask(ctx)
}

// count is the number of trials, finished or pending.
func (s *Study) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.history) + len(s.pending)
}

func (s *Study) allFailed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.succeeded) == 0 && len(s.failed) >= s.DesignSize()
}

func (s *Study) forgetFailures() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seed += uint64(len(s.failed))
	for _, t := range s.failed {
		s.visits[t.key]--
	}
	s.failed = nil
}

// evaluate sends the outcome even if f never returns: on this goroutine, the
// caller of Run could not recover from a panic.
func (s *Study) evaluate(ctx context.Context, f outputsFunc, number int, x []float64, ended chan<- error) {
	err := errors.New("the function ended its goroutine without returning")
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the function panicked at %v: %v\n%s", x, cause, debug.Stack())
		}
		if err != nil {
			s.Abandon(x)
		}
		ended <- err
	}()
	var values []float64
	values, err = f(ctx, number, slices.Clone(x))
	if err == nil {
		err = s.tell(number, x, values, false)
	}
}
