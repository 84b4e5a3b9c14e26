package choose_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/gp"
)

func TestGroupsGetTheirOwnSlopeOrCurveWhereThatPays(t *testing.T) {
	const groups, noise = 20, 0.05
	for want, own := range map[string]func(a, size, phase float64) float64{
		"":            func(_, size, _ float64) float64 { return size },
		"group-slope": func(a, size, _ float64) float64 { return size * a },
		"group-curve": func(a, size, phase float64) float64 { return size * math.Sin(5*a+phase) },
	} {
		rng := rand.New(rand.NewPCG(1, 5))
		var rows, known, unknown labelled
		for g := range 6 * groups {
			size, phase, b := rng.NormFloat64()/2, 2*math.Pi*rng.Float64(), rng.Float64()
			table, more := &rows, 8
			if g >= groups {
				table, more = &unknown, 2
			}
			draw := func(l *labelled) { // the second input describes the whole group
				a := rng.Float64()
				l.x, l.y = append(l.x, a, b, float64(g)), append(l.y, math.Sin(3*a)+b+own(a, size, phase)+noise*rng.NormFloat64())
			}
			for range more {
				draw(table)
			}
			if g < groups {
				draw(&known)
			}
		}
		o := rows.choose(t, gp.Options{Group: "x3"}, known)
		require.Less(t, o.rmse, 3*noise, want)
		if want == "" {
			require.NotContains(t, o.moves, "group-slope")
			require.NotContains(t, o.moves, "group-curve")
		} else {
			require.Contains(t, o.moves, want)
		}
		require.Greater(t, rows.choose(t, gp.Options{Group: "x3"}, unknown).coverage, 0.88, want)
	}
}
