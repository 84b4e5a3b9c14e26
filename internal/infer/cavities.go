package infer

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/sample"
)

// siteVisitor takes a site with its elements of α and of the diagonal of P, as in type precision.
type siteVisitor func(site int32, o sample.Observation, alpha, diagonal float64)

// findCavities predicts each site of process k from the others.
func (a *Approximation) findCavities(ctx context.Context, workers, k int) (Value, error) {
	e, approx := a.evaluators[k], a.Approx[k]
	v, err := e.Value(ctx, workers, a.Point(k, a.Approx))
	if err != nil {
		return Value{}, err
	}
	set := func(site int32, o sample.Observation, alpha, p float64) {
		p = max(p, lostPrecision/o.Var)
		cavity := &a.cavities[site][k]
		cavity.Mean = approx.Shift + approx.Unit*(o.Y-alpha/p)
		cavity.Variance = max(1/p-o.Var, resolution*o.Var) * approx.Unit * approx.Unit
	}
	if blocks, ok := e.whitener.(*neighbors); ok {
		return v, blocks.eachSite(ctx, workers, e.trend, set)
	}
	system, trend := e.system(), e.trend
	if !e.Restricted { // the likelihood takes the trend as known
		trend = nil
	}
	if err := a.inverses[k].invert(ctx, workers, system, trend); err != nil {
		return Value{}, err
	}
	alpha := system.solveResidual(nil, e.trend)
	for site, p := range a.inverses[k].diagonal {
		set(int32(site), system.Observed[site], alpha[site], p)
	}
	return v, nil
}

// covered lists the sites that the likelihood has terms for.
func (m *Process) covered() (sites []int32) {
	if m.Terms == nil {
		return m.Set.AllSites()
	}
	m.Terms.drawOnce.Do(m.Terms.draw)
	for i := range m.Terms.picks {
		own, _ := m.Terms.own(i)
		sites = append(sites, own...)
	}
	return sites
}

// eachSite follows whiten, for blocks with no neighbours. With M the inverse of a block's
// factor, its part of P is MᵀM, less what the global part and the trend explain of M's columns.
func (n *neighbors) eachSite(ctx context.Context, workers int, trend *Trend, visit siteVisitor) error {
	m, q := n.size(), n.Set.Basis.Len()
	features, columns := linalg.First(m), linalg.First(q+1)
	_, err := n.sum(ctx, workers, func(t *term, _ *lane) {
		n.readySlopes(t)
		onGlobal, onTrend := t.pull, t.negF
		t.Chol.InvertTo(t.inverse)
		onTrend.SetNegProduct(t.Z, t.inverse, columns, t.all, t.all)
		if m > 0 {
			onGlobal.SetNegProduct(t.whitened, t.inverse, features, t.all, t.all)
			n.precision.Solve(onGlobal, t.all.To)
			onTrend.SubProduct(n.cross, onGlobal, columns, t.all, features)
		}
		h, gamma := linalg.Vector(q+1), linalg.Vector(q+1)
		for i, site := range t.list {
			p := squaresOf(t.inverse.Column(i)[i%width*width:], t.all.To-i)
			if m > 0 {
				p -= squaresOf(onGlobal.Column(i), m)
			}
			column(h, onTrend, i)
			if n.Restricted {
				p -= trend.AddSolve(gamma, h)
			}
			visit(site, t.Observed[i], floats.Dot(h, trend.miss), p)
		}
	})
	return err
}

// squaresOf adds up those of the first elements of a matrix's Column.
func squaresOf(column []float64, count int) (sum float64) {
	for row := range count {
		sum += column[row*width] * column[row*width]
	}
	return sum
}
