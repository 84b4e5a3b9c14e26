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

func drop(name, text string) advice { return advise(text, Remedy{DropInput, name}) }

// checkColumns finds inputs that are constant, or that identify their rows. It reports whether
// the model leans on such an identifier, which makes the real inputs look idle.
func (c *checker) checkColumns(signal bool) (leaks bool) {
	var counters []int
	values, varying := make([]float64, len(c.Rows.Y)), 0
	for k, name := range c.Spec.Names {
		if name == c.Spec.SizeName() {
			continue
		}
		mat.Col(values, k, c.Rows.Matrix())
		if constant(values) {
			c.note(ConstantInput, name,
				fmt.Sprintf("%q has one value in every row, so nothing can be learned of its effect", name),
				drop(name, "leave it out, or add rows where it differs"))
			continue
		}
		varying++
		named := len(c.Spec.Levels[name]) > 0 || idName().MatchString(name)
		switch {
		case len(values) < leastJudged || slices.Contains(c.Spec.Source.Dates, c.Spec.Names[k]):
		case named && (counts(values) || !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }) && leastGap(values) > 0):
			c.note(IDLikeInput, name,
				fmt.Sprintf("%q looks like an identifier, different in every row, so it says nothing about new rows and can flatter the fit", name),
				drop(name, "leave it out"))
		case !named && counts(values):
			counters = append(counters, k)
		}
	}
	// Several counters are a designed experiment, and a lone input is a series' index.
	if len(counters) == 1 && varying > 1 && !c.Parts[0].Profile().Inputs[counters[0]].IsTimelike() && c.Spec.Time != c.Spec.Names[counters[0]] {
		c.checkCounter(counters[0], signal)
	}
	return slices.ContainsFunc(c.Relevance, func(r Relevance) bool { return r.Share > slightShare && c.found(IDLikeInput, r.Column) })
}

// checkCounter tells a row number from the index of a series. The target follows
// an index, but a row number either not at all, or in lockstep after sorting.
func (c *checker) checkCounter(k int, signal bool) {
	name, x := c.Spec.Names[k], c.Rows.Matrix()
	if r := c.relevanceOf(name); signal && r.Share < slightShare && c.isSlight(r.Effect*c.spread) {
		c.note(IDLikeInput, name, fmt.Sprintf("%q counts the rows, as an identifier does, and the model makes next to no use of it", name), drop(name, "leave it out"))
		return
	}
	// The ranks of a sorted target are the counter's, but for the means of its ties.
	const rounding = 1e-9
	targets := midRanks(c.Rows.Y)
	if math.Abs(stat.Covariance(midRanks(mat.Col(nil, k, x)), targets, nil)) < (1-rounding)*stat.Variance(targets, nil) {
		return
	}
	// A series that only ever rises has no better input than its index.
	const standardErrors = 3
	for j := range c.Spec.Names {
		if j != k && math.Abs(stat.Correlation(mat.Col(nil, j, x), c.Rows.Y, nil))*math.Sqrt(float64(len(targets))) > standardErrors {
			c.note(IDLikeInput, name,
				fmt.Sprintf("%q counts the rows in order of %s, so it gives the answer away and new rows will not have it", name, c.target()),
				drop(name, "leave it out, unless it is a time"))
		}
	}
}

// counts reports whether values, which it may sort, are row numbers in any units,
// of which some may be missing: all different, and whole steps apart.
func counts(values []float64) bool {
	const sparsest, rounding = 5, 1e-3 // steps for each row; of a step
	span, most := slices.Max(values)-slices.Min(values), sparsest*float64(len(values))
	// A few rows rule most columns out, without sorting a million.
	if leastGap(values[:min(len(values), mostGeometry)]) < span/(most+1) {
		return false
	}
	steps := math.Round(span / leastGap(values))
	return steps <= most && !slices.ContainsFunc(values, func(v float64) bool {
		return math.Abs(math.Remainder((v-values[0])/span*steps, 1)) > rounding
	})
}

// leastGap sorts the values.
func leastGap(values []float64) float64 {
	slices.Sort(values)
	least := math.Inf(1)
	for i := 1; i < len(values); i++ {
		least = min(least, values[i]-values[i-1])
	}
	return least
}
