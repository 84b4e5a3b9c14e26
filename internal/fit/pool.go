package fit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// On a wide table the likelihood is greatest where the lengths fit the noise.
// So an input keeps a length of its own only if that earns more than chance
// would give. The other lengths are pooled: held at one multiple of their
// inputs' spreads.
const (
	// A table is wide if it has at least wideLengths free lengths, and fewer than
	// wideRows distinct rows for each.
	wideLengths = 10
	wideRows    = 4
	// Up to so many lengths are always tried: a gain may show only once all that
	// matter are in.
	alwaysTried = 24
	// Past manyLengths, the d³ of a preconditioned step is too dear for ranking them.
	manyLengths = 200
	scoutStarts = 6
	scoutValues = 100
)

// poolLengths are in spreads times √d. The first leaves the pooled inputs out.
var poolLengths = []float64{math.Inf(1), 16, 4, 1}

// poolable lists the free lengths, if the table is wide and nothing else steadies them.
func (f *fitter) poolable() (lengths []*model.Param) {
	if f.spec.AllLengths || !f.spec.IsGaussian() || len(f.spec.Priors) > 0 || !f.spec.IsStationary() || mirror.Inside(f.spec.Kernel).IsShared() {
		return nil
	}
	for _, i := range f.data.Free {
		if p := &f.data.Table[i]; p.Role == cov.Length {
			lengths = append(lengths, p)
		}
	}
	if len(lengths) < wideLengths || f.sites() >= wideRows*len(lengths) {
		return nil
	}
	return lengths
}

// pool settles which lengths are pooled, the same in every shard, and returns
// the best fit with them. It returns nil if the table is not wide.
//
// A rough search of all lengths ranks the inputs. Keeping the first k of d then
// scores half the extended Bayesian information criterion: its nll, plus ½·log n
// for each parameter, plus log C(d, k) for the choice.
func (f *fitter) pool() (*outcome, error) {
	lengths, whole := f.poolable(), f.typical()
	if lengths == nil {
		return nil, nil
	}
	scouting := restarts.Options{Search: rough, Agreeing: agreeingStarts}
	if len(lengths) > manyLengths {
		scouting.Search.Method, _ = optim.MethodNamed("lbfgs")
		scouting.Count, scouting.Search.MaxEvaluations = scoutStarts, scoutValues
	}
	all, err := f.search(whole, f.starts(scouting))
	if err != nil {
		return all, err
	}
	slices.SortStableFunc(lengths, func(a, b *model.Param) int { return cmp.Compare(all.params[a.Name]/a.Unit, all.params[b.Name]/b.Unit) })

	d, best, least := len(lengths), all, math.Inf(1)
	for _, kept := range ladder(min(d, f.sites()/2)) {
		for _, common := range poolLengths {
			penalty := combin.LogGeneralizedBinomial(float64(d), float64(kept)) + float64(kept)*math.Log(float64(f.rows()))/2
			if !math.IsInf(common, 1) {
				penalty += math.Log(float64(f.rows())) / 2
			}
			if kept > alwaysTried && all.nll+penalty > least { // fewer lengths cannot fit better than all
				continue
			}
			part := whole
			part.start, part.inference.Pooled = all.params, pooledAt(lengths[kept:], common*math.Sqrt(float64(d)))
			found, _ := f.search(part, f.once(rough))
			if found != nil && found.nll+penalty < least {
				best, least = found, found.nll+penalty
			}
		}
	}
	return best, f.ctx.Err()
}

// ladder climbs from 0 to top, in steps that grow.
func ladder(top int) (rungs []int) {
	for rung := 0; rung < top; rung = max(rung+1, rung*5/4) {
		rungs = append(rungs, rung)
	}
	return append(rungs, top)
}

// pooledAt puts the lengths at a multiple of their spreads, as far as their bounds allow.
func pooledAt(lengths []*model.Param, multiple float64) model.Params {
	pooled := make(model.Params, len(lengths))
	for _, p := range lengths {
		pooled[p.Name] = min(p.Clamp(multiple*p.Unit), model.Unused)
	}
	return pooled
}
