package tune_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/tune"
)

// A feature changes the parameters or the options of a workload's study.
type feature struct {
	name    string
	change  func(params []tune.Param, opts *tune.Options)
	explore bool
}

func withOutputs(names ...string) func([]tune.Param, *tune.Options) {
	return func(_ []tune.Param, opts *tune.Options) {
		for _, name := range names {
			opts.Outputs = append(opts.Outputs, tune.Output{Name: name})
		}
	}
}

// withSum constrains the numbers to a mean of 0.4.
func withSum(relation tune.Relation, step float64) func([]tune.Param, *tune.Options) {
	return func(params []tune.Param, opts *tune.Options) {
		sum := tune.Constraint{Terms: map[string]float64{}, Relation: relation, Bound: 0.4 * float64(len(params))}
		for k := range params {
			sum.Terms[params[k].Name], params[k].Step = 1, step
		}
		opts.Constraints = append(opts.Constraints, sum)
	}
}

func features() []feature {
	plain := func([]tune.Param, *tune.Options) {}
	return []feature{
		{name: "plain", change: plain},
		{name: "two-objectives", change: withOutputs("p", "q")},
		{name: "three-objectives", change: withOutputs("p", "q", "r")},
		{name: "bounded-output", change: func(params []tune.Param, opts *tune.Options) {
			withOutputs("p", "q")(params, opts)
			opts.Constraints = []tune.Constraint{bound("q", tune.AtMost, 0.4)}
		}},
		{name: "inequality", change: withSum(tune.AtMost, 0)},
		{name: "equality", change: withSum(tune.Equal, 0)},
		{name: "steps", change: func(params []tune.Param, _ *tune.Options) {
			for k := range params {
				params[k].Step = 0.05
			}
		}},
		{name: "equality-of-steps", change: withSum(tune.Equal, 0.05)},
		{name: "conditions", change: func(params []tune.Param, _ *tune.Options) {
			params[0] = tune.Param{Name: "kind", Levels: levels(3)}
			for k := 1; k < len(params); k += 2 {
				params[k].When = tune.Condition{Param: "kind", Levels: params[0].Levels[k%3:][:1]}
			}
		}},
		{name: "explore", change: plain, explore: true},
	}
}

// outputs are the workload's value, and two others that conflict with it.
func (w workload) outputs(x []float64) []float64 {
	return []float64{w.value(x), x[1]*x[1] + x[2]/2, (1-x[1])*(1-x[1]) + x[3]/2}
}

// BenchmarkFeatures is BenchmarkSuggest for each feature, at a usual size and with ten
// times the trials, the parameters or the points.
func BenchmarkFeatures(b *testing.B) {
	for _, f := range features() {
		for _, w := range []workload{
			{name: "usual", rows: 100, numbers: 6, count: 10},
			{name: "1000-trials", rows: 1000, numbers: 6, count: 10},
			{name: "60-parameters", rows: 100, numbers: 60, count: 10},
			{name: "100-points", rows: 100, numbers: 6, count: 100},
		} {
			b.Run(f.name+"/"+w.name, func(b *testing.B) {
				for b.Loop() {
					f.suggest(b, w)
				}
			})
		}
	}
}

func (f feature) suggest(b *testing.B, w workload) {
	params, opts, rng := w.params(), tune.Options{}, rand.New(rand.NewPCG(1, 2))
	f.change(params, &opts)
	s := newStudy(b, params, opts)
	for range w.rows {
		x := w.point(rng)
		for k, p := range params {
			switch {
			case p.Levels != nil:
				x[k] = float64(rng.IntN(len(p.Levels)))
			case p.Step > 0:
				x[k] = p.Step * float64(int(x[k]/p.Step))
			}
		}
		require.NoError(b, s.TellOutputs(x, w.outputs(x)[:max(1, len(opts.Outputs))]))
	}
	if !f.explore {
		ask(b, s, w.count)
		return
	}
	_, err := s.Explore(b.Context(), w.count)
	require.NoError(b, err)
}
