package gp_test

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// everyKind runs a property on seeded tables for each kind of model. Their
// inputs are a, b, and an idle one, c, so that there is a finding to preserve.
func everyKind(t *testing.T, property func(t *testing.T, r dice, s trial)) {
	kinds := map[string]gp.Options{
		"se": {}, "matern12": {Kernel: kernel.Matern12()}, "matern52": {Kernel: kernel.Matern52()}, "rq": {Kernel: kernel.RQ()},
		"sum":          {Kernel: kernel.Sum(kernel.Linear("a"), kernel.Matern32())},
		"product":      {Kernel: kernel.Product(kernel.Periodic("a"), kernel.SE("b", "c"))},
		"linear trend": {Trend: objective.LinearTrend}, "restricted": {Restricted: true}, "log": {LogTarget: true},
		"known noise": {NoiseVar: []float64{}}, "more noise": {NoiseVar: []float64{}, LearnNoise: true},
		"neighbours": {Neighbors: 8}, "categorical": {Levels: map[string][]string{"c": {"p", "q", "r"}}},
	}
	for seed, name := range slices.Sorted(maps.Keys(kinds)) {
		t.Run(name, func(t *testing.T) {
			for table := range max(1, *simulated/80) {
				r := newDice(100*table + seed)
				s := r.observe(r.scatter(48, 2), func(x []float64) float64 { return 4 + math.Sin(13*x[0]) + 2*x[1]*x[1] + x[0] }, 0.1)
				s = s.with("c", func(int) float64 { return float64(r.IntN(3)) })
				s.opts = kinds[name]
				s.opts.Names = []string{"a", "b", "c"}
				for range s.y {
					if s.opts.NoiseVar != nil {
						s.opts.NoiseVar = append(s.opts.NoiseVar, r.between(0.004, 0.012))
					}
				}
				property(t, r, s)
			}
		})
	}
}

func diagnosisOf(t *testing.T, m *gp.Model) *gp.Diagnosis {
	t.Helper()
	d, err := m.Diagnose(t.Context())
	require.NoError(t, err)
	return d
}

func TestUnitsAndOriginsDoNotMatter(t *testing.T) {
	everyKind(t, func(t *testing.T, r dice, s trial) {
		unit, shift := r.logBetween(1e-6, 1e6), r.between(0, 1e4)
		if s.opts.LogTarget {
			shift = 0
		}
		units := []float64{r.logBetween(1e-6, 1e6), r.logBetween(1e-6, 1e6)}
		moved := trial{x: &mat.Dense{}, opts: s.opts}
		moved.x.Apply(func(_, k int, v float64) float64 {
			if k < len(units) {
				return units[k] * (v - 1e3)
			}
			return v
		}, s.x)
		moved.opts.NoiseVar = nil
		for i, y := range s.y {
			if moved.y = append(moved.y, unit*(y+shift)); s.opts.NoiseVar != nil {
				moved.opts.NoiseVar = append(moved.opts.NoiseVar, unit*unit*s.opts.NoiseVar[i])
			}
		}
		a, b := s.fit(t), moved.fit(t)
		want, got := s.predict(t, a), moved.predict(t, b)
		for i := range s.y {
			require.InDelta(t, want.Mean[i], got.Mean[i]/unit-shift, 1e-4)
			require.InDelta(t, want.SDObs[i], got.SDObs[i]/unit, 1e-4)
		}
		count := float64(len(s.y))
		if s.opts.Restricted {
			count--
		}
		assert.InDelta(t, a.NLL()+count*math.Log(unit), b.NLL(), 1e-3)
		// Whether a logarithm helps depends on the target's origin.
		assert.Equal(t, slices.DeleteFunc(verdictOf(a), func(code string) bool { return code == "try-log:" }), verdictOf(b))
		for i, relevance := range diagnosisOf(t, a).Relevance {
			assert.Equal(t, relevance.Column, diagnosisOf(t, b).Relevance[i].Column)
			assert.InDelta(t, relevance.Effect, diagnosisOf(t, b).Relevance[i].Effect, 1e-3)
		}
	})
}

func TestRowOrderAndSavingDoNotMatter(t *testing.T) {
	everyKind(t, func(t *testing.T, r dice, s trial) {
		a := s.fit(t)
		var file bytes.Buffer
		require.NoError(t, a.Save(&file))
		loaded, err := gp.Load(&file)
		require.NoError(t, err)
		for _, b := range []*gp.Model{s.pick(r.Perm(len(s.y))).fit(t), loaded} {
			assert.Equal(t, a.Params(), b.Params())
			assert.InDelta(t, a.NLL(), b.NLL(), 1e-9)
			assert.InDeltaSlice(t, s.predict(t, a).Mean, s.predict(t, b).Mean, 1e-9)
			assert.Equal(t, a.Findings(), b.Findings())
			assert.InDelta(t, diagnosisOf(t, a).R2, diagnosisOf(t, b).R2, 1e-9)
			assert.InDelta(t, diagnosisOf(t, a).Relevance[0].Share, diagnosisOf(t, b).Relevance[0].Share, 1e-9)
		}
	})
}

func TestColumnOrderDoesNotMatterAtFixedParameters(t *testing.T) {
	everyKind(t, func(t *testing.T, _ dice, s trial) {
		params := s.fit(t).Params()
		if s.opts.Neighbors > 0 { // fewer would depend on the seeded order of the rows
			s.opts.Neighbors = len(s.y)
		}
		turned := trial{x: &mat.Dense{}, opts: s.opts}
		turned.x.Apply(func(i, k int, _ float64) float64 { return s.x.At(i, (k+1)%3) }, s.x)
		turned.opts.Names = []string{"b", "c", "a"}
		a, err := gp.New(s.x, s.y, params, s.opts)
		require.NoError(t, err)
		b, err := gp.New(turned.x, s.y, params, turned.opts)
		require.NoError(t, err)
		assert.InDelta(t, a.NLL(), b.NLL(), 1e-6)
		assert.InDeltaSlice(t, s.predict(t, a).Mean, turned.predict(t, b).Mean, 1e-7)
		assert.InDeltaSlice(t, s.predict(t, a).SD, turned.predict(t, b).SD, 1e-7)
	})
}
