package diagnose

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Relevance is how much the predictions depend on one input, alone or together
// with others: its total effect, over a seeded sample of the training rows.
type Relevance struct {
	Column string
	// Effect is the standard deviation of the mean as this input alone varies,
	// over the target's. Under LogTarget both are on the log scale.
	Effect float64
	// Share is Effect², as a share of the sum over all inputs.
	Share float64
}

// The relevance takes about relevancePoints predictions, within these numbers of pairs of rows.
const (
	relevancePoints = 1536
	leastPairs      = 48
	mostPairs       = 256
)

// measureRelevance uses Jansen's estimator: half the mean squared change of the
// prediction when an input takes its value from another row.
func (c *checker) measureRelevance(ctx context.Context) error {
	dim := c.rows.Dim()
	rows, donors := c.pairs(min(max(relevancePoints/(dim+1), leastPairs), mostPairs))
	x := mat.NewDense(len(rows), dim, c.rows.Select(rows).X)
	base, err := c.centres(x.RawMatrix().Data)
	if err != nil {
		return err
	}
	effects, err := c.pooledEffects(x, donors)
	if err != nil {
		return err
	}
	kept := make([]float64, len(rows))
	for k := range dim {
		if c.isPooled(k) {
			continue
		}
		mat.Col(kept, k, x)
		for i, donor := range donors {
			x.Set(i, k, c.rows.Input(int(donor))[k])
		}
		moved, err := c.centres(x.RawMatrix().Data)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		effects[k] = floats.Distance(moved, base, 2)
		x.SetCol(k, kept)
	}
	floats.Scale(1/math.Sqrt(float64(2*len(rows)))/c.spread, effects)
	c.Relevance = rank(c.spec.Names, effects)
	return nil
}

// isPooled reports whether input k is a number with a pooled length.
func (c *checker) isPooled(k int) bool {
	m := c.parts[0]
	return len(c.parts) == 1 && m.Set.Levels[k] == 0 && m.Inference.Pooled["length."+c.spec.Names[k]] > 0
}

// pooledEffects is the norm of the changes for each such input. Their lengths are
// long, so one gradient at each row serves for them all.
func (c *checker) pooledEffects(x *mat.Dense, donors []int32) ([]float64, error) {
	m := c.parts[0]
	norms, slopes := make([]float64, c.rows.Dim()), make([]float64, c.rows.Dim())
	for i := 0; i < len(donors) && len(m.Inference.Pooled) > 0; i++ {
		if _, err := m.CentreSlope(slopes, x.RawRowView(i)); err != nil {
			return nil, err
		}
		for k, v := range c.rows.Input(int(donors[i])) {
			norms[k] = math.Hypot(norms[k], slopes[k]*(v-x.At(i, k)))
		}
	}
	return norms, nil
}

func rank(names []string, effects []float64) []Relevance {
	ranked, total := make([]Relevance, len(names)), floats.Norm(effects, 2)
	for k, effect := range effects {
		ranked[k] = Relevance{Column: names[k], Effect: effect}
		if total > 0 {
			ranked[k].Share = square(effect / total)
		}
	}
	slices.SortStableFunc(ranked, func(a, b Relevance) int { return cmp.Compare(b.Effect, a.Effect) })
	return ranked
}

// pairs draws two lists of rows, each spread over the whole table, and pairs
// them at random. The order of the table's rows does not matter.
func (c *checker) pairs(count int) (a, b []int32) {
	rng := rand.New(rand.NewPCG(c.spec.Seed, 0))
	a, b = stratified(c.order, count, rng), stratified(c.order, count, rng)
	rng.Shuffle(count, func(i, j int) { b[i], b[j] = b[j], b[i] })
	return a, b
}

// stratified draws a row from each of count equal stretches of order. If there
// are enough, none is drawn twice.
func stratified(order []int32, count int, rng *rand.Rand) []int32 {
	rows := make([]int32, count)
	for i := range rows {
		from, to := i*len(order)/count, (i+1)*len(order)/count
		rows[i] = order[from+rng.IntN(max(to-from, 1))]
	}
	return rows
}
