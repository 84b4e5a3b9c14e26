package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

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
	const (
		clearLoss, mostSites = 8, 300 // nats
		switchedOff          = 1e6    // times its length
	)
	m, name := c.parts[0], "length."+column
	if _, has := m.Params[name]; !has || len(c.parts) > 1 || c.Starts == 0 || m.Set.Sites() > mostSites || !m.Spec.IsGaussian() ||
		slices.Contains(m.History.AtUpper, name) || len(m.Inference.Pooled) > 0 {
		return false
	}
	spec := m.Spec.Clone()
	spec.Start, spec.Fix = maps.Clone(m.Params), model.Params{}
	maps.Copy(spec.Fix, m.Spec.Fix)
	spec.Fix[name] = switchedOff * m.Params[name]
	maps.DeleteFunc(spec.Start, func(name string, _ float64) bool { _, fixed := spec.Fix[name]; return fixed })
	without := fit.Trial(ctx, spec, nil, m.Set.Rows)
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
	collinear := c.checkCollinear()
	// An identifier that gives the answer away makes the real inputs look idle.
	leak := slices.ContainsFunc(c.Relevance, func(r Relevance) bool { return r.Share > leakShare && c.found(IDLikeInput, r.Column) })
	for _, r := range c.Relevance {
		explained := c.found(ConstantInput, r.Column) || c.found(IDLikeInput, r.Column) || c.found(NotConverged, r.Column)
		if signal && !leak && !slices.Contains(collinear, r.Column) && c.irrelevant(r) && !explained && !c.isMissed(ctx, r.Column) {
			c.note(IrrelevantInput, r.Column,
				fmt.Sprintf("%q adds nothing that can be seen to the prediction of %s", r.Column, c.target()),
				drop(r.Column, "you can leave it out"))
		}
	}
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
