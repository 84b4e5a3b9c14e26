package infer

import (
	"context"

	"github.com/kernfit/kernfit/internal/observe"
)

// findCavities predicts each site of process k from the others.
func (a *Approximation) findCavities(ctx context.Context, workers, k int) (Value, error) {
	prior, at := a.Priors[k], a.Point(k, a.Pseudo)
	if a.Large != nil {
		a.Posteriors[k] = a.Large(prior, at)
		return Value{}, a.divideOut(ctx, k)
	}
	if a.evaluators[k] == nil {
		a.evaluators[k] = prior.NewEvaluator()
	}
	e := a.evaluators[k]
	v, err := e.Value(ctx, workers, at)
	if err != nil {
		return Value{}, err
	}
	system, trend := e.system(), e.trend
	if !prior.Restricted { // the likelihood takes the trend as known
		trend = nil
	}
	if err := a.inverses[k].invert(ctx, workers, system, trend); err != nil {
		return Value{}, err
	}
	alpha := system.solveResidual(nil, e.trend)
	for site, p := range a.inverses[k].diagonal {
		o, cavity := system.Observed[site], &a.cavities[site][k]
		p = max(p, lostPrecision/o.Var)
		cavity.Mean, cavity.Variance = prior.Set.External(prior.Set.Site(site), o.Y-alpha[site]/p, max(1/p-o.Var, resolution*o.Var))
	}
	return v, nil
}

// divideOut sets the cavities of process k from a large table's posterior. Its sites share
// neighbourhoods, which leaving each out would not allow.
func (a *Approximation) divideOut(ctx context.Context, k int) error {
	p := a.Posteriors[k]
	if err := p.Prepare(ctx); err != nil {
		return err
	}
	return p.estimateSites(ctx, func(site int, e estimate) {
		var f observe.Gauss
		f.Mean, f.Variance = p.Set.External(p.Set.Site(0), e.mean, e.variance())
		a.cavities[site][k] = cavityOf(a.Pseudo[k].Sites[site], f)
	})
}

// cavityOf divides a site's own observation out of its posterior f.
func cavityOf(own, f observe.Gauss) observe.Gauss {
	const mostLeverage = 0.99 // since f is approximate
	leverage := min(f.Variance/own.Variance, mostLeverage)
	return observe.Gauss{Mean: f.Mean - (own.Mean-f.Mean)*leverage/(1-leverage), Variance: own.Variance * leverage / (1 - leverage)}
}
