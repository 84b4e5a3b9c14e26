package choose

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/kernel"
)

const (
	walkMove, seasonMove, driftMove = "walk", "season", "drift"
	mostSeasons                     = 3
	// A fitted period stays within this share of the cycle that it began as.
	samePeriod = 0.05
	// In a forecast these are expected, and so their charges are negative.
	usualInTime, usualSeason = -0.5, -2
	// PeriodDigits keep a season in step over thousands of cycles.
	PeriodDigits = 7
)

// withWalk adds a random walk in time. A smooth function's past all but fixes its future,
// which would make forecasts too sure.
func (c *chooser) withWalk(d design) design {
	time := c.profile.Inputs[c.profile.Time]
	walk := term{kernel: kernel.Matern12(time.Name), start: fit.Relative{}}
	return d.plus(newStep(walkMove, "a random walk in "+time.Name, usualInTime), walk)
}

// withSlope adds a slope as a term. Unlike a trend's, it shrinks to nothing unless the past bears it out.
func withSlope(d design) design {
	return d.plus(newStep(trendMove, "a steady slope", usualInTime), term{kernel: kernel.Linear(), start: fit.Relative{"k1.sigma_f": termShare}})
}

// seasonal returns the input that may have seasons: the time, or else the only number.
func (c *chooser) seasonal() int {
	if numeric := c.table.Set.Numeric(); c.profile.Time == profile.None && len(numeric) == 1 {
		return numeric[0]
	}
	return c.profile.Time
}

// periods lists those of a model's seasons.
func (m *candidate) periods(input string) (all []float64) {
	for _, t := range m.terms {
		if len(t.steps) > 0 && t.steps[0].Move == seasonMove {
			all = append(all, t.start["k1.period."+input])
		}
	}
	return all
}

// addSeason tries each cycle that the model lacks, and the first two together, since neither
// may pay while the first term must still follow the other.
func addSeason(c *chooser, m *candidate) (all []design) {
	k := c.seasonal()
	if !c.open.terms || k == profile.None || slices.Contains(m.spec.LogInputs, c.profile.Inputs[k].Name) {
		return nil
	}
	in := c.profile.Inputs[k]
	known := m.periods(in.Name)
	cycles := slices.DeleteFunc(c.profile.Cycles(k), func(cycle profile.Cycle) bool {
		return len(known) >= mostSeasons || slices.ContainsFunc(known, func(period float64) bool { return math.Abs(period/cycle.Period-1) < samePeriod })
	})
	for _, cycle := range cycles {
		d := withSeason(m.design, in, cycle, known == nil)
		all = append(all, d)
		if !m.has(walkMove) { // with no walk to take up its changes, a season may pay only if it drifts
			all = append(all, c.withDrift(d, len(d.terms)-1))
		}
		// Within a longer cycle, a shorter one may change its shape, as a day's does at weekends.
		if len(known) > 0 && cycle.Exact && isMultiple(cycle.Period, known[0]) {
			nested := d.clone("nested " + d.name)
			both := &nested.terms[len(nested.terms)-1]
			both.kernel = kernel.Product(both.kernel, both.kernel)
			both.start["k2.length."+in.Name] = both.start["k1.length."+in.Name]
			both.fix = model.Params{"k1.period." + in.Name: both.fix["k1.period."+in.Name], "k2.period." + in.Name: rounded(known[0], PeriodDigits)}
			all = append(all, nested)
		}
	}
	if known == nil && len(cycles) > 1 {
		two := withSeason(all[0], in, cycles[1], true)
		two.name = "two seasons"
		all = append(all, two)
	}
	return all
}

func isMultiple(a, b float64) bool {
	const rounding = 1e-3
	ratio := max(a/b, b/a)
	return math.Abs(ratio-math.Round(ratio)) < rounding
}

// withSeason adds one. The other terms start afresh in that input if they may have been following it.
func withSeason(d design, in profile.Input, cycle profile.Cycle, afresh bool) design {
	const leastNoise = 0.1
	period, every := rounded(cycle.Period, PeriodDigits), fmt.Sprintf("%.4g", cycle.Period)
	if in.Date {
		every += " days"
	}
	season := term{kernel: kernel.Periodic(in.Name), start: fit.Relative{"k1.sigma_f": termShare, "k1.length." + in.Name: 1, "k1.period." + in.Name: period}}
	charge := float64(2 * clearGain) // as the rows have picked the period
	if cycle.Exact {
		season.fix, charge = model.Params{"k1.period." + in.Name: period}, usualSeason
	}
	d = d.plus(newStep(seasonMove, "a season in "+in.Name+", every "+every, charge), season)
	for _, t := range d.terms {
		if afresh && (len(t.steps) == 0 || t.steps[0].Move != seasonMove) {
			delete(t.start, "k1.length."+in.Name)
			delete(t.start, "k1.sigma_f")
			d.start["noise"] = max(d.start["noise"], leastNoise)
		}
	}
	return d
}

func letSeasonDrift(c *chooser, m *candidate) (all []design) {
	for i, t := range m.terms {
		if len(t.steps) == 1 && t.steps[0].Move == seasonMove && leaves(t.kernel) == 1 {
			all = append(all, c.withDrift(m.design, i))
		}
	}
	return all
}

// withDrift multiplies a season by a slow kernel, so that its shape can change: by steps in a forecast, and else smoothly.
func (c *chooser) withDrift(d design, season int) design {
	const roughLength, smoothLength = 10, 1 // spreads
	name, slow, length := c.profile.Inputs[c.seasonal()].Name, kernel.SE, float64(smoothLength)
	if c.profile.IsForecast() {
		slow, length = kernel.Matern12, roughLength
	}
	d = d.clone("drift of " + d.terms[season].steps[0].Description)
	t := &d.terms[season]
	t.kernel, t.start["k2.length."+name] = kernel.Product(t.kernel, slow(name)), length
	t.steps = append(t.steps, newStep(driftMove, "a season whose shape drifts", 0))
	return d
}

// lostASeason reports whether a period has grown until it hardly repeats, and is no season.
func (c *chooser) lostASeason(m *fit.Trial) bool {
	return slices.ContainsFunc(m.Table, func(p model.Param) bool {
		return p.Role == cov.Period && 2*m.Params[p.Name] > m.Set.Scales.Inputs[p.Columns[0]].Span
	})
}

func rounded(v float64, digits int) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return short
}
