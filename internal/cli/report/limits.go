package report

import "fmt"

// Limits that keep a page small and quick.
const (
	maxDots      = 1500
	maxMapDots   = 600
	maxEffects   = 12
	maxResiduals = 3
	maxOutliers  = 8
	maxInputs    = 24
	maxStarts    = 32
	maxSteps     = 60

	maxTableRows  = 100
	maxCalibrated = 10_000 // rows, which place the curve to within a point
)

// thin lists at most so many of n indices, evenly spaced from the first to the last.
func thin(n, most int) []int {
	indices := make([]int, min(n, most))
	for i := range indices {
		indices[i] = i * (n - 1) / max(1, len(indices)-1)
	}
	return indices
}

// sampled ends the caption of a chart that was thinned.
func sampled(shown, of int) string {
	if shown == of {
		return ""
	}
	return fmt.Sprintf(" %d of the %d rows are drawn.", shown, of)
}

// allIndices lists 0 up to n.
func allIndices(n int) []int { return thin(n, n) }
