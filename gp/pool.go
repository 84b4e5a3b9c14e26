package gp

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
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
)

// poolLengths are in spreads times √d. The first leaves the pooled inputs out.
var poolLengths = []float64{math.Inf(1), 16, 4, 1}

// length is a free parameter that might be pooled.
type length struct {
	name   string
	at     int // its coordinate
	spread float64
}

// poolable lists the free lengths, if the table is wide and nothing else steadies them.
func (f *fitter) poolable() []length {
	o, model := f.opts, likelihood.Of(f.data)
	stationary := slices.ContainsFunc(kernel.Auto().Candidates(), func(k kernel.Kernel) bool { return k.Kind() == o.Kernel.Widest().Kind() })
	if o.AllLengths || len(o.Priors) > 0 || !stationary {
		return nil
	}
	var lengths []length
	spreads := map[string]float64{}
	for k, name := range model.Kernel.Names() {
		spreads[name] = model.Set.Scales.Inputs[k].Spread
	}
	for at, name := range f.data.Names() {
		if _, family, column := objective.SplitName(name); family == "length" && column != "" {
			lengths = append(lengths, length{name, at, spreads[column]})
		}
	}
	if len(lengths) < wideLengths || f.data.Distinct() >= wideRows*len(lengths) {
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
	lengths, k := f.poolable(), f.kernels[len(f.kernels)/2]
	if lengths == nil {
		return nil, nil
	}
	scouting := restarts.Options{Search: rough}
	if len(lengths) > manyLengths {
		scouting.Search.Method, _ = optim.MethodNamed("lbfgs")
		scouting.Count, scouting.Search.MaxEvaluations = 6, 100
	}
	all, err := f.search(f.options(k), scouting)
	if err != nil {
		return all, err
	}
	slices.SortStableFunc(lengths, func(a, b length) int { return cmp.Compare(all.params[a.name]/a.spread, all.params[b.name]/b.spread) })

	d, best, least, whole := len(lengths), all, math.Inf(1), f.options(k)
	for _, kept := range ladder(min(d, f.data.Distinct()/2)) {
		for _, common := range poolLengths {
			penalty := combin.LogGeneralizedBinomial(float64(d), float64(kept)) + float64(kept)*math.Log(float64(f.rows))/2
			if !math.IsInf(common, 1) {
				penalty += math.Log(float64(f.rows)) / 2
			}
			if kept > alwaysTried && all.nll+penalty > least { // fewer lengths cannot fit better than all
				continue
			}
			pooled, options := f.pooledAt(lengths[kept:], common*math.Sqrt(float64(d))), whole
			options.Start = all.params
			found, _ := f.search(withPooled(options, pooled), restarts.Options{Count: 1, Search: rough})
			if found != nil && found.nll+penalty < least {
				best, least, f.record.Pooled = found, found.nll+penalty, pooled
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
func (f *fitter) pooledAt(lengths []length, multiple float64) Params {
	x := f.data.Start()
	for _, l := range lengths {
		x[l.at] = math.Log(multiple * l.spread)
	}
	all, pooled := f.data.Params(x), make(Params, len(lengths))
	for _, l := range lengths {
		pooled[l.name] = min(all[l.name], objective.Unused)
	}
	return pooled
}

func withPooled(o objective.Options, pooled Params) objective.Options {
	if len(pooled) > 0 {
		given := o.Fix
		o.Fix = maps.Clone(pooled)
		maps.Copy(o.Fix, given)
	}
	return o
}
