package infer

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
)

// ErrNotConverged reports site approximations that found no fixed point.
var ErrNotConverged = errors.New("the approximation of the likelihood does not converge")

// Latents is a model whose observations are not Gaussian: its latent processes, of which
// the first is the function, and the factors that tie them to the targets. The processes'
// Terms, if any, must cover the same sites and have no neighbours. Those make a true prior,
// so that cavities and the gradient are exact under it.
type Latents struct {
	Priors       []*Process
	Thetas       [][]float64
	Jitter       float64 // of the function
	Factors      observe.Factors
	Params       int  // of the Factors
	IsLowerBound bool // whether the likelihood is a lower bound
}

// Approximation refines site approximations until they agree with the posterior that they
// give. It is the one loop of every observation model that is not Gaussian. Derivatives
// are for the function's kernel, the factors' parameters, and any other kernel.
type Approximation struct {
	// Tolerance is the change of a site's posterior, in its standard deviations, at which to stop.
	Tolerance float64
	// InSearch is whether each value is a step from the last. A long step then needs less precision.
	InSearch bool
	// Approx holds each process's sites. While it is set, Value starts from there.
	Approx []*observe.SiteApprox

	Latents
	evaluators []*Evaluator
	inverses   []precision
	sites      []int32        // that the likelihood covers
	rows       [][]sample.Row // of each site
	cavities   []observe.Normals
	scores     *mat.Dense // a row for each site: the derivatives for the factors' parameters
	mixer      anderson
	last       *observe.SiteApprox // of the function, to which the cavities belong
	before     float64             // the last value in this search, or NaN
}

// Value refines the site approximations until they converge, and returns the likelihood.
func (a *Approximation) Value(ctx context.Context, workers int, at Latents) (Value, error) {
	a.begin(at)
	v, err := a.converge(ctx, workers)
	a.last, a.before = a.Approx[0], v.NLL(1)
	if err != nil {
		a.Approx = nil
	}
	return v, err
}

func (a *Approximation) begin(at Latents) {
	a.Latents = at
	a.mixer.reset()
	set := at.Priors[0].Set
	if a.InSearch && a.Approx != nil && a.Approx[0] == a.last {
		a.anticipate()
	} else {
		a.before = math.NaN()
	}
	if a.rows == nil {
		a.sites, a.rows = at.Priors[0].covered(), set.Observed()
		a.cavities, a.scores = make([]observe.Normals, set.Sites()), mat.NewDense(len(a.sites), max(1, at.Params), nil)
		a.inverses = make([]precision, len(at.Priors))
		for _, prior := range at.Priors {
			a.evaluators = append(a.evaluators, prior.NewEvaluator())
		}
	}
	if a.Approx != nil {
		return
	}
	a.Approx = at.NewSiteApprox()
	_, centre := set.Origin()
	for site, rows := range a.rows {
		first := at.Factors.Start(rows, centre)
		for k, approx := range a.Approx {
			approx.Sites[site] = first[k]
		}
	}
}

// anticipate refines every site against the last point's cavity. That costs no factor, and
// takes in most of what the factors' own parameters have changed.
func (a *Approximation) anticipate() {
	for i, site := range a.sites {
		refined, _ := a.Factors.Refine(a.rows[site], a.site(site), a.cavities[site], a.scores.RawRowView(i))
		for k, approx := range a.Approx {
			approx.Sites[site] = refined[k]
		}
	}
}

func (a *Approximation) site(site int32) (own observe.Normals) {
	for k, approx := range a.Approx {
		own[k] = approx.Sites[site]
	}
	return own
}

// NewSiteApprox makes room for the sites of each process.
func (l Latents) NewSiteApprox() (all []*observe.SiteApprox) {
	for _, prior := range l.Priors {
		shift, _ := prior.Set.Origin()
		all = append(all, &observe.SiteApprox{Sites: make([]observe.Gauss, prior.Set.Sites()), Shift: shift, Unit: prior.Set.Unit()})
	}
	return all
}

// Point is where process k is Gaussian, given its site approximations.
func (l Latents) Point(k int, approx []*observe.SiteApprox) Point {
	at := Point{Theta: l.Thetas[k], Sites: approx[k]}
	if k == 0 {
		at.Jitter = l.Jitter
	}
	return at
}

// sweep finds every site's cavity, and refines it.
func (a *Approximation) sweep(ctx context.Context, workers int) (*refinement, error) {
	r := newRefinement(len(a.Approx) * len(a.sites))
	for k := range a.Priors {
		v, err := a.findCavities(ctx, workers, k)
		if err != nil {
			return nil, err
		}
		if k == 0 {
			r.value = v
		} else {
			r.value.LogDet += 2 * v.NLL(1)
		}
	}
	a.scores.Zero()
	for i, site := range a.sites {
		current := a.site(site)
		refined, correction := a.Factors.Refine(a.rows[site], current, a.cavities[site], a.scores.RawRowView(i))
		r.value.LogDet -= 2 * a.weight() * correction
		for k, approx := range a.Approx {
			r.add(current[k], refined[k], a.cavities[site][k], approx.Shift)
		}
	}
	r.whitened = r.whiten(make([]float64, len(r.x)), r.change)
	if sum := floats.Sum(r.whitened) + r.value.LogDet; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, ErrNotConverged
	}
	return r, nil
}

// weight is how many of all the sites each one that is covered stands for.
func (a *Approximation) weight() float64 { return a.evaluators[0].weight }

// span returns where the derivatives of process k begin and end.
func (a *Approximation) span(k int) (from, to int) {
	for i := range k {
		from += len(a.Thetas[i])
	}
	if k > 0 {
		from += a.Params
	}
	return from, from + len(a.Thetas[k])
}

// Gradient follows Value.
func (a *Approximation) Gradient(ctx context.Context, workers int, _ float64, grad []float64) error {
	for k, e := range a.evaluators {
		from, to := a.span(k)
		if err := e.Gradient(ctx, workers, 1, grad[from:to]); err != nil {
			return err
		}
	}
	for p := range a.Params {
		grad[len(a.Thetas[0])+p] = -a.weight() * mat.Sum(a.scores.ColView(p))
	}
	return nil
}

// Information follows Value. It takes each kernel, and the factors, as apart from the
// others. That of the factors is the sum of the squares of the sites' derivatives.
func (a *Approximation) Information(ctx context.Context, workers int, _ float64, wanted []int) (*mat.SymDense, error) {
	info := mat.NewSymDense(len(wanted), nil)
	within := func(from, to int) (first int, own []int) {
		first, _ = slices.BinarySearch(wanted, from)
		for _, p := range wanted[first:] {
			if p < to {
				own = append(own, p-from)
			}
		}
		return first, own
	}
	for k, e := range a.evaluators {
		first, own := within(a.span(k))
		if len(own) == 0 {
			continue
		}
		block, err := e.Information(ctx, workers, 1, own)
		if err != nil {
			return nil, err
		}
		for i := range own {
			for j := range i + 1 {
				info.SetSym(first+i, first+j, block.At(i, j))
			}
		}
	}
	first, own := within(len(a.Thetas[0]), len(a.Thetas[0])+a.Params)
	for i, p := range own {
		for j, q := range own[:i+1] {
			info.SetSym(first+i, first+j, a.weight()*mat.Dot(a.scores.ColView(p), a.scores.ColView(q)))
		}
	}
	return info, nil
}
