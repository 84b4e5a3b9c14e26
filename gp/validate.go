package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/internal/posterior"
)

// leaveOutLimit is how many distinct rows an approximate model leaves out.
const leaveOutLimit = 2000

// LeftOut holds the prediction of each training row from all the others.
type LeftOut struct {
	// Rows are indices into the model's Data, rising; Y is their targets.
	Rows []int
	Y    []float64
	Prediction
}

// LeaveOneOut predicts each training row from the others at the model's
// parameters, in closed form. It skips a row without which the trend cannot be
// estimated. Past ExactPredictLimit it takes a sample of the rows.
func (m *Model) LeaveOneOut(ctx context.Context) (*LeftOut, error) {
	held, err := m.posterior.LeaveOut(ctx, leaveOutLimit)
	if err != nil {
		return nil, err
	}
	held = slices.DeleteFunc(held, func(h posterior.Held) bool { return math.IsInf(h.Variance, 1) })
	slices.SortFunc(held, func(a, b posterior.Held) int { return a.Row - b.Row })
	out, set := &LeftOut{}, m.posterior.Set
	out.reset(len(held), set.Log)
	for i, h := range held {
		_, known := set.Internal(h.Row)
		mean, variance := set.External(h.Mean, h.Variance)
		out.set(i, mean, variance, m.noiseVar(known))
		out.Rows, out.Y = append(out.Rows, h.Row), append(out.Y, set.Y[h.Row])
	}
	return out, nil
}

// Interval is a 95% interval for a hyperparameter.
type Interval struct {
	// Identified is false if the data leave the parameter open by a factor of
	// more than 30 either way, or it lies on a bound. Low and High are then zero.
	Identified bool
	Low, High  float64
}

// Intervals returns an interval for each parameter that is not fixed, from the
// likelihood's curvature in the parameter's logarithm.
func (m *Model) Intervals(ctx context.Context) (map[string]Interval, error) {
	obj, err := m.fresh()
	if err != nil {
		return nil, err
	}
	info, err := obj.Information(ctx, m.params)
	if err != nil {
		return nil, err
	}
	names, intervals := obj.Names(), map[string]Interval{}
	for i, sd := range logSDs(info) {
		name, factor := names[i], math.Exp(distuv.UnitNormal.Quantile(0.975)*sd)
		intervals[name] = Interval{}
		if factor <= 30 && !slices.Contains(m.record.AtLower, name) && !slices.Contains(m.record.AtUpper, name) {
			intervals[name] = Interval{true, m.params[name] / factor, m.params[name] * factor}
		}
	}
	return intervals, nil
}

// logSDs inverts an information matrix. A parameter that alone is all but flat
// is held still, since the little that it does is far from linear; any other
// flat direction gives a huge answer.
func logSDs(info *mat.SymDense) []float64 {
	sds := slices.Repeat([]float64{math.Inf(1)}, info.SymmetricDim())
	var felt []int
	for i := range sds {
		if info.At(i, i) > 0.05 {
			felt = append(felt, i)
		}
	}
	if len(felt) == 0 {
		return sds
	}
	var part, inverse mat.SymDense
	part.SubsetSym(info, felt)
	for a := range felt {
		part.SetSym(a, a, part.At(a, a)*(1+1e-10)+1e-6)
	}
	var chol mat.Cholesky
	if chol.Factorize(&part) && chol.InverseTo(&inverse) == nil {
		for a, i := range felt {
			sds[i] = math.Sqrt(inverse.At(a, a))
		}
	}
	return sds
}
