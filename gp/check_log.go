package gp

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
)

// logRows is how many rows stand for a model whose likelihood is approximate.
const logRows = 400

// checkLog compares the likelihood with that of the target's logarithm. A short
// search is enough, since any point that is much better proves the case.
func (e *exam) checkLog(ctx context.Context) error {
	if !e.mightLog() {
		return nil
	}
	gain, rows, sampled := 0.0, 0, ""
	for _, m := range e.parts {
		part, order := m.posterior.Set.Rows, e.order
		if m.record.Neighbors > 0 {
			if len(e.parts) > 1 {
				order = part.Order()
			}
			part = part.Select(stratified(order, min(logRows, len(order)), rand.New(rand.NewPCG(e.opts.Seed, 1))))
		}
		gain, rows = gain+m.logGain(ctx, part), rows+len(part.Y)
	}
	if rows < len(e.rows.Y) {
		sampled = fmt.Sprintf(" on a sample of %d rows", rows)
	}
	if gain > max(10, 0.05*float64(rows)) {
		e.note(TryLog, e.opts.Source.Target,
			"%s fits much better on the log scale (nll lower by %.0f or more%s), where its intervals also stay above zero: use --transform log.",
			e.target(), math.Floor(gain), sampled)
	}
	return ctx.Err()
}

// mightLog screens out the fits that a logarithm cannot help, or that cannot be compared.
func (e *exam) mightLog() bool {
	low, high := slices.Min(e.rows.Y), slices.Max(e.rows.Y)
	if e.opts.LogTarget || low <= 0 || high < 2*low || e.Starts == 0 {
		return false
	}
	// What is said of an amplitude or the noise does not carry over to another scale.
	for name, v := range e.opts.Fix {
		if scalesTarget(name) && v > 0 {
			return false
		}
	}
	named := slices.AppendSeq(slices.Collect(maps.Keys(e.opts.Bounds)), maps.Keys(e.opts.Priors))
	relative := 0.0
	for i, y := range e.LeftOut.Y {
		relative += square(e.LeftOut.Mean[i]/y-1) / float64(len(e.LeftOut.Y))
	}
	return math.Sqrt(relative) > 0.01 && !slices.ContainsFunc(named, scalesTarget)
}

func scalesTarget(name string) bool {
	_, family, _ := objective.SplitName(name)
	return family == "noise" || family == "sigma_f"
}

// logGain is how far the nll of the rows, which are the model's or a sample of
// them, is shown to fall on the log scale. It is zero if they cannot be compared.
func (m *Model) logGain(ctx context.Context, rows sample.Rows) float64 {
	plain := m.nll
	if m.record.Neighbors > 0 {
		plain = m.briefSearch(ctx, rows, false, math.Inf(1))
	}
	gain := plain - m.briefSearch(ctx, rows, true, plain)
	if math.IsInf(gain, 0) || math.IsNaN(gain) {
		return 0
	}
	return gain
}

// briefSearch returns the least exact nll that a few steps from the model's
// parameters reach, or +Inf. It gives up unless it is near toBeat at the start,
// and below it after a step.
func (m *Model) briefSearch(ctx context.Context, rows sample.Rows, log bool, toBeat float64) float64 {
	opts := withPooled(m.opts.Objective(), m.record.Pooled)
	opts.LogTarget, opts.NoiseVar, opts.Jitter = log, rows.NoiseVar, m.record.Jitter
	opts.Scales, opts.Start, opts.Priors, opts.Neighbors, opts.ExactLimit = nil, nil, nil, 0, 0
	obj, err := objective.New(mat.NewDense(len(rows.Y), rows.Dim(), rows.X), rows.Y, opts)
	if err != nil {
		return math.Inf(1)
	}
	start := m.Params()
	for name := range start {
		if log && scalesTarget(name) {
			start[name] *= obj.Scales().Target.Spread / m.posterior.Set.Unit()
		}
	}
	space := obj.Search()
	x, err := space.Vector(start)
	if err != nil {
		return math.Inf(1)
	}
	job := space.Source(ctx)(0, rand.New(rand.NewPCG(0, 0)))
	defer job.Done()
	if first := job.Problem.Func(x); first > toBeat+0.02*float64(len(rows.Y)) {
		return first
	}
	return optim.Minimize(ctx, job.Problem, optim.Options{
		Lower: space.Lower, Upper: space.Upper, Tolerance: 0.1, MaxEvaluations: 5,
		Abandon: func(_ []float64, f float64) bool { return f > toBeat },
	}, x).F
}
