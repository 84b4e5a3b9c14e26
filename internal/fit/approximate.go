package fit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

const (
	// Each value of an approximate likelihood takes several factors. So past subsampleAbove
	// sites, the starts run on subsampleSites of them, and only the best goes on to more.
	subsampleAbove, subsampleSites = 400, 250
	// approximateTolerance is about what the pseudo-observations' own tolerance leaves of the value.
	approximateTolerance = 1e-3
	// A polish of many sites stops where no prediction would change.
	polishTolerance = 0.05
)

// searchApproximately fits a model that is not Gaussian, by exact inference on as many rows as that can afford.
func (f *fitter) searchApproximately() (*outcome, error) {
	searched, err := f.data.Searched()
	if err != nil {
		return nil, err
	}
	part := *f
	part.data, part.inference = searched, model.Inference{Pivot: f.inference.Pivot}
	best, err := part.searchSites()
	f.history, f.started = part.history, part.started
	if best == nil {
		return nil, err
	}
	best.nll *= float64(f.rows()) / float64(part.rows())
	best.attempt.Inference = f.inference
	return best, err
}

func (f *fitter) searchSites() (best *outcome, err error) {
	run, many := f.opts.restarts(), f.sites() > subsampleAbove
	if !f.opts.rough {
		run.Search = optim.Options{Tolerance: approximateTolerance, WellScaled: true}
	}
	switch {
	case many && run.Count == 0:
		best, err = f.searchSubsample(run)
	case many && run.Count == 1 && len(f.spec.Start) > 0 && !f.opts.rough:
		best, err = f.rank(f.polish)
	default:
		best, err = f.searchEach(run)
	}
	if best != nil && err == nil && f.spec.VaryingNoise {
		best, err = f.preferEvenNoise(best), f.ctx.Err()
	}
	return best, err
}

func (f *fitter) searchEach(run restarts.Options) (*outcome, error) {
	return f.rank(func(a attempt) (*outcome, error) {
		if len(f.spec.Start) > 0 {
			a.Start, run.Warm = f.refitStart(a)
		}
		return f.search(a, run)
	})
}

// searchSubsample runs the starts on a few of the sites, and polishes the best on all.
func (f *fitter) searchSubsample(run restarts.Options) (*outcome, error) {
	all := f.data
	few, err := all.Thinned(subsampleSites)
	if err != nil {
		return nil, err
	}
	f.data, run.Search = few, rough
	best, err := f.searchEach(run)
	if best == nil {
		return nil, err
	}
	best.nll *= float64(len(all.Set.Y)) / float64(f.rows())
	f.data = all
	if err != nil {
		return best, err
	}
	a := best.attempt
	a.Start = best.params
	polished, _ := f.polish(a)
	return cmp.Or(polished, best), f.ctx.Err()
}

// polish takes a's start down to its optimum. The curvature treats the kernel and the
// family as apart, so along a ridge of both its steps crawl, and L-BFGS takes over.
func (f *fitter) polish(a attempt) (*outcome, error) {
	const newtonEvaluations = 15
	a.Start, a.polishing = f.shortened(a), true
	run := restarts.Options{Count: 1, Search: optim.Options{Tolerance: polishTolerance}}
	if f.opts.Method.New == nil {
		run.Search.MaxEvaluations = newtonEvaluations
	}
	first, err := f.search(a, run)
	if first == nil || f.opts.Method.New != nil || f.ctx.Err() != nil || first.Optima()[0].Best.Stop == optim.Converged {
		return first, err
	}
	a.Start, run.Search.MaxEvaluations = first.params, 0
	run.Search.Method, _ = optim.MethodNamed("lbfgs")
	second, _ := f.search(a, run)
	return cmp.Or(second, first), f.ctx.Err()
}

// preferEvenNoise returns the fit with the noise held constant, if that is about as good.
func (f *fitter) preferEvenNoise(varying *outcome) *outcome {
	const chanceGain = 2 // nats, which noise that is even seldom gives
	c, err := f.data.With(varying.attempt.Spec, varying.attempt.Inference)
	if err != nil {
		return varying
	}
	spread, lengths := c.NoiseShape()
	if spread.Constrained() {
		return varying
	}
	a := varying.attempt
	a.Start = maps.Clone(varying.params)
	// Even noise does no better than the Gaussian model, which takes one factor for each value.
	if gaussian := f.searchGaussian(a, slices.Concat(model.Table{*spread}, lengths)); gaussian != nil {
		if gaussian.nll > varying.nll+chanceGain {
			return varying
		}
		maps.Copy(a.Start, gaussian.params)
	}
	a.Fix = model.Params{spread.Name: spread.Least}
	maps.Copy(a.Fix, varying.attempt.Fix)
	for _, p := range lengths {
		a.Fix[p.Name] = varying.params[p.Name]
	}
	even, _ := f.search(a, restarts.Options{Count: 1, Search: optim.Options{Tolerance: approximateTolerance}})
	if even == nil || even.nll > varying.nll+chanceGain {
		return varying
	}
	even.attempt = varying.attempt
	return even
}

// searchGaussian fits a with even noise, and so without the parameters of the noise's shape.
// It returns nil if the user has said something of those.
func (f *fitter) searchGaussian(a attempt, shape model.Table) *outcome {
	a.VaryingNoise, a.Start = false, maps.Clone(a.Start)
	for _, p := range shape {
		delete(a.Start, p.Name)
	}
	gaussian, _ := f.search(a, restarts.Options{Count: 1, Search: rough})
	return gaussian
}

// shortened returns a's start, with the lengths that few rows switched off brought back
// to where more rows can move them.
func (f *fitter) shortened(a attempt) model.Params {
	const longest = 10 // spreads
	c, err := f.data.With(a.Spec, a.Inference)
	if err != nil {
		return a.Start
	}
	values := c.Table.Starts(nil)
	for _, i := range c.Free {
		if p := &c.Table[i]; p.Role == cov.Length {
			values[i] = p.Clamp(min(values[i], longest*p.Unit*max(1, p.Diagonal)))
		}
	}
	return c.Table.Named(values)
}
