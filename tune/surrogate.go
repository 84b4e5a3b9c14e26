package tune

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

const (
	// fitRows is the most trials that hyperparameters are fitted to, and
	// modelRows the most that predictions use. They bound the time of a step.
	fitRows   = 250
	modelRows = 1500
	// review is the growth in trials after which a model is fitted afresh, with
	// every warp, and not from its last hyperparameters.
	review = 1.2
)

// modelOptions describes a Matérn 5/2 process over the coordinates, for values
// with a standard deviation of 1. The priors matter only while trials are few.
func (s space) modelOptions(opts Options) gp.Options {
	o := gp.Options{
		Kernel: s.kernel(kernel.Matern52), Levels: map[string][]string{}, KeepCopies: true, Exact: true, Seed: opts.Seed, Workers: opts.Workers,
		Priors: map[string]objective.Prior{
			"length":  {Median: 0.3 * math.Sqrt(float64(len(s))), LogSD: 1},
			"sigma_f": {Median: 1, LogSD: 1},
			"noise":   {Median: 1e-3, LogSD: 4},
		},
	}
	for k := range s {
		name := inputName(k)
		if o.Names = append(o.Names, name); s[k].categorical() {
			o.Levels[name] = s[k].Levels
			o.Priors["length."+name] = objective.Prior{Median: 1.5, LogSD: 1}
		}
	}
	return o
}

// inputName is what models call axis k. A user's name might read as part of a
// hyperparameter's.
func inputName(k int) string { return "u" + strconv.Itoa(k) }

// kernel returns a kernel of a family. Where numbers meet levels, a second term
// in the numbers alone carries what is learnt at one level over to the others.
// With one term, the few numbers that interact with a level would make the levels
// look unrelated, and each would have to be searched from nothing.
func (s space) kernel(family func(columns ...string) kernel.Kernel) kernel.Kernel {
	var numeric []string
	for k := range s {
		if !s[k].categorical() && s[k].count() > 1 {
			numeric = append(numeric, inputName(k))
		}
	}
	if len(numeric) == 0 || !s.hasLevels() {
		return family()
	}
	return kernel.Sum(family(), family(numeric...))
}

// signal is the standard deviation of a process with such a kernel.
func signal(p gp.Params) float64 {
	return p["sigma_f"] + math.Hypot(p["k1.sigma_f"], p["k2.sigma_f"]) // absent names are zero
}

// A surrogate is a model of the values of some trials.
type surrogate struct {
	*gp.Model
	scaling
	age int // how many trials had succeeded when it was made

	reviewed  int     // the age at which the warp was chosen
	low, high float64 // the range of values then
}

// refit models trials, which are in ascending order and not all equal. It starts
// from last, which may be nil, and returns that if it is of the same age.
func (s space) refit(ctx context.Context, last *surrogate, trials []trial, age int, opts gp.Options) (*surrogate, error) {
	if last != nil && last.age == age {
		return last, nil
	}
	us, ys := columns(thin(trials, fitRows))
	next := surrogate{age: age, reviewed: age, low: ys[0], high: ys[len(ys)-1]}
	type attempt struct {
		warp
		start gp.Params
	}
	var attempts []attempt
	current := last != nil && math.Abs(math.Log2((next.high-next.low)/(last.high-last.low))) < 1
	if current {
		attempts = append(attempts, attempt{last.warp, last.Params()})
	}
	if current && float64(age) < review*float64(last.reviewed) {
		next.reviewed, next.low, next.high = last.reviewed, last.low, last.high
	} else {
		for _, w := range warps(s.typical(trials)) {
			attempts = append(attempts, attempt{w, gp.Params{"noise": 0.03}})
		}
	}
	var failure error
	x, least := matrix(us), math.Inf(1)
	for _, a := range attempts {
		scaling := a.standardise(ys)
		opts.Start, opts.Restarts = a.start, 1
		m, err := gp.Fit(ctx, x, scaling.all(ys), opts)
		if failure = cmp.Or(failure, err); err != nil {
			continue
		}
		score := m.Record().Searches[0].Score - scaling.logJacobian(ys)
		if !a.linear {
			score += 2 // for its centre and scale, as Score counts parameters
		}
		if score < least {
			next.Model, next.scaling, least = m, scaling, score
		}
	}
	if next.Model == nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), failure)
	}
	if len(trials) > fitRows {
		us, ys = columns(thin(trials, modelRows))
		if next.Model, failure = gp.New(matrix(us), next.all(ys), next.Params(), opts); failure != nil {
			return nil, failure
		}
	}
	return &next, nil
}

// typical returns the values of ascending trials, from the first to the last,
// without those that crowd an optimum: on their scale, all else is noise.
func (s space) typical(trials []trial) []float64 {
	_, ys := columns(append(s.sparse(thin(trials, fitRows), 0.02), trials[len(trials)-1]))
	return ys
}

// believing returns the model as it would be if the function were known to
// equal its predicted mean at us, with those means. The mean stays as it is
// everywhere, but nothing is left to learn at these points, whatever the noise.
func (s *surrogate) believing(us [][]float64) (*gp.Model, []float64, error) {
	if len(us) == 0 {
		return s.Model, nil, nil
	}
	means, err := s.Mean(matrix(us))
	if err != nil {
		return nil, nil, err
	}
	x, y, _ := s.Data()
	params, opts := s.Params(), s.Options()
	floor := objective.NoiseFloor * signal(params) * signal(params)
	opts.NoiseVar = slices.Concat(slices.Repeat([]float64{params["noise"] * params["noise"]}, len(y)), slices.Repeat([]float64{floor}, len(us)))
	opts.Start, opts.Priors, params["noise"] = nil, nil, 0
	m, err := gp.New(matrix(append(rowsOf(x), us...)), append(y, means...), params, opts)
	return m, means, err
}
