package tune

import (
	"context"
	"maps"
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// successModel tells whether trials succeed: +1 where they did, −1 where not.
// Failures that have nothing to do with the parameters end up as its noise.
type successModel struct {
	*gp.Model
	age      int // how many trials had finished when it was made
	freshAge int // the age at which it was last fitted afresh
}

const (
	// signNoise is the typical noise of signs: a smooth function cannot fit their jump exactly.
	signNoise = 0.1
	// successStarts allows for two optima: failures in a region, and failures at random.
	successStarts = 2
)

// refitSuccess starts from last, which may be nil, and returns that if it is of
// the same age. The options are those of the values' model.
func refitSuccess(ctx context.Context, last *successModel, good, bad []trial, opts gp.Options) (*successModel, error) {
	age := len(good) + len(bad)
	if last != nil && last.age == age {
		return last, nil
	}
	label := func(rows int) ([][]float64, []float64) {
		share := func(part []trial) []trial { return thin(part, max(2, rows*len(part)/age)) }
		plus, minus := share(good), share(bad)
		us, _ := columns(slices.Concat(plus, minus))
		return us, slices.Concat(slices.Repeat([]float64{1}, len(plus)), slices.Repeat([]float64{-1}, len(minus)))
	}
	next := &successModel{age: age, freshAge: age}
	opts.Kernel, opts.Restarts = kernel.Matern32(), successStarts
	opts.Priors = maps.Clone(opts.Priors)
	opts.Priors["noise"] = objective.Prior{Median: signNoise, LogSD: 1}
	if last != nil && float64(age) < refitGrowth*float64(last.freshAge) {
		opts.Start, opts.Restarts, next.freshAge = last.Params(), 1, last.freshAge
	}
	us, signs := label(fitRows)
	m, err := gp.Fit(ctx, matrix(us), signs, opts)
	if err == nil && age > fitRows {
		us, signs = label(modelRows)
		m, err = gp.New(matrix(us), signs, m.Params(), opts)
	}
	if err != nil {
		return nil, err
	}
	next.Model = m
	return next, nil
}
