package gp_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
)

var simulated = flag.Int("tables", 80, "how many healthy tables to simulate, and ten times as many as for each fault")

func TestFalseAlarms(t *testing.T) {
	alarms := 0
	for seed := range *simulated {
		s := newDice(seed).healthy()
		if found := verdictOf(s.fit(t)); found != nil {
			alarms++
			t.Logf("table %d (%s): %v", seed, s.about, found)
		}
	}
	t.Logf("%d of %d healthy tables have a finding", alarms, *simulated)
	assert.Less(t, float64(alarms), 0.05*float64(*simulated))
}

// faults are kinds of table, each with the finding that it calls for.
var faults = []struct {
	name, want string
	draw       func(r dice) trial
}{
	{"constant target", "constant-target:", func(r dice) trial {
		rows := 1 + r.IntN(40)
		return trial{x: r.scatter(rows, 2), y: slices.Repeat([]float64{r.NormFloat64()}, rows)}
	}},
	{"constant input", "constant-input:c", func(r dice) trial {
		c := r.NormFloat64()
		return r.smooth(1+r.IntN(2)).with("c", func(int) float64 { return c })
	}},
	{"pure noise", "no-signal:", func(r dice) trial {
		return r.observe(r.scatter(30+r.IntN(120), 1+r.IntN(4)), func([]float64) float64 { return r.NormFloat64() }, 0)
	}},
	{"many inputs", "few-rows:", func(r dice) trial { return r.observe(r.scatter(25+r.IntN(10), 14), r.waves(1), 0.1) }},
	{"code for a missing value", "outlier:", func(r dice) trial {
		s := r.smooth(1 + r.IntN(2))
		s.y[r.IntN(len(s.y))] = -r.logBetween(20, 1e4)
		return s
	}},
	{"zero trend far away", "at-bound:", func(r dice) trial {
		s, offset := r.smooth(1), r.logBetween(1e6, 1e9)
		for i := range s.y {
			s.y[i] += offset
		}
		s.opts.Trend = objective.ZeroTrend
		return s
	}},
	{"junk input", "irrelevant-input:junk", func(r dice) trial {
		return r.smooth(1+r.IntN(3)).with("junk", func(int) float64 { return r.NormFloat64() })
	}},
	{"junk input without noise", "irrelevant-input:junk", func(r dice) trial {
		return r.observe(r.scatter(60+r.IntN(60), 2), r.waves(2), 0).with("junk", func(int) float64 { return r.Float64() })
	}},
	{"named identifier", "id-like-input:customer_id", func(r dice) trial {
		return r.smooth(2).with("customer_id", func(int) float64 { return float64(r.IntN(1e9)) })
	}},
	{"counter of sorted rows", "id-like-input:n", func(r dice) trial {
		s := r.observe(r.scatter(50+r.IntN(60), 2), r.bowl(2), 0.2)
		sorted := slices.Sorted(slices.Values(s.y))
		return s.with("n", func(i int) float64 { return float64(slices.Index(sorted, s.y[i])) })
	}},
	{"multiplicative noise", "try-log:", func(r dice) trial {
		inputs := 1 + r.IntN(2)
		s := r.observe(r.scatter(80+r.IntN(80), inputs), r.waves(inputs), r.between(0.1, 0.4))
		for i, y := range s.y {
			s.y[i] = 50 * math.Exp(1.5*y)
		}
		return s
	}},
	{"noise given too small", "poor-coverage:", func(r dice) trial { return r.misjudged(0.4) }},
	{"noise given too large", "poor-coverage:", func(r dice) trial { return r.misjudged(4) }},
	{"uneven noise", "poor-coverage:x1", func(r dice) trial {
		s := r.observe(r.scatter(120+r.IntN(80), 1), r.waves(1), 0)
		for i := range s.y {
			s.y[i] += 0.02 * math.Pow(15, s.x.At(i, 0)) * r.NormFloat64()
		}
		return s
	}},
	{"copies", "copied-rows:", func(r dice) trial {
		s := r.smooth(2)
		return s.pick(append(r.Perm(len(s.y)), r.Perm(len(s.y))[:5+r.IntN(40)]...))
	}},
	{"tight bound", "at-bound:x1", func(r dice) trial {
		s := r.smooth(1)
		s.opts.Bounds = map[string]objective.Bound{"length": {High: r.between(0.02, 0.05)}}
		return s
	}},
	{"search that crawls", "not-converged:", func(r dice) trial {
		s := r.observe(r.scatter(16, 1), r.waves(1), 0.1)
		s.opts.Method, s.opts.Restarts = optim.Method{Name: "crawl", New: crawl}, 1
		return s
	}},
	{"singular covariance", "jitter:", func(r dice) trial {
		s := r.observe(r.scatter(60+r.IntN(60), 1), r.waves(1), 0)
		s.opts.Fix = gp.Params{"noise": 0}
		return s
	}},
	{"neighbours", "approximate:", func(r dice) trial {
		s := r.smooth(1)
		s.opts.Neighbors = 4 + r.IntN(4)
		return s
	}},
	{"aliased cycle", "rival-optimum:x1", func(r dice) trial {
		// Rows a whole step apart cannot tell a cycle from its alias, one turn a step faster.
		x, period := mat.NewDense(24, 1, nil), r.between(5, 9)
		x.Apply(func(i, _ int, _ float64) float64 { return float64(i) }, x)
		s := r.observe(x, func(x []float64) float64 { return math.Sin(2 * math.Pi * x[0] / period) }, 0.1)
		s.opts.Kernel, s.opts.Restarts = kernel.Periodic(), 4
		s.opts.Bounds, s.opts.Start = map[string]objective.Bound{"period": {Low: 0.5, High: 20}}, gp.Params{"period": 1 / (1 + 1/period), "length": 2}
		return s
	}},
}

// misjudged is a table whose known noise is that multiple of the true one.
func (r dice) misjudged(factor float64) trial {
	s := r.observe(r.scatter(60+r.IntN(60), 1), r.waves(1), 0)
	for i := range s.y {
		sd := r.between(0.04, 0.06)
		s.y[i] += sd * r.NormFloat64()
		s.opts.NoiseVar = append(s.opts.NoiseVar, factor*factor*sd*sd)
	}
	return s
}

func TestFaultsAreFound(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			tables, hits, alone := *simulated/10, 0, 0
			for seed := range tables {
				found := verdictOf(fault.draw(newDice(seed)).fit(t))
				if slices.Contains(found, fault.want) {
					hits++
				}
				if slices.Equal(found, []string{fault.want}) {
					alone++
				} else {
					t.Logf("table %d: %v", seed, found)
				}
			}
			t.Logf("%s in %d of %d tables, and alone in %d", fault.want, hits, tables, alone)
			assert.GreaterOrEqual(t, float64(hits), 0.85*float64(tables))
		})
	}
}

func TestRowsThatCannotBePredictedDoNotHideTheSignal(t *testing.T) {
	r := newDice(1)
	vague := r.misjudged(1)
	for i := range len(vague.y) * 3 / 5 {
		vague.opts.NoiseVar[i], vague.y[i] = 1e12, 1e6*r.NormFloat64()
	}
	assert.Empty(t, verdictOf(vague.fit(t)), "great known noise")

	remote := r.smooth(1)
	remote.x.Set(0, 0, 1e4)
	remote.opts.Trend = objective.LinearTrend
	assert.Equal(t, []string{"outlier:x1"}, verdictOf(remote.fit(t)), "a row far along a linear trend")
}

// crawl takes steps too small to get anywhere.
func crawl(*rand.Rand) optimize.Method {
	return &optimize.GradientDescent{StepSizer: optimize.ConstantStepSize{Size: 1e-4}, Linesearcher: &optimize.Backtracking{}}
}
