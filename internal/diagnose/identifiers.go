package diagnose

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// idName is compiled on first use, to keep that out of every importer's start-up.
var idName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^a-z])(id|uid|uuid|key|serial|row[ _.]?(id|no|num|number|names?))$|(?-i:[a-z]I[Dd]$)`)
})

// checkCounter tells a row number from the index of a series. The target follows
// an index, but a row number either not at all, or in lockstep after sorting.
func (c *checker) checkCounter(name string, x *mat.Dense, signal bool) {
	k, rank := slices.Index(c.spec.Names, name), slices.IndexFunc(c.Relevance, func(r Relevance) bool { return r.Column == name })
	if signal && c.irrelevant(c.Relevance[rank]) {
		c.note(IDLikeInput, name,
			fmt.Sprintf("%q counts the rows, as an identifier does, and %s does not depend on it", name, c.target()),
			drop(name, "leave it out"))
		return
	}
	targets := make([]float64, len(c.rows.Y))
	for at, row := range sortedBy(mat.Col(nil, k, x)) {
		targets[at] = c.rows.Y[row]
	}
	rising := slices.IsSorted(targets)
	// A series that only ever rises has no better input than its index.
	slices.Reverse(targets)
	if (rising || slices.IsSorted(targets)) && c.followsOthers(x, k) {
		c.note(IDLikeInput, name,
			fmt.Sprintf("%q counts the rows in order of %s, so it gives the answer away and new rows will not have it", name, c.target()),
			drop(name, "leave it out, unless it is a time"))
	}
}

// followsOthers reports whether the target is plainly correlated with an input
// other than k.
func (c *checker) followsOthers(x *mat.Dense, k int) bool {
	const standardErrors = 3
	for j := range c.spec.Names {
		if j != k && math.Abs(stat.Correlation(mat.Col(nil, j, x), c.rows.Y, nil))*math.Sqrt(float64(len(c.rows.Y))) > standardErrors {
			return true
		}
	}
	return false
}

// distinct sorts values, and reports whether they all differ.
func distinct(values []float64) bool {
	slices.Sort(values)
	for i := 1; i < len(values); i++ {
		if values[i] == values[i-1] {
			return false
		}
	}
	return true
}

func whole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })
}

// counts reports whether values, which it may sort, are row numbers in any units,
// of which some may be missing: all different, and whole steps apart.
func counts(values []float64) bool {
	const (
		sparsest  = 5 // steps for each row
		firstRows = 10_000
		rounding  = 1e-3 // of a step
	)
	span := slices.Max(values) - slices.Min(values)
	// A few rows rule most columns out, without sorting a million.
	if len(values) > 2*firstRows && leastGap(slices.Clone(values[:firstRows])) < span/(sparsest*float64(len(values))) {
		return false
	}
	steps := math.Round(span / leastGap(values))
	return steps <= sparsest*float64(len(values)) && !slices.ContainsFunc(values, func(v float64) bool {
		return math.Abs(math.Remainder((v-values[0])/span*steps, 1)) > rounding
	})
}

func leastGap(values []float64) float64 {
	slices.Sort(values)
	least := math.Inf(1)
	for i := 1; i < len(values); i++ {
		least = min(least, values[i]-values[i-1])
	}
	return least
}
