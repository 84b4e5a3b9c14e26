package validate

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
)

const (
	poorCoverage = 0.9  // of 95% intervals
	beyondChance = 1e-3 // a p-value
)

// TooNarrow counts each block as one trial, since its errors go together. Either too
// many rows lie outside their intervals, or they lie too far outside.
func TooNarrow(v *Validation) bool {
	sums, counts := map[int]float64{}, map[int]float64{}
	for i, z := range StandardErrors(v.LeftOut) {
		sums[v.blockOf[i]] += z * z
		counts[v.blockOf[i]]++
	}
	squares, blocks, coverage := 0.0, float64(v.Blocks), v.Score.Coverage()
	for _, b := range slices.Sorted(maps.Keys(sums)) {
		squares += sums[b] / counts[b]
	}
	tooMany := distuv.Binomial{N: blocks, P: 0.95}.CDF(math.Round(coverage*blocks)) < beyondChance
	return coverage < poorCoverage && (tooMany || distuv.ChiSquared{K: blocks}.Survival(squares) < beyondChance)
}

// StandardErrors returns the left-out errors as standard normal scores, in the
// order of LeftOut. Outliers are clipped.
func StandardErrors(held *model.LeftOut) []float64 {
	const clipped = 1e-4
	errs := make([]float64, len(held.Y))
	for i, y := range held.Y {
		errs[i] = distuv.UnitNormal.Quantile(min(max(observe.Rank(&held.Prediction, i, y), clipped), 1-clipped))
	}
	return errs
}

// IsMostlyNoise reports whether most intervals are wide for the noise, and not for doubt about the function.
func IsMostlyNoise(held *model.LeftOut) bool {
	mostly := 0
	for i, sd := range held.SD {
		if sd < held.SDObs[i]/math.Sqrt2 {
			mostly++
		}
	}
	return 2*mostly > len(held.SD)
}

// QuotedList spells names for a sentence.
func QuotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	last := len(quoted) - 1
	if last == 0 {
		return quoted[0]
	}
	return strings.Join(quoted[:last], ", ") + " and " + quoted[last]
}
