package model

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/infer"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/parallel"
)

// leaveOutLimit is how many sites a model with local predictions leaves out: fewer, if each costs more.
func (p *Posterior) leaveOutLimit() int {
	const most, neighborsInAll = 2000, 320_000
	return min(most, neighborsInAll/max(1, p.Inference.Reach))
}

// LeftOut holds predictions of training rows that did not see their targets.
type LeftOut struct {
	// Rows are indices into the training rows, rising; Y is their targets.
	Rows []int
	Y    []float64
	observe.Prediction
}

// heldRow is the process at a row's inputs, predicted without that row.
type heldRow struct {
	row            int
	mean, variance float64
	noiseFactor    float64
}

// Blocks lists sets of sites that are left out together.
type Blocks = infer.Blocks

// LeaveOut predicts each row from all other rows; then from all other sites; and then,
// if predictions are exact, from the sites outside its block, for each list of blocks.
func (p *Posterior) LeaveOut(ctx context.Context, lists ...Blocks) ([]*LeftOut, error) {
	c, err := p.latent(ctx)
	if err != nil {
		return nil, err
	}
	results, err := c.function.LeaveOut(ctx, p.leaveOutLimit(), lists...)
	if err != nil {
		return nil, err
	}
	var noises [][]infer.Held
	if c.noise != nil {
		if noises, err = c.noise.LeaveOut(ctx, p.leaveOutLimit(), lists...); err != nil {
			return nil, err
		}
	}
	all := make([]*LeftOut, 1, 1+len(results))
	for r, sites := range results {
		factors := map[int]float64{}
		for i := 0; noises != nil && i < len(noises[r]); i++ {
			h := noises[r][i]
			factors[h.Site] = observe.NoiseFactor(observe.Gauss{Mean: h.Mean, Variance: h.Variance})
		}
		var held []heldRow
		for _, site := range sites {
			for _, row := range p.Set.RowsAt(site.Site) {
				held = append(held, heldRow{int(row), site.Mean, site.Variance, cmp.Or(factors[site.Site], 1)})
			}
		}
		all = append(all, p.leftOut(held))
	}
	all[0] = all[1]
	if c.approx == nil && p.Set.Sites() < len(p.Set.Y) { // only then can a site be taken apart
		var held []heldRow
		for _, site := range results[0] {
			held = p.appendRows(held, site)
		}
		all[0] = p.leftOut(held)
	}
	return all, nil
}

func (p *Posterior) leftOut(held []heldRow) *LeftOut {
	held = slices.DeleteFunc(held, func(h heldRow) bool {
		return math.IsInf(h.variance, 1) || !p.Set.Informs(h.row) || p.Set.Row(h.row, p.Set.Size).Size == 0
	})
	slices.SortFunc(held, func(a, b heldRow) int { return a.row - b.row })
	out := &LeftOut{}
	observe.Reset(&out.Prediction, len(held), 1)
	for i, h := range held {
		_, known := p.Set.Internal(h.row)
		f := p.external(p.Set.Input(h.row), h.mean, h.variance, known)
		f.Noise *= h.noiseFactor
		observe.Components(&out.Prediction, i)[0] = observe.Component{Weight: 1, Latent: f, Law: observe.Censor(p.Law, p.Set.Y[h.row], p.Set.Side(h.row))}
		out.Rows, out.Y = append(out.Rows, h.row), append(out.Y, p.Set.Y[h.row])
	}
	observe.SetMoments(&out.Prediction)
	return out
}

// LeaveOut is Posterior.LeaveOut, corrected for the hyperparameters' having seen the
// rows. Without a row, a draw would be less likely by the density that it gives that
// row, so each is weighted by the inverse of that.
func (a Average) LeaveOut(ctx context.Context, lists ...Blocks) ([]*LeftOut, error) {
	each := make([][]*LeftOut, len(a))
	if err := parallel.For(ctx, parallel.Cores(a[0].Spec.Workers), len(a), func(_, k int) (err error) {
		each[k], err = a[k].LeaveOut(ctx, lists...)
		return err
	}); err != nil || len(a) == 1 {
		return each[0], err
	}
	all := make([]*LeftOut, len(each[0]))
	for r := range all {
		if r > 0 && each[0][r] == each[0][r-1] {
			all[r] = all[r-1]
			continue
		}
		parts := make([]*LeftOut, len(a))
		for k := range a {
			parts[k] = each[k][r]
		}
		all[r] = a.reweigh(parts)
	}
	return all, nil
}

// reweigh mixes the members' predictions of the rows that they all have.
func (a Average) reweigh(parts []*LeftOut) *LeftOut {
	out := &LeftOut{}
	for i, row := range parts[0].Rows {
		if !slices.ContainsFunc(parts, func(p *LeftOut) bool { _, has := slices.BinarySearch(p.Rows, row); return !has }) {
			out.Rows, out.Y = append(out.Rows, row), append(out.Y, parts[0].Y[i])
		}
	}
	observe.Reset(&out.Prediction, len(out.Rows), len(a))
	logWeights := make([]float64, len(a))
	for i, row := range out.Rows {
		components := observe.Components(&out.Prediction, i)
		for k, part := range parts {
			at, _ := slices.BinarySearch(part.Rows, row)
			components[k] = observe.Components(&part.Prediction, at)[0]
			logWeights[k] = math.Log(a[k].Weight) - max(part.LogDensity(at, out.Y[i]), -math.MaxFloat32)
		}
		// No weight grows more than √S-fold, lest one draw decide all (Ionides, 2008).
		total := floats.LogSumExp(logWeights)
		for k := range logWeights {
			logWeights[k] = min(logWeights[k]-total, math.Log(a[k].Weight*math.Sqrt(float64(len(a)))))
		}
		total = floats.LogSumExp(logWeights)
		for k := range components {
			components[k].Weight = math.Exp(logWeights[k] - total)
		}
	}
	observe.SetMoments(&out.Prediction)
	return out
}

// Without returns the predictions of all but some rows, which must rise.
func Without(all *LeftOut, rows []int) *LeftOut {
	if len(rows) == 0 {
		return all
	}
	out := &LeftOut{}
	observe.Keep(&out.Prediction, &all.Prediction, func(i int) bool {
		if _, dropped := slices.BinarySearch(rows, all.Rows[i]); dropped {
			return false
		}
		out.Rows, out.Y = append(out.Rows, all.Rows[i]), append(out.Y, all.Y[i])
		return true
	})
	return out
}

// Join puts together predictions of different rows.
func Join(parts []*LeftOut) *LeftOut {
	all := &LeftOut{}
	for _, part := range parts {
		all.Rows = append(all.Rows, part.Rows...)
	}
	slices.Sort(all.Rows)
	all.Y = make([]float64, len(all.Rows))
	shares := make([]observe.Share, len(parts))
	for k, part := range parts {
		shares[k] = observe.Share{Weights: slices.Repeat([]float64{1}, len(part.Rows)), Prediction: &part.Prediction}
		for i, row := range part.Rows {
			at, _ := slices.BinarySearch(all.Rows, row)
			shares[k].Points, all.Y[at] = append(shares[k].Points, at), part.Y[i]
		}
	}
	observe.Mix(&all.Prediction, len(all.Rows), shares)
	return all
}

// appendRows updates a site's prediction, for each of its rows, with the others.
func (p *Posterior) appendRows(held []heldRow, site infer.Held) []heldRow {
	rows := p.Set.RowsAt(site.Site)
	type evidence struct{ precision, weighted, exact float64 }
	with := func(e evidence, row int32) evidence {
		y, known := p.Set.Internal(int(row))
		if v := known + p.noiseAt(p.Set.Site(site.Site)); v > 0 {
			return evidence{e.precision + 1/v, e.weighted + (y-site.Mean)/v, e.exact}
		}
		return evidence{e.precision, e.weighted, e.exact + 1}
	}
	// Sums from either side: taking a very precise row out of a total would cancel.
	after := make([]evidence, len(rows))
	for i := len(rows) - 1; i > 0; i-- {
		after[i-1] = with(after[i], rows[i])
	}
	var before evidence
	for i, row := range rows {
		h := heldRow{int(row), site.Mean, site.Variance, 1}
		if before.exact+after[i].exact > 0 {
			h.mean, _ = p.Set.Internal(int(rows[0]))
			h.variance = 0
		} else if len(rows) > 1 {
			h.variance = 1 / (1/site.Variance + before.precision + after[i].precision)
			h.mean += h.variance * (before.weighted + after[i].weighted)
		}
		held, before = append(held, h), with(before, row)
	}
	return held
}
