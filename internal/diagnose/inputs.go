package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// irrelevant reports whether an input does no more than one of pure noise
// would, or next to nothing beside the errors of prediction.
func (c *checker) irrelevant(r Relevance) bool {
	const (
		smallShare = 0.02
		noEffect   = 1e-5
		// An input of noise explains about junkRows/n of the squared error, within these limits.
		junkRows, leastChance, mostChance = 8, 0.001, 0.2
	)
	chance := min(max(junkRows/float64(len(c.rows.Y)), leastChance), mostChance)
	return r.Share < smallShare && (r.Effect < noEffect || r.Effect*c.spread < math.Sqrt(chance)*c.rmse)
}

// isMissed reports whether a small table's likelihood falls clearly without an input. Where
// there is little noise, a slight effect can matter to how the others' are learned.
func (c *checker) isMissed(ctx context.Context, column string) bool {
	const clearLoss, mostSites = 8, 300 // nats
	m, name := c.parts[0], "length."+column
	if _, has := m.Params[name]; !has || len(c.parts) > 1 || c.Starts == 0 || m.Set.Sites() > mostSites || !m.Spec.IsGaussian() ||
		slices.Contains(m.History.AtUpper, name) || len(m.Spec.Inference.Pooled) > 0 {
		return false
	}
	spec := m.Spec.Clone()
	spec.Start, spec.Fix = maps.Clone(m.Params), model.Params{}
	maps.Copy(spec.Fix, m.Spec.Fix)
	spec.Fix[name], spec.KeepCopies, spec.AllLengths = 1e6*m.Params[name], true, true
	maps.DeleteFunc(spec.Start, func(name string, _ float64) bool { _, fixed := spec.Fix[name]; return fixed })
	without, _ := fit.Fit(ctx, spec, m.Set.Rows, fit.Options{Restarts: 1, Rough: true})
	return without != nil && without.NLL > m.NLL+clearLoss
}

const (
	leastCounted = 10  // rows, among which a column can be seen to count
	leakShare    = 0.1 // of the relevance, in an identifier that gives the answer away
)

func drop(name, text string) advice { return advise(text, Remedy{DropInput, name}) }

func (c *checker) checkInputs(ctx context.Context, signal bool) {
	x := mat.NewDense(len(c.rows.Y), c.rows.Dim(), c.rows.X)
	values := make([]float64, len(c.rows.Y))
	var constants, counters, labels []string
	for k, name := range c.spec.Names {
		mat.Col(values, k, x)
		switch {
		case constant(values):
			constants = append(constants, name)
		case len(values) < leastCounted || c.spec.IsDate(k):
		case len(c.spec.Levels[name]) > 0 || idName().MatchString(name):
			if distinct(values) && (whole(values) || counts(values)) {
				labels = append(labels, name)
			}
		case counts(values):
			counters = append(counters, name)
		}
	}
	for _, name := range labels {
		c.note(IDLikeInput, name,
			fmt.Sprintf("%q looks like an identifier, different in every row, so it says nothing about new rows and can flatter the fit", name),
			drop(name, "leave it out"))
	}
	// Several counters are a designed experiment, and a lone input is a series' index.
	if len(counters) == 1 && len(c.spec.Names)-len(constants) > 1 && !sample.IsTimeName(counters[0]) {
		c.checkCounter(counters[0], x, signal)
	}
	for _, name := range constants {
		c.note(ConstantInput, name,
			fmt.Sprintf("%q has one value in every row, so nothing can be learned of its effect", name),
			drop(name, "leave it out, or add rows where it differs"))
	}
	tangled := c.checkCollinear()
	// An identifier that gives the answer away makes the real inputs look idle.
	leak := slices.ContainsFunc(c.Relevance, func(r Relevance) bool { return r.Share > leakShare && c.found(IDLikeInput, r.Column) })
	for _, r := range c.Relevance {
		explained := c.found(ConstantInput, r.Column) || c.found(IDLikeInput, r.Column) || c.found(NotConverged, r.Column)
		if signal && !leak && !slices.Contains(tangled, r.Column) && c.irrelevant(r) && !explained && !c.isMissed(ctx, r.Column) {
			c.note(IrrelevantInput, r.Column,
				fmt.Sprintf("%q adds nothing that can be seen to the prediction of %s", r.Column, c.target()),
				drop(r.Column, "you can leave it out"))
		}
	}
}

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
	for j := range c.spec.Names {
		if j != k && math.Abs(stat.Correlation(mat.Col(nil, j, x), c.rows.Y, nil))*math.Sqrt(float64(len(c.rows.Y))) > 3 {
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
