package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/infer"
	"github.com/kernfit/kernfit/internal/memory"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/parallel"
)

// ErrNotFinite reports parameters that a search should retreat from.
var ErrNotFinite = errors.New("the likelihood is not finite at these parameters")

// Likelihood evaluates a model's negative log likelihood. It keeps matrices for
// reuse, and is safe for concurrent calls.
type Likelihood struct {
	*Compiled
	workspaces
	infer  func(*Likelihood, context.Context, *Workspace) (infer.Value, error)
	priors []*infer.Process      // of each independent table
	start  []*observe.SiteApprox // site approximations to start from, if any
	// scalable is whether the amplitudes and the noise scale the whole covariance.
	scalable bool
}

// Neighborhoods says how a nearest-neighbour likelihood's terms are frozen.
type Neighborhoods struct {
	// At holds the lengths that decide which rows are nearest. The default is the start.
	At Params

	layout *infer.Layout
}

// Near returns those at some lengths. Likelihoods that are given the same value,
// and that all have blocks or all do not, order and index the rows only once.
// Unless most is zero, they keep to a random sample of so many distinct rows.
func Near(at Params, most int) Neighborhoods {
	return Neighborhoods{at, &infer.Layout{Most: most}}
}

// Likelihood returns the one that the Spec's Inference names. It refuses one
// that is too large for the memory.
func (c *Compiled) Likelihood(near Neighborhoods) (*Likelihood, error) {
	return c.likelihoodAt(c.Table.From(near.At), near)
}

// likelihoodAt has the terms that suit these values of the parameters.
func (c *Compiled) likelihoodAt(values []float64, near Neighborhoods) (*Likelihood, error) {
	if !c.Spec.IsGaussian() {
		return c.approximateLikelihood(values, near.layout)
	}
	var priors []*infer.Process
	for _, set := range c.tables() {
		priors = append(priors, new(c.process(set)))
	}
	priors[0].Terms = c.terms(values, near)
	return c.reserve(&Likelihood{infer: (*Likelihood).conjugate, priors: priors, scalable: !c.Set.HasKnown()}, c.Spec.LeaveOneOut)
}

// terms is nil for the exact likelihood.
func (c *Compiled) terms(values []float64, near Neighborhoods) *infer.Terms {
	inference, sites := c.Inference, c.Set.Sites()
	if inference.IsExact() {
		return nil
	}
	selection := infer.Selection{Sites: min(cmp.Or(inference.Terms, sites), sites), Seed: c.Spec.Seed, Layout: near.layout}
	return new(c.process(c.Set)).NewTerms(values, c.shape(), selection, parallel.Cores(c.Spec.Workers))
}

func (c *Compiled) shape() infer.Shape {
	inference, sites := c.Inference, c.Set.Sites()
	return infer.Shape{Block: min(inference.Block, sites), Neighbors: min(inference.Neighbors, sites-1), Inducing: inference.Inducing}
}

// reserve completes a likelihood, which may need the whole inverse, if there is memory for it.
func (c *Compiled) reserve(l *Likelihood, inverts bool) (*Likelihood, error) {
	var bytes uint64
	for _, prior := range l.priors {
		bytes += prior.Bytes()
	}
	if inverts {
		bytes *= 2
	}
	job := "the nearest-neighbour likelihood"
	if l.priors[0].Terms == nil {
		job = fmt.Sprintf("the exact likelihood of %d distinct rows", c.Set.Sites())
	}
	if err := memory.Require(bytes, job); err != nil {
		return nil, err
	}
	l.Compiled, l.cores = c, parallel.Cores(c.Spec.Workers)
	l.slots = make(chan struct{}, memory.Fit(bytes, l.cores))
	return l, nil
}

func (l *Likelihood) conjugate(ctx context.Context, w *Workspace) (infer.Value, error) {
	criterion, _ := w.derivatives.(infer.Criterion)
	if criterion == nil {
		criterion = l.newCriterion()
		w.derivatives = criterion
	}
	return criterion.Value(ctx, l.workers(), l.point(w.theta))
}

func (l *Likelihood) newCriterion() infer.Criterion {
	var parts []infer.Criterion
	for _, prior := range l.priors {
		if l.Spec.LeaveOneOut {
			parts = append(parts, prior.NewLeaveOneOut())
		} else {
			parts = append(parts, prior.NewEvaluator())
		}
	}
	return infer.Sum(parts)
}

// Weight is how many of all the terms each one that is evaluated stands for.
func (l *Likelihood) Weight() float64 {
	if l.priors[0].Terms == nil {
		return 1
	}
	return l.priors[0].Terms.Weight()
}

// Evaluate returns the plain formula's value: bounds, priors and the noise floor
// play no part. Unless grad is nil, it sets that to the derivative with respect
// to each parameter itself.
func (l *Likelihood) Evaluate(ctx context.Context, values, grad []float64) (float64, error) {
	w := l.Take(nil)
	defer l.Give(w)
	nll, err := l.value(ctx, w, values, plain)
	if err != nil || grad == nil {
		return nll, err
	}
	if err := l.gradient(ctx, w); err != nil {
		return 0, err
	}
	clear(grad)
	for i, v := range values {
		if step := l.Table[i].Step(v); step > 0 {
			grad[i] = w.grad[i] / step
		}
	}
	return nll, nil
}

// Information returns the average-information matrix of the free parameters'
// coordinates, priors included. Its inverse estimates their covariance.
func (l *Likelihood) Information(ctx context.Context, values []float64) (*mat.SymDense, error) {
	info := &mat.SymDense{}
	if len(l.Free) == 0 {
		return info, nil
	}
	w := l.Take(nil)
	defer l.Give(w)
	if _, err := l.value(ctx, w, values, penalised); err != nil {
		return nil, err
	}
	return info, l.information(ctx, w, info, l.Free)
}

// mode says what is added to the plain likelihood.
type mode int

const (
	plain     mode = iota
	penalised      // the noise floor and the priors
	profiled       // those, at the best common multiple of the amplitudes and the noise
)

// leastScale keeps the profile finite when the trend fits the target exactly.
const leastScale = 1e-20

func (l *Likelihood) value(ctx context.Context, w *Workspace, values []float64, m mode) (float64, error) {
	w.mode, w.Scale, w.key, w.grad = m, 1, w.key[:0], w.grad[:0]
	w.values = append(w.values[:0], values...)
	w.floored = m != plain && l.Floor(w.values)
	w.theta = l.internal(w.theta, w.values)
	v, err := l.infer(l, ctx, w)
	if err != nil {
		return 0, err
	}
	if m == profiled {
		w.Scale, w.Count = max(v.Quad/v.Count, leastScale), v.Count
	}
	f := l.nll(v, w.Scale, w.theta)
	for _, i := range l.Free {
		z, _ := l.priorScore(w, i)
		f += z * z / 2
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, ErrNotFinite
	}
	return f, nil
}

// priorScore is how many standard deviations a free parameter is from its prior's
// median, and the derivative of that with respect to its coordinate.
func (l *Likelihood) priorScore(w *Workspace, i int) (z, slope float64) {
	if w.mode == plain {
		return 0, 0
	}
	return l.Table[i].PriorScore(w.values[i])
}

// gradient follows value, and sets w.grad.
func (l *Likelihood) gradient(ctx context.Context, w *Workspace) error {
	grad := append(w.grad[:0], make([]float64, len(l.Table))...)
	w.grad = grad[:0]
	if err := w.derivatives.Gradient(ctx, l.workers(), w.Scale, grad); err != nil {
		return err
	}
	for _, i := range l.Free {
		z, slope := l.priorScore(w, i)
		grad[i] += z * slope
	}
	if w.floored {
		l.followFloor(w, grad, l.Table.Where(func(*Param) bool { return true }))
	}
	w.grad = grad
	return nil
}

// information follows value, and sets dst to the curvature in the coordinates of
// some of the free parameters.
func (l *Likelihood) information(ctx context.Context, w *Workspace, dst *mat.SymDense, places []int) error {
	info, err := w.derivatives.Information(ctx, l.workers(), w.Scale, l.Free)
	if err != nil {
		return err
	}
	count := len(l.Free)
	if w.floored { // on both sides
		half := mat.DenseCopyOf(info)
		for a := range count {
			l.followFloor(w, half.RawRowView(a), l.Free)
		}
		for a := range count {
			l.followFloor(w, mat.Col(info.RawSymmetric().Data[a*count:][:count], a, half), l.Free)
		}
	}
	direction := mat.NewVecDense(count, nil) // in which profiling moves
	for a, i := range l.Free {
		_, slope := l.priorScore(w, i)
		info.SetSym(a, a, info.At(a, a)+slope*slope)
		if l.Table[i].ScalesTarget() {
			direction.SetVec(a, 1)
		}
	}
	var pull mat.VecDense
	pull.MulVec(info, direction)
	if along := mat.Dot(&pull, direction); w.mode == profiled && along > 0 {
		info.SymRankOne(info, -1/along, &pull)
	}
	among := make([]int, len(places))
	for a, i := range places {
		among[a], _ = slices.BinarySearch(l.Free, i)
	}
	dst.SubsetSym(info, among)
	return nil
}
