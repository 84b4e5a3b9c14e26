package benchmarks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/internal/budget"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Task is one search of a comparison, as an outside optimiser needs it.
type Task struct {
	Problem string
	// Start is the index of the start, and From is its point, inside the bounds.
	Start int
	From  []float64
	// Lower and Upper are infinite where there is no bound.
	Lower, Upper []float64
	// Budget is the number of values that count.
	Budget int

	spent int // values that the other methods take to choose From among candidates
}

// MarshalJSON writes null for a bound that is infinite.
func (t Task) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Problem string   `json:"problem"`
		Start   int      `json:"start"`
		From    []number `json:"from"`
		Lower   []number `json:"lower"`
		Upper   []number `json:"upper"`
		Budget  int      `json:"budget"`
	}{t.Problem, t.Start, numbers(t.From), numbers(t.Lower), numbers(t.Upper), t.Budget})
}

// Tasks lists the searches that Compare gives every method under the same options.
// An outside optimiser runs them, and joins the comparison by Options.Traces.
func Tasks(ctx context.Context, problems []Problem, opts Options) ([]Task, error) {
	if err := opts.complete(problems); err != nil {
		return nil, err
	}
	if err := distinctNames(problems); err != nil {
		return nil, err
	}
	var all []Task
	for _, p := range problems {
		tasks, err := opts.tasks(ctx, p)
		if err != nil {
			return nil, err
		}
		all = append(all, tasks...)
	}
	return all, nil
}

// tasks runs each search just far enough to choose among its candidates.
func (o Options) tasks(ctx context.Context, p Problem) ([]Task, error) {
	run := o.runOptions(p, optim.Method{})
	budgets, source := make([]int, o.Starts), p.Source(ctx)
	found, err := restarts.Run(ctx, func(i int, rng *rand.Rand) restarts.Job {
		job := source(i, rng)
		budgets[i] = cmp.Or(o.Budget, budget.Default(job.Problem, len(job.Starts[0])))
		return stopAtStart(job)
	}, run)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	tasks := make([]Task, len(found.Starts))
	for k, s := range found.Starts {
		if s.X == nil {
			return nil, fmt.Errorf("%s: start %d: %w", p.Name, s.Index, s.Err)
		}
		spent := s.Cost.Values - 1
		tasks[k] = Task{
			Problem: p.Name, Start: s.Index, From: s.X, Budget: max(0, budgets[s.Index]-spent), spent: spent,
			Lower: orInfinite(p.Lower, len(s.X), -1), Upper: orInfinite(p.Upper, len(s.X), 1),
		}
	}
	return tasks, nil
}

// stopAtStart gives a job a level gradient, so that its search ends where it begins.
func stopAtStart(job restarts.Job) restarts.Job {
	job.Problem = optimize.Problem{Func: job.Problem.Func, Grad: func(grad, _ []float64) { clear(grad) }, Status: job.Problem.Status}
	return job
}

func orInfinite(bounds []float64, dim, sign int) []float64 {
	if bounds == nil {
		return slices.Repeat([]float64{math.Inf(sign)}, dim)
	}
	return slices.Clone(bounds)
}
