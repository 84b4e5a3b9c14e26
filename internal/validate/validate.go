// Package validate predicts training rows from the others, leaving out all that a new
// point would lack.
package validate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/profile"
)

// Validation predicts training rows without all that a new point would lack.
type Validation struct {
	// Kind says what was left out together: "rows", "settings", "levels", "clusters",
	// "groups", or "forecast" for the end of a series. Columns are the inputs that
	// define those blocks, if only some do.
	Kind    string
	Columns []string
	Blocks  int
	LeftOut *model.LeftOut
	Score   observe.Score
	// Levels splits the Score by one label, if its levels are related or their errors differ.
	Levels []LevelScore
	// Discounted lists the rows that Student's t all but ignores. The scores count them too.
	Discounted []int

	blockOf []int // of each left-out row
}

// Describe says in plain words what was left out.
func (v *Validation) Describe() string {
	switch v.Kind {
	case profile.Settings:
		return "each setting of the inputs is left out, with its repeats"
	case profile.Levels:
		return "the rows at each value of " + QuotedList(v.Columns) + " are left out together"
	case profile.Clusters:
		return "each cluster of nearby rows is left out"
	case profile.Groups:
		return "each group of " + QuotedList(v.Columns) + " is left out"
	case profile.Forecast:
		return "the last fifth of the series is forecast from the rest"
	}
	return "each row is left out"
}

const (
	// Blocks replace single settings if their errors are so many times as large.
	harder = 1.25
	// Up to refitSites, a model that does not average is refitted without each block.
	refitSites = 40
	// Up to cheapSites, every partition is tried; past that, only the coarsest few.
	cheapSites, dearPartitions = 1000, 3
	// A model with local predictions holds out one block in heldShare, and about heldRows rows.
	heldShare, heldRows = 5, 2000
)

// Run returns the predictions of single rows, and the Validation.
func Run(ctx context.Context, m *fit.Model) (rows *model.LeftOut, v *Validation, err error) {
	partition, results, err := Hardest(ctx, m)
	if err != nil {
		return nil, nil, err
	}
	average, err := m.Average(ctx)
	switch {
	case err != nil:
	case len(average) > 1 && partition.HasBlocks():
		results, err = average.LeaveOut(ctx, partition.Blocks)
	case len(average) > 1:
		results, err = average.LeaveOut(ctx)
	case m.IsUncertain() && m.Set.Sites() <= refitSites && len(m.History.Searches) > 0:
		results[len(results)-1] = cmp.Or(refitted(ctx, m, partition.Blocks), results[len(results)-1])
		if partition.Kind == profile.Rows {
			results[0] = results[len(results)-1]
		}
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, nil, err
	}
	discounted := Discounted(m, results[0])
	v = New(m, partition, results[len(results)-1])
	v.Discounted, v.Levels = discounted, scoreLevels(m.Compiled, v.LeftOut)
	return results[0], v, nil
}

// Discounted lists the rows that a robust family misses by so much that they count for little.
func Discounted(m *fit.Model, held *model.LeftOut) (rows []int) {
	if !m.Spec.About().Robust {
		return nil
	}
	for i, row := range held.Rows {
		_, variance := observe.Centre(&held.Prediction, i)
		if math.Abs(Miss(m, held, i)) > outlierSDs*math.Sqrt(variance) {
			rows = append(rows, row)
		}
	}
	return rows
}

// New scores predictions that were made without the partition's blocks.
func New(m *fit.Model, p profile.Partition, held *model.LeftOut) *Validation {
	v := &Validation{Kind: p.Kind, Columns: p.Columns, LeftOut: held}
	v.Score.Add(&held.Prediction, held.Y)
	blockOf := make([]int, len(m.Set.Y))
	for b, sites := range p.Blocks {
		for _, site := range sites {
			for _, row := range m.Set.RowsAt(int(site)) {
				blockOf[row] = b
			}
		}
	}
	for _, row := range held.Rows {
		v.blockOf = append(v.blockOf, blockOf[row])
	}
	v.Blocks = len(slices.Compact(slices.Sorted(slices.Values(v.blockOf))))
	return v
}

// SingleRows is the Validation of a model that can only leave out rows.
func SingleRows(held *model.LeftOut) *Validation {
	v := &Validation{Kind: profile.Rows, Blocks: len(held.Rows), LeftOut: held, blockOf: held.Rows}
	v.Score.Add(&held.Prediction, held.Y)
	return v
}

// Hardest picks the blocks that cost most to be without, at the best
// parameters. The results are as of Posterior.LeaveOut for that partition alone.
func Hardest(ctx context.Context, m *fit.Model) (profile.Partition, []*model.LeftOut, error) {
	candidates := slices.Clone(m.Profile().Partitions())
	if m.Set.Sites() > cheapSites {
		slices.SortStableFunc(candidates, func(a, b profile.Partition) int { return len(a.Blocks) - len(b.Blocks) })
		candidates = candidates[:min(len(candidates), dearPartitions)]
	}
	results, err := LeaveOut(ctx, m, candidates)
	if err != nil {
		return profile.Partition{}, nil, err
	}
	best, chosen, most := profile.Partition{Kind: profile.Rows}, results[:2], harder*harder
	if m.Set.Sites() < len(m.Set.Y) {
		best.Kind = profile.Settings
	}
	sites := m.Set.AllSites()
	best.Blocks = slices.AppendSeq(make(model.Blocks, 0, len(sites)), slices.Chunk(sites, 1))
	for k, held := range results[2:] {
		p, ratio := candidates[k], errorRatio(m, held, results[1])
		stated := p.Kind == profile.Groups || p.Kind == profile.Forecast
		if len(held.Rows) > 0 && (ratio > most || stated && !best.HasBlocks()) {
			best, chosen, most = p, []*model.LeftOut{results[0], results[1], held}, ratio
		}
	}
	return best, chosen, nil
}

// LeaveOut is Posterior.LeaveOut. Where predictions are local, it holds out a sample
// of the blocks of the first partition alone.
func LeaveOut(ctx context.Context, m *fit.Model, partitions []profile.Partition) ([]*model.LeftOut, error) {
	var lists []model.Blocks
	for _, p := range partitions {
		lists = append(lists, p.Blocks)
	}
	results, err := m.LeaveOut(ctx, lists...)
	if err != nil || m.IsExact() || len(lists) == 0 {
		return results, err
	}
	var rows []int32
	blocks := lists[0]
	stride := max(heldShare, len(m.Set.Y)/heldRows)
	for b := min(stride, len(blocks)) / 2; b < len(blocks); b += stride {
		rows = append(rows, rowsOf(m, blocks[b])...)
	}
	slices.Sort(rows)
	if len(rows) == len(m.Set.Y) {
		return results, nil
	}
	held, _, err := m.HoldOut(ctx, rows, heldRows, m.Reconditioned)
	return append(results, held), err
}

func rowsOf(m *fit.Model, sites []int32) []int32 {
	return slices.Sorted(slices.Values(m.Set.RowsOf(sites)))
}

// errorRatio is that of the mean squared errors on the scale that is modelled, over
// the same rows where b has them all.
func errorRatio(m *fit.Model, a, b *model.LeftOut) float64 {
	squares := func(held *model.LeftOut, among []int) float64 {
		sum, count := 0.0, 0.0
		for i, row := range held.Rows {
			if _, shared := slices.BinarySearch(among, row); shared || !m.IsExact() {
				sum, count = sum+arith.Square(Miss(m, held, i)), count+1
			}
		}
		return sum / count
	}
	return squares(a, b.Rows) / squares(b, a.Rows)
}

// Miss is the error at left-out row i, on the scale that is modelled.
func Miss(m *fit.Model, held *model.LeftOut, i int) float64 {
	centre, _ := observe.Centre(&held.Prediction, i)
	return m.Law.Link(held.Y[i]) - centre
}

// refitted predicts each block from a fit of the others. It returns nil if any fails,
// as for too few rows.
func refitted(ctx context.Context, m *fit.Model, blocks model.Blocks) *model.LeftOut {
	var parts []*model.LeftOut
	for _, sites := range blocks {
		rows := slices.DeleteFunc(rowsOf(m, sites), func(row int32) bool { return !m.Set.Informs(int(row)) })
		if len(rows) == 0 {
			continue
		}
		held, _, err := m.HoldOut(ctx, rows, len(rows), m.Refitted)
		if err != nil {
			return nil
		}
		parts = append(parts, held)
	}
	return model.Join(parts)
}
