package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

const (
	burnIn      = 3  // transitions
	thinning    = 2  // transitions for each draw
	chainLength = 16 // draws; more make several chains, which run at once
)

// mode is a peak of one kernel's posterior.
type mode struct {
	space       *Space
	u           []float64
	curvature   *mat.Cholesky
	logEvidence float64 // by Laplace's approximation
}

// draw returns about count draws of the hyperparameters from their posterior, with
// the trend integrated out. It returns none if there is nothing to be unsure of.
func (m *Model) draw(ctx context.Context, count int) ([]Draw, error) {
	if len(m.Set.Y) <= m.Set.Basis.Len() || sample.Alike(slices.Min(m.Set.Y), slices.Max(m.Set.Y)) {
		return nil, nil
	}
	modes, err := m.modes(ctx)
	if len(modes) == 0 {
		return nil, err
	}
	evidence := make([]float64, len(modes))
	for k, peak := range modes {
		evidence[k] = peak.logEvidence
	}
	type task struct {
		mode
		first, count int
		weight       float64 // of each draw
	}
	var tasks []task
	drawn, total, all := 0, 0.0, floats.LogSumExp(evidence)
	for k, peak := range modes {
		weight := math.Exp(evidence[k] - all)
		own := int(math.Round(weight * float64(count)))
		if k == floats.MaxIdx(evidence) {
			own = max(own, 1)
		}
		for left := own; left > 0; left -= chainLength {
			t := task{peak, drawn, min(left, chainLength), weight / float64(own)}
			tasks, drawn, total = append(tasks, t), drawn+t.count, total+t.weight*float64(t.count)
		}
	}
	draws := make([]Draw, drawn)
	err = parallel.For(ctx, parallel.Cores(m.Spec.Workers), len(tasks), func(_, k int) error {
		t := tasks[k]
		for i, params := range t.sample(ctx, t.first, t.count, drawn, k) {
			draws[t.first+i] = Draw{t.weight / total, t.space.Spec.Kernel, params}
		}
		return nil
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return draws, nil
}

// sample returns draws first to first+count of all, from a chain of that number.
func (m mode) sample(ctx context.Context, first, count, all, number int) (draws []model.Params) {
	d := m.space.density(ctx)
	advance := func() []float64 { return nil }
	if len(m.u) > 0 {
		c := newChain(d, m, restarts.Rand(d.Spec.Seed, -1-number))
		for range burnIn {
			c.advance()
		}
		advance = func() []float64 {
			for range thinning {
				c.advance()
			}
			return c.u
		}
	}
	for i := range count {
		x, scale := d.bounded(advance()), 1.0
		// An amplitude that was solved for has an inverse χ² posterior. The draws take
		// its quantiles in an order that is spread evenly over every chain.
		if _, err := d.Value(ctx, d.w, x); err == nil && d.Pinned >= 0 {
			quantile := (float64(spreadRank(first+i, all)) + 0.5) / float64(all)
			scale = d.w.Scale * d.w.Count / distuv.ChiSquared{K: d.w.Count}.Quantile(quantile)
		}
		draws = append(draws, d.Table.Named(d.ValuesAt(x, scale)))
	}
	return draws
}

// spreadRank permutes 0..n−1 so that any run of it covers the range evenly.
func spreadRank(i, n int) (rank int) {
	phase := func(j int) float64 { return math.Mod(float64(j+1)*math.Phi, 1) }
	for j := range n {
		if phase(j) < phase(i) {
			rank++
		}
	}
	return rank
}

// modes finds those of every kernel that the model averages over.
func (m *Model) modes(ctx context.Context) ([]mode, error) {
	forms := m.Spec.Averaged()
	found := make([][]mode, len(forms))
	err := parallel.For(ctx, parallel.Cores(m.Spec.Workers), len(forms), func(_, k int) error {
		spec, in := m.drawnSpec(forms[k])
		spec.Restricted = true
		space, err := NewSpace(m.Compiled, spec, in, model.Neighborhoods{})
		if err == nil {
			found[k] = space.modes(ctx, m.Params)
		}
		return err
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

// modes returns the distinct ones below the best parameters and the default start.
func (s *Space) modes(ctx context.Context, best model.Params) (modes []mode) {
	if len(s.Places) == 0 {
		f, err := s.Value(ctx, &model.Workspace{}, nil)
		if err != nil {
			return nil
		}
		return []mode{{space: s, logEvidence: -f}}
	}
	d := s.density(ctx)
	starts := [][]float64{s.inside(s.start), s.inside(s.Table.From(best))}
	known := func(u []float64, _ float64) bool {
		return slices.ContainsFunc(modes, func(m mode) bool { return m.holds(u) })
	}
	for _, start := range starts {
		r := optim.Minimize(ctx, d.problem(), optim.Options{Tolerance: modeTolerance, Abandon: known}, start)
		if math.IsInf(r.F, 1) || known(r.X, r.F) {
			continue
		}
		h, curvature := mat.NewSymDense(len(start), nil), &mat.Cholesky{}
		d.curvature(h, r.X)
		if curvature.Factorize(h) {
			modes = append(modes, mode{s, r.X, curvature, -r.F - curvature.LogDet()/2 - s.formCharge()})
		}
	}
	return modes
}

// modeTolerance is fine, so that a chain begins at the same place in any units.
const modeTolerance = 1e-7

// holds reports whether u is within about a standard deviation of the mode.
func (m mode) holds(u []float64) bool {
	off := mat.NewVecDense(len(u), floats.SubTo(make([]float64, len(u)), u, m.u))
	var white mat.VecDense
	white.MulVec(m.curvature.RawU(), off)
	return mat.Dot(&white, &white) < 1
}
