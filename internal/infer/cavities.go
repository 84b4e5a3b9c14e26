package infer

import (
	"context"

	"github.com/kernfit/kernfit/internal/observe"
)

// findCavities predicts each site of process k from the others.
func (a *Approximation) findCavities(ctx context.Context, workers, k int) (Value, error) {
	prior, at := a.Priors[k], a.Point(k, a.Pseudo)
	if a.Large != nil { // sites share neighbourhoods, which leaving each out would not allow
		a.Posteriors[k] = a.Large(prior, at)
		if err := a.Posteriors[k].Prepare(ctx); err != nil {
			return Value{}, err
		}
		return Value{}, a.predictSites(a.Posteriors[k], k, cavityOf)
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
		cavity.Mean, cavity.Variance = prior.Set.External(o.Y-alpha[site]/p, max(1/p-o.Var, resolution*o.Var))
	}
	return v, nil
}

// predictSites sets the cavities of process k from a posterior's prediction at every site.
func (a *Approximation) predictSites(p *Posterior, k int, cavity func(own, f observe.Gauss) observe.Gauss) error {
	set := a.Priors[k].Set
	mean, variance := make([]float64, set.Sites()), make([]float64, set.Sites())
	if err := p.Predict(set.AppendSites(nil, set.AllSites()), mean, variance); err != nil {
		return err
	}
	for site, own := range a.Pseudo[k].Sites {
		var f observe.Gauss
		f.Mean, f.Variance = p.Set.External(mean[site], variance[site])
		a.cavities[site][k] = cavity(own, f)
	}
	return nil
}

// cavityOf divides a site's own observation out of its posterior f.
func cavityOf(own, f observe.Gauss) observe.Gauss {
	const mostLeverage = 0.99 // since f is approximate
	leverage := min(f.Variance/own.Variance, mostLeverage)
	return observe.Gauss{Mean: f.Mean - (own.Mean-f.Mean)*leverage/(1-leverage), Variance: own.Variance * leverage / (1 - leverage)}
}
