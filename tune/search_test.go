package tune

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/optim"
)

// cliff falls gently along its first axis up to 0.6, and then jumps up.
type cliff struct{ calls int }

func (*cliff) values([][]float64) ([]float64, error) { return nil, nil }

func (c *cliff) withGradient() gradientFunc {
	return func(grad, u []float64) (float64, error) {
		c.calls++
		grad[0] = -1
		if u[0] > 0.6 {
			return 1 - u[0], nil
		}
		return -u[0], nil
	}
}

func TestADescentDoesNotCreepUpToAJump(t *testing.T) {
	space, err := newSpace([]Param{{Name: "a", High: 1}})
	require.NoError(t, err)
	surface := &cliff{}
	find := search{space: space, surface: surface, local: optim.Options{Tolerance: 1e-3}}
	ends, err := find.minimize(t.Context(), []candidate{{u: []float64{0.5}}})
	require.NoError(t, err)
	assert.InDelta(t, 0.6, ends[0].u[0], 0.01, "each trial of a line search covers a tenth of what is left")
	assert.Less(t, surface.calls, 30)
}

// The oracle is the decimal, written out and read back.
func TestGridValuesAreTheNearestToTheirDecimals(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	decimal := func(digits int64, exponent int) float64 {
		v, err := strconv.ParseFloat(strconv.FormatInt(digits, 10)+"e"+strconv.Itoa(exponent), 64)
		require.NoError(t, err)
		return v
	}
	for range 2000 {
		exponent, low, step := -rng.IntN(30), rng.Int64N(2000)-1000, 1+rng.Int64N(999)
		steps := int64(math.Pow(1e9, rng.Float64()))
		a := newAxis(Param{Low: decimal(low, exponent), High: decimal(low+2*steps*step, exponent), Step: decimal(step, exponent)})
		want := decimal(low+steps*step, exponent)
		require.Equal(t, want, a.nearest(want+0.3*a.Step), "from %v by %v", a.Low, a.Step)
	}
}
