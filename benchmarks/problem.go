package benchmarks

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Problem is a function to minimise, with its starts. Function and Likelihood
// make the usual kinds.
type Problem struct {
	Name string
	// Source makes the searches. Long evaluations should stop when ctx ends.
	Source func(ctx context.Context) restarts.Source
	// Lower and Upper are bounds, or nil.
	Lower, Upper []float64
	// Least is the least value known beforehand, or nil. Hits are judged by it,
	// unless a method finds less.
	Least *float64
	// Workers is how many searches may run at once. The default is one, so that
	// a function need not be safe for concurrent calls.
	Workers int

	scale float64 // turns a job's values into those reported
}

func (p Problem) unit() float64 { return cmp.Or(p.scale, 1) }

// Function is p, with starts drawn uniformly from within spread of centre in
// each coordinate. The searches themselves are not bounded.
func Function(name string, p optimize.Problem, centre []float64, spread float64) Problem {
	source := func(_ int, rng *rand.Rand) restarts.Job {
		start := make([]float64, len(centre))
		for k, c := range centre {
			start[k] = c + spread*(2*rng.Float64()-1)
		}
		return restarts.Job{Problem: p, Starts: [][]float64{start}}
	}
	return Problem{Name: name, Source: func(context.Context) restarts.Source { return source }}
}

// Likelihood is the problem that gp.Fit solves, with its bounds and its starts.
// Values are the negative log likelihood in the data's units, plus any priors'
// penalty. The Hessian is the average-information matrix.
//
// It makes one default fit, which gives Least and settles which rows count, which
// lengths are pooled, whether jitter is needed, which rows are neighbours, and
// what kernel.Auto chooses.
func Likelihood(ctx context.Context, name string, x mat.Matrix, y []float64, opts gp.Options) (Problem, error) {
	opts.Method, opts.Restarts, opts.Shard, opts.Progress = optim.Method{}, 0, restarts.Shard{}, nil
	model, err := gp.Fit(ctx, x, y, opts)
	if err != nil {
		return Problem{}, err
	}
	settled := opts.Objective()
	x, y, settled.NoiseVar = model.Data()
	settled.Kernel = model.Options().Kernel
	if pooled := model.Record().Pooled; pooled != nil {
		maps.Copy(pooled, settled.Fix)
		settled.Fix = pooled
	}
	if settled.Jitter = model.Record().Jitter; model.Record().Neighbors > 0 {
		settled.NeighborsAt = model.Params()
	}
	obj, err := objective.New(x, y, settled)
	if err != nil {
		return Problem{}, err
	}
	s := obj.Search()
	fitted, err := s.Vector(model.Params())
	if err != nil {
		return Problem{}, err
	}
	job := s.Source(ctx)(0, restarts.Rand(0, 0))
	defer job.Done()
	return Problem{
		Name: name, Source: s.Source, Lower: s.Lower, Upper: s.Upper, Workers: s.Workers(),
		Least: new(s.NLL(job.Problem.Func(fitted))), scale: s.NLL(1),
	}, ctx.Err()
}
