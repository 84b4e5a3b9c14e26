package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/objective"
)

const (
	// fitRows is the most trials that hyperparameters are fitted to, and
	// modelRows the most that predictions use. They bound the time of a step.
	fitRows   = 250
	modelRows = 1500
	// refitGrowth is the growth in trials after which a model is fitted afresh, with
	// every warp, and not from its last hyperparameters.
	refitGrowth = 1.2
	// warpParams counts the centre and the scale.
	warpParams = 2
	// crowding is the distance within which trials are polishing one optimum.
	crowding = 0.02
)

// A surrogate is a model of the values of some trials.
type surrogate struct {
	*gp.Model
	scaling
	age int // how many trials had succeeded when it was made

	freshAge  int     // the age at which the warp was chosen
	low, high float64 // the range of values then
}

// refit models trials, which are in ascending order and not all equal. It starts
// from last, which may be nil, and returns that if it is of the same age.
func (s *Study) refit(ctx context.Context, last *surrogate, trials []trial) (*surrogate, error) {
	age, opts := len(s.succeeded), s.modelOptions()
	if last != nil && last.age == age {
		return last, nil
	}
	us, ys := columns(thin(trials, fitRows))
	next := surrogate{age: age, freshAge: age, low: ys[0], high: ys[len(ys)-1]}
	type attempt struct {
		warp
		start gp.Params
	}
	var attempts []attempt
	// A warp is out of date once the range of the values has doubled or halved.
	current := last != nil && math.Abs(math.Log2((next.high-next.low)/(last.high-last.low))) < 1
	if current {
		attempts = append(attempts, attempt{last.warp, last.Params()})
	}
	if current && float64(age) < refitGrowth*float64(last.freshAge) {
		next.freshAge, next.low, next.high = last.freshAge, last.low, last.high
	} else {
		for _, w := range warps(s.space.typical(trials), len(s.goals.objectives) > 1) {
			attempts = append(attempts, attempt{w, gp.Params{"noise": startingNoise}})
		}
	}
	var failure error
	x, least := matrix(us), math.Inf(1)
	for _, a := range attempts {
		scaling := a.standardise(ys)
		opts.Start, opts.Restarts = a.start, 1
		m, err := gp.Fit(ctx, x, scaling.all(ys), opts)
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		score := m.Record().Searches[0].Score - scaling.logJacobian(ys)
		if !a.linear {
			score += warpParams // as Score counts parameters
		}
		if score < least {
			next.Model, next.scaling, least = m, scaling, score
		}
	}
	if next.Model == nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), failure)
	}
	return next.given(trials, opts)
}

// fitPlain models ascending trials with no warp, for an emulator.
func (s *Study) fitPlain(ctx context.Context, trials []trial) (_ *surrogate, err error) {
	opts := s.optionsWith(emulatorLogSD)
	us, ys := columns(spread(trials, fitRows))
	next := surrogate{scaling: linearWarp(ys).standardise(ys)}
	next.Model, err = gp.Fit(ctx, matrix(us), next.all(ys), opts)
	if err != nil {
		return nil, err
	}
	return next.given(trials, opts)
}

// given returns the model with the trials that its fit left out, up to modelRows.
func (s surrogate) given(trials []trial, opts gp.Options) (_ *surrogate, err error) {
	if len(trials) > fitRows {
		us, ys := columns(thin(trials, modelRows))
		s.Model, err = gp.New(matrix(us), s.all(ys), s.Params(), opts)
	}
	return &s, err
}

// typical returns the values of ascending trials, from the first to the last,
// without those that crowd an optimum: on their scale, all else is noise.
func (s *space) typical(trials []trial) []float64 {
	_, ys := columns(append(s.sparse(thin(trials, fitRows), crowding), trials[len(trials)-1]))
	return ys
}

// believing returns the model as it would be if the function were known to equal its
// predicted mean at us: Ginsbourger's kriging believer. The mean stays as it is
// everywhere, but nothing is left to learn at these points, whatever the noise.
func (s *surrogate) believing(us [][]float64) (*gp.Model, error) {
	if len(us) == 0 {
		return s.Model, nil
	}
	means, err := s.Mean(matrix(us))
	if err != nil {
		return nil, err
	}
	x, y, _ := s.Data()
	params, opts := s.Params(), s.Options()
	floor := objective.NoiseFloor * signal(params) * signal(params)
	opts.NoiseVar = slices.Concat(slices.Repeat([]float64{params["noise"] * params["noise"]}, len(y)), slices.Repeat([]float64{floor}, len(us)))
	opts.Start, opts.Priors, params["noise"] = nil, nil, 0
	return gp.New(matrix(append(rowsOf(x), us...)), append(y, means...), params, opts)
}
