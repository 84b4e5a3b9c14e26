package gp_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
)

// A fifth of each table is kept from the fits, to judge them.
// BenchmarkHealthyTables fails if the choice gives such tables structure that they lack.
func BenchmarkHealthyTables(b *testing.B) {
	tables, invented, chosenNLPD, plainNLPD := max(*simulated/2, 40), 0, 0.0, 0.0
	for seed := range tables {
		r := newDice(seed)
		s := r.healthy()
		order := r.Perm(len(s.y))
		fresh, known := s.pick(order[:len(order)/5]), s.pick(order[len(order)/5:])
		nlpd := func(m *gp.Model) float64 {
			p, err := m.Predict(fresh.x)
			require.NoError(b, err)
			var score gp.Score
			require.NoError(b, score.Add(p, fresh.y))
			return score.NLPD() / float64(tables)
		}
		chosen, err := kernfit.Fit(b.Context(), known.x, known.y, known.opts)
		require.NoError(b, err, s.about)
		chosenNLPD, plainNLPD = chosenNLPD+nlpd(chosen), plainNLPD+nlpd(known.fit(b))

		// The bowls do have a trend, and a wave of one input does have a period.
		steps := slices.DeleteFunc(chosen.Record().Steps, func(step gp.Step) bool {
			return step.Move == "kernel" || step.Move == "trend" && s.shape != "process" || step.Move == "season" && s.shape == "waves"
		})
		if len(steps) > 0 {
			invented++
			b.Logf("table %d (%s): %v", seed, s.about, steps)
		}
	}
	b.Logf("%d of %d healthy tables get structure that they lack; nlpd %.4f, and %.4f under se", invented, tables, chosenNLPD, plainNLPD)
	assert.LessOrEqual(b, float64(invented), 0.05*float64(tables))
	assert.LessOrEqual(b, chosenNLPD, plainNLPD)
}
