package sample

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRealRepeatsAllCount(t *testing.T) {
	chance := func(rng *rand.Rand, p float64) float64 { return math.Floor(rng.Float64() + p) }
	for name, row := range map[string]func(i int, rng *rand.Rand) []float64{
		"two values at each setting": func(i int, rng *rand.Rand) []float64 {
			return []float64{float64(i % 10), math.Sqrt(float64(i%10)) + 50*chance(rng, 0.1)}
		},
		"noise under the rounding": func(i int, rng *rand.Rand) []float64 {
			return []float64{float64(i / 2), math.Round(3.3*float64(i/2) + 0.2*rng.NormFloat64())}
		},
		"mostly zero": func(i int, rng *rand.Rand) []float64 {
			return []float64{float64(i / 3), chance(rng, 0.1) * rng.ExpFloat64()}
		},
		"ratings": func(i int, rng *rand.Rand) []float64 { return []float64{float64(i / 3), float64(rng.IntN(5))} },
		"always the same of a few values": func(i int, _ *rand.Rand) []float64 {
			return []float64{float64(i % 20), float64(i % 20 / 5)}
		},
	} {
		assert.Len(t, New(draw(300, row), numbers(1)).Distinct(), 300, name)
	}
}

func TestPastedRowsCountOnce(t *testing.T) {
	for name, row := range map[string]func(i int, rng *rand.Rand) []float64{
		"scattered": func(_ int, rng *rand.Rand) []float64 { return []float64{rng.Float64(), rng.NormFloat64()} },
		"ratings":   func(_ int, rng *rand.Rand) []float64 { return []float64{rng.Float64(), float64(rng.IntN(5))} },
		"replicated": func(i int, rng *rand.Rand) []float64 {
			return []float64{float64(i / 3), float64(i/3) + rng.NormFloat64()/100}
		},
	} {
		rows := draw(90, row)
		for _, pasted := range []Rows{rows, rows.Concat(rows), rows.Select(Sequence(40))} {
			assert.Equal(t, Sequence(90), New(rows.Concat(pasted), numbers(1)).Distinct(), name)
		}
	}
}

func TestRowsThatDifferInAGapDoNotHideACopy(t *testing.T) {
	rows := Rows{X: []float64{1, 1, 2, 3, gap, gap}, Y: []float64{0.3, 0.3, 1.7, 2.2, 0.9, 2.8}, Doubt: []float64{0, 0, 0, 0, 1, 1}}
	assert.Equal(t, []int32{0, 2, 3, 4, 5}, New(rows, numbers(1)).Distinct())
}
