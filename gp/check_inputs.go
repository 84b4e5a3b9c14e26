package gp

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// irrelevant reports whether an input does no more than one of pure noise
// would, or next to nothing beside the errors of prediction.
func (e *exam) irrelevant(r Relevance) bool {
	chance := min(max(8/float64(len(e.rows.Y)), 0.001), 0.2)
	return r.Share < 0.02 && (r.Effect < 1e-5 || r.Effect*e.spread < math.Sqrt(chance)*e.rmse)
}

func (e *exam) checkInputs(signal bool) {
	x := mat.NewDense(len(e.rows.Y), e.rows.Dim(), e.rows.X)
	values := make([]float64, len(e.rows.Y))
	var constants, counters, labels []string
	for k, name := range e.opts.Names {
		switch mat.Col(values, k, x); {
		case constant(values):
			constants = append(constants, name)
		case len(values) < 10 || slices.Contains(e.opts.Source.Dates, name):
		case len(e.opts.Levels[name]) > 0 || idName().MatchString(name):
			if distinct(values) && (whole(values) || counts(values)) {
				labels = append(labels, name)
			}
		case counts(values):
			counters = append(counters, name)
		}
	}
	for _, name := range labels {
		e.note(IDLikeInput, name, "%q looks like an identifier, different in every row, so it says nothing about new rows and can flatter the fit: leave it out with --ignore.", name)
	}
	// Several counters are a designed experiment, and a lone input is a series' index.
	if len(counters) == 1 && len(e.opts.Names)-len(constants) > 1 && !timeName().MatchString(counters[0]) {
		e.checkCounter(counters[0], x, signal)
	}
	for _, name := range constants {
		e.note(ConstantInput, name, "%q has one value in every row, so nothing can be learned of its effect: leave it out with --ignore, or add rows where it differs.", name)
	}
	// An identifier that gives the answer away makes the real inputs look idle.
	leak := slices.ContainsFunc(e.Relevance, func(r Relevance) bool { return r.Share > 0.1 && e.found(IDLikeInput, r.Column) })
	for _, r := range e.Relevance {
		if signal && !leak && e.irrelevant(r) && !e.found(ConstantInput, r.Column) && !e.found(IDLikeInput, r.Column) {
			e.note(IrrelevantInput, r.Column, "%q adds nothing that can be seen to the prediction of %s: you can leave it out with --ignore.", r.Column, e.target())
		}
	}
}

var (
	idName   = lazyPattern(`(?i)(^|[^a-z])(id|uid|uuid|key|serial|row[ _.]?(id|no|num|number|names?))$|(?-i:[a-z]I[Dd]$)`)
	timeName = lazyPattern(`(?i)(^|[^a-z])(t|time(stamp)?|date|(year|quarter|month|week|day|hour|minute|second|step|epoch|period|cycle)s?)($|[^a-z])`)
)

// lazyPattern keeps the cost of compiling out of every importer's start-up.
func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// checkCounter tells a row number from the index of a series. The target follows
// an index, but a row number either not at all, or in lockstep after sorting.
func (e *exam) checkCounter(name string, x *mat.Dense, signal bool) {
	k, rank := slices.Index(e.opts.Names, name), slices.IndexFunc(e.Relevance, func(r Relevance) bool { return r.Column == name })
	if signal && e.irrelevant(e.Relevance[rank]) {
		e.note(IDLikeInput, name, "%q counts the rows, as an identifier does, and %s does not depend on it: leave it out with --ignore.", name, e.target())
		return
	}
	targets := make([]float64, len(e.rows.Y))
	for at, row := range sortedBy(mat.Col(nil, k, x)) {
		targets[at] = e.rows.Y[row]
	}
	rising := slices.IsSorted(targets)
	// A series that only ever rises has no better input than its index.
	if slices.Reverse(targets); (rising || slices.IsSorted(targets)) && e.followsOthers(x, k) {
		e.note(IDLikeInput, name, "%q counts the rows in order of %s, so it gives the answer away and new rows will not have it: leave it out with --ignore, unless it is a time.", name, e.target())
	}
}

// followsOthers reports whether the target is plainly correlated with an input
// other than k.
func (e *exam) followsOthers(x *mat.Dense, k int) bool {
	for j := range e.opts.Names {
		if j != k && math.Abs(stat.Correlation(mat.Col(nil, j, x), e.rows.Y, nil))*math.Sqrt(float64(len(e.rows.Y))) > 3 {
			return true
		}
	}
	return false
}

// sortedBy lists the indices of keys, from the least key to the greatest. Equal
// keys keep their order.
func sortedBy(keys []float64) []int {
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), a-b) })
	return order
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
	const sparsest = 5 // steps for each row
	span := slices.Max(values) - slices.Min(values)
	// A few rows rule most columns out, without sorting a million.
	if len(values) > 20_000 && leastGap(slices.Clone(values[:10_000])) < span/(sparsest*float64(len(values))) {
		return false
	}
	steps := math.Round(span / leastGap(values))
	return steps <= sparsest*float64(len(values)) && !slices.ContainsFunc(values, func(v float64) bool {
		return math.Abs(math.Remainder((v-values[0])/span*steps, 1)) > 1e-3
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
