package gp

import (
	"context"

	"github.com/kernfit/kernfit/internal/effect"
	"github.com/kernfit/kernfit/internal/mirror"
)

// EffectOptions says where to measure an input's effect.
type EffectOptions struct {
	// At lists the input's values. The default is each one that it takes, if they are
	// levels or at most 21 numbers, and otherwise a grid of 21 over its range.
	At []float64
	// Level is the chance that an interval holds. The default is 0.95.
	Level float64
	// Rough takes only 64 rows and 8 draws of the hyperparameters, which is enough for a plot.
	Rough bool
}

// Effect is what an input does at one value.
type Effect struct {
	At float64
	// Mean is the expected target with the input set to that value, averaged over the
	// training rows. Lower and Upper are its interval.
	Mean, Lower, Upper float64
	// Change is the difference from the Mean at the first value, with its own interval.
	Change, ChangeLower, ChangeUpper float64
}

// Effect returns the effect of the named input at each value. Past 2,000 rows it averages
// over a sample of them, and the intervals allow for that.
//
// A learned length shrinks a weak effect toward nothing. The intervals do not: they leave
// the input's slope, or the offsets of its levels, to the rows.
func (m *Model) Effect(ctx context.Context, input string, opts EffectOptions) ([]Effect, error) {
	effects, err := effect.Of(m.fitted()).Measure(ctx, input, effect.Options(opts))
	return mirror.Of[[]Effect](effects), err
}
