package benchmarks

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// Likelihood is the problem that gp.Fit solves, with its bounds and its starts.
// Values are the negative log likelihood in the data's units, plus any priors'
// penalty. The Hessian is the average-information matrix.
//
// It makes one default fit, which gives Least and settles which rows count, which
// lengths are pooled, whether jitter is needed, which rows are neighbours, and
// what kernel.Auto chooses.
func Likelihood(ctx context.Context, name string, x mat.Matrix, y []float64, opts gp.Options) (Problem, error) {
	rows, err := sample.NewCensored(x, y, opts.NoiseVar, opts.Censored)
	if err != nil {
		return Problem{}, err
	}
	spec := model.SpecOf(opts)
	m, err := fit.Fit(ctx, spec, rows.Clone(), fit.Options{})
	if err != nil {
		return Problem{}, err
	}
	s, err := fit.NewSpace(m.Compiled, m.Spec, m.Dearest(), model.Neighborhoods{At: m.Params})
	if err != nil {
		return Problem{}, err
	}
	fitted, err := s.Locate(m.Params)
	if err != nil {
		return Problem{}, err
	}
	p := Problem{Name: name, Source: s.Source, Lower: s.Lower, Upper: s.Upper, WellScaled: true, Workers: s.Room(), scale: s.NLL(1)}
	job := p.firstJob(ctx)
	defer job.Done()
	p.Least = new(s.NLL(job.Problem.Func(fitted)))
	return p, ctx.Err()
}
