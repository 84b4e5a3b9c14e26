package gp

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

// measureRelevance uses Jansen's estimator: half the mean squared change of the
// prediction when an input takes its value from another row.
func (e *exam) measureRelevance(ctx context.Context) error {
	dim := e.rows.Dim()
	rows, donors := e.pairs(min(max(1536/(dim+1), 48), 256))
	x := mat.NewDense(len(rows), dim, e.rows.Select(rows).X)
	base, err := e.centres(x)
	if err != nil {
		return err
	}
	effects, err := e.pooledEffects(x, donors)
	if err != nil {
		return err
	}
	kept := make([]float64, len(rows))
	for k := range dim {
		if e.isPooled(k) {
			continue
		}
		mat.Col(kept, k, x)
		for i, donor := range donors {
			x.Set(i, k, e.rows.Input(int(donor))[k])
		}
		moved, err := e.centres(x)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		effects[k] = floats.Distance(moved, base, 2)
		x.SetCol(k, kept)
	}
	floats.Scale(1/math.Sqrt(float64(2*len(rows)))/e.spread, effects)
	e.Relevance = rank(e.opts.Names, effects)
	return nil
}

// isPooled reports whether input k is a number with a pooled length.
func (e *exam) isPooled(k int) bool {
	m := e.parts[0]
	return len(e.parts) == 1 && m.levels[k] == 0 && m.record.Pooled["length."+e.opts.Names[k]] > 0
}

// pooledEffects is the norm of the changes for each such input. Their lengths are
// long, so one gradient at each row serves for them all.
func (e *exam) pooledEffects(x *mat.Dense, donors []int32) ([]float64, error) {
	m := e.parts[0]
	norms, slopes := make([]float64, e.rows.Dim()), make([]float64, e.rows.Dim())
	for i := 0; i < len(donors) && len(m.record.Pooled) > 0; i++ {
		if _, _, err := m.posterior.Slope(x.RawRowView(i), slopes, nil); err != nil {
			return nil, err
		}
		for k, v := range e.rows.Input(int(donors[i])) {
			norms[k] = math.Hypot(norms[k], m.posterior.Set.Unit()*slopes[k]*(v-x.At(i, k)))
		}
	}
	return norms, nil
}

func rank(names []string, effects []float64) []Relevance {
	ranked, total := make([]Relevance, len(names)), floats.Norm(effects, 2)
	for k, effect := range effects {
		if ranked[k] = (Relevance{Column: names[k], Effect: effect}); total > 0 {
			ranked[k].Share = square(effect / total)
		}
	}
	slices.SortStableFunc(ranked, func(a, b Relevance) int { return cmp.Compare(b.Effect, a.Effect) })
	return ranked
}

// pairs draws two lists of rows, each spread over the whole table, and pairs
// them at random. The order of the table's rows does not matter.
func (e *exam) pairs(count int) (a, b []int32) {
	rng := rand.New(rand.NewPCG(e.opts.Seed, 0))
	a, b = stratified(e.order, count, rng), stratified(e.order, count, rng)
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

// centres returns the means at the rows of x, on the scale that is modelled.
func (e *exam) centres(x *mat.Dense) ([]float64, error) {
	if m, ok := e.model.(*Model); ok { // spares a log target's variances
		means := make([]float64, x.RawMatrix().Rows)
		err := m.posterior.Predict(x.RawMatrix().Data, means, nil)
		floats.Scale(m.posterior.Set.Unit(), means)
		return means, err
	}
	means, err := e.model.Mean(x)
	for i, mean := range means {
		means[i] = e.modelled(mean)
	}
	return means, err
}
