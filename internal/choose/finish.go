package choose

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

// finish fits the chosen model to all the rows. A plain kernel starts afresh, so that few
// flags state it. A sum has too many optima for that, and starts where the choice left it.
func (c *chooser) finish(stated model.Spec, base *fit.Model, rows sample.Rows, opts fit.Options) (*fit.Model, error) {
	whole := !c.sampled
	spec := c.current.stated(stated)
	if stated.IsAuto() || c.leavesKernelOpen(base, len(rows.Y)) {
		spec.Kernel = kernel.Auto()
	}
	unchanged := !slices.ContainsFunc(c.steps, func(s step) bool { return s.part != kernelPart && s.Gain > 0 }) &&
		(spec.IsAuto() && base.History.Auto || spec.Kernel.String() == base.Spec.Kernel.String() && !base.History.Auto)
	if whole && unchanged && opts.Restarts == 0 && opts.Method.Name == "" && c.ctx.Err() == nil {
		c.evaluations -= base.History.Evaluations
		return base, nil
	}
	if !whole && c.ctx.Err() != nil {
		return nil, c.ctx.Err()
	}
	if c.ctx.Err() != nil {
		kept := *c.current.Model
		kept.History.Interrupted, kept.History.Copies, kept.History.Evaluations = true, base.History.Copies, 0
		return &kept, c.ctx.Err()
	}
	if len(c.current.terms) == 1 && !c.isCostly() || len(stated.Start) > 0 {
		m, err := fit.Fit(c.ctx, spec, rows, opts)
		sameRows := m != nil && err == nil && whole && len(stated.Start) == 0 && opts.Shard.Count == 0
		const lost = 2 // nats, by which fresh starts have missed the optimum that was chosen
		if !sameRows || m.NLL < c.current.NLL+lost {
			return m, err
		}
		c.evaluations += m.History.Evaluations
		spec.Kernel = c.current.Spec.Kernel
	}
	spec.Start, opts.Restarts = model.Params{}, cmp.Or(opts.Restarts, 1)
	for _, i := range c.current.Free {
		spec.Start[c.current.Table[i].Name] = rounded(&c.current.Table[i], c.current.Values[i])
	}
	return fit.Fit(c.ctx, spec, rows, opts)
}

// leavesKernelOpen reports whether the last fit should try every stationary kernel: to
// average over them, or because a large table's own search is cheap and sees finer scales.
func (c *chooser) leavesKernelOpen(base *fit.Model, rows int) bool {
	spec := c.current.Spec
	plain := c.open.Kernel && spec.IsStationary() && spec.IsGaussian() && !c.current.validatedKernel
	return plain && (base.History.Auto || rows > spec.Limits.ExactFit)
}

// rounded keeps the digits of a start that matter.
func rounded(p *model.Param, v float64) float64 {
	const usualDigits = 3
	if p.Role == cov.Period {
		return roundedTo(PeriodDigits, v)
	}
	return roundedTo(usualDigits, v)
}

func roundedTo(digits int, v float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return short
}
