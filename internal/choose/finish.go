package choose

import (
	"cmp"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
)

// finish fits the best rival to all the rows, or the next if that fails.
func (c *chooser) finish(rivals []*candidate, rows sample.Rows, opts fit.Options) (*fit.Model, error) {
	var failure error
	for k, rival := range rivals {
		rival, anyForm := c.saferForm(rival)
		m, err := c.fitWhole(rival, anyForm, rows, opts)
		if m == nil && c.ctx.Err() != nil && c.isWhole() {
			m = new(*rival.Model)
			m.History = fit.History{Interrupted: true}
		}
		if m == nil {
			failure = cmp.Or(failure, err)
			continue
		}
		if err == nil && k < len(rivals)-1 && rival.isReshaped() && c.discountsRuns(m) {
			continue
		}
		m.History.Chosen = true
		m.History.Evaluations += c.evaluations
		for _, s := range rival.allSteps() {
			m.History.Steps = append(m.History.Steps, s.Step)
		}
		return m, err
	}
	return nil, failure
}

// discountsRuns repeats a trial's test, since the whole search may end at another optimum.
func (c *chooser) discountsRuns(m *fit.Model) bool {
	if m.Spec.Family != model.Student || !c.isWhole() {
		return false
	}
	held, err := m.LeaveOneOut(c.ctx)
	return err == nil && validate.AreRuns(m, held, validate.Discounted(m, held))
}

// saferForm lets left-out blocks overrule the evidence, where new points would lie far from
// the rows. On a grid, the likelihood sees only rows that lie in line with others. It reports
// whether the evidence can be trusted to weigh the kernel's forms.
func (c *chooser) saferForm(m *candidate) (safer *candidate, trusted bool) {
	if !c.open.form || c.profile.Time != profile.None || len(m.spec.Groups) > 0 || len(c.profile.Partitions()) == 0 {
		return m, c.open.form
	}
	partition, results, err := validate.Hardest(c.ctx, m.Model)
	if err != nil || !partition.HasBlocks() {
		return m, true
	}
	best := validate.New(m.Model, partition, results[len(results)-1])
	if !validate.TooNarrow(best) {
		return m, false
	}
	var forms []design
	for _, form := range model.Stationary {
		forms = append(forms, m.withForm(form))
	}
	for _, other := range c.try(m, forms...) {
		results, err := validate.LeaveOut(c.ctx, other.Model, []profile.Partition{partition})
		if err != nil {
			continue
		}
		v := validate.New(other.Model, partition, results[len(results)-1])
		if !validate.TooNarrow(v) {
			return other, false
		}
		if v.Score.NLPD() < best.Score.NLPD() {
			m, best = other, v
		}
	}
	return m, false
}

// isWhole reports whether models were compared on every row.
func (c *chooser) isWhole() bool { return len(c.rows.Y) == len(c.table.Set.Y) }

// fitWhole fits a model as if it had been stated, so that its options give it again. Only
// if that search misses the optimum that was chosen does it start from there.
func (c *chooser) fitWhole(rival *candidate, anyForm bool, rows sample.Rows, opts fit.Options) (*fit.Model, error) {
	const missed = 2 // nats
	spec, _ := rival.build()
	if rival.Set.Related != nil { // any gaps were weighed as if all levels had one unit
		rows.Doubt = nil
	}
	spec.AverageKernels = spec.AverageKernels || anyForm && spec.IsGaussian()
	if len(rival.terms) == 1 || c.isWhole() || len(spec.Start) > 0 {
		m, err := fit.Fit(c.ctx, spec, rows, opts)
		comparable := c.isWhole() && len(spec.Start) == 0 && opts.Shard.Count == 0 && !spec.Restricted && !spec.LeaveOneOut
		if c.ctx.Err() != nil || !comparable || m != nil && m.NLL < rival.NLL+missed {
			return m, err
		}
	}
	spec.Start = model.Params{}
	for _, i := range rival.Free {
		spec.Start[rival.Table[i].Name] = rounded(rival.Values[i], PeriodDigits)
	}
	return fit.Fit(c.ctx, spec, rows, opts)
}
