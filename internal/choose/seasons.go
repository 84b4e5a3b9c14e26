package choose

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
)

const seasonMove, mostSeasons = "season", 2

func (c *chooser) isSeries() bool {
	_, series := c.current.SeriesInput()
	return series
}

// isTimeSeries reports whether the series' input is known to be a time, and is not just evenly spaced.
func (c *chooser) isTimeSeries() bool {
	k, series := c.current.SeriesInput()
	return series && c.current.Spec.IsTime(k)
}

// timeInput returns the input that may have seasons: the only one, or one that is a time.
func (c *chooser) timeInput() (column int, ok bool) {
	m := c.current
	numeric := m.Set.Numeric()
	for _, k := range numeric {
		if (len(numeric) == 1 || m.Spec.IsTime(k)) && !slices.Contains(m.Spec.LogInputs, m.Spec.Names[k]) {
			return k, true
		}
	}
	return 0, false
}

func addSeason(c *chooser) (proposals []proposal) {
	k, ok := c.timeInput()
	seasons := c.seasons()
	if !ok || !c.mayGrow() || len(seasons) == mostSeasons {
		return nil
	}
	name := c.current.Spec.Names[k]
	var known float64
	if len(seasons) > 0 {
		known = seasons[0].start["k1.period."+name]
	}
	periods := c.likelyPeriods(k, known)
	for _, cycle := range periods {
		p, season := c.proposeSeason(k, fmt.Sprintf("%.4g", cycle.length), cycle.length), c.season(name, cycle)
		p.selections = len(periods)
		// Within a longer cycle, the shorter one may change its shape, as a day's does at weekends.
		ratio := max(cycle.length/known, known/cycle.length)
		if known > 0 && math.Abs(ratio-math.Round(ratio)) < rounding {
			nested := c.propose(seasonMove, p.Description)
			nested.variant = "nested"
			both := term{seasonMove, kernel.Product(season.kernel, season.kernel), maps.Clone(season.start), maps.Clone(season.fix)}
			both.start["k2.length."+name], both.fix["k2.period."+name] = seasons[0].start["k1.length."+name], known
			nested.terms, nested.selections = append(nested.terms, both), p.selections
			proposals = append(proposals, nested)
		}
		p.terms = append(p.terms, season)
		proposals = append(proposals, p)
	}
	return proposals
}

// addTwoSeasons takes the periodogram's two highest cycles, or the one that is missing.
// Neither may pay alone, since the first term must then still follow the other.
func addTwoSeasons(c *chooser) []proposal {
	k, ok := c.timeInput()
	if !ok || !c.mayGrow() {
		return nil
	}
	first, seen := c.current.Set.Cycle(k)
	second, also := c.otherCycle(k, first)
	seasons, lengths := c.seasons(), []float64{first, second}
	if !seen || !also || len(seasons) == mostSeasons || leastCycles*first > c.current.Set.Scales.Inputs[k].Span {
		return nil
	}
	every := fmt.Sprintf("%.4g and %.4g", first, second)
	if len(seasons) > 0 {
		every, lengths = fmt.Sprintf("%.4g", second), lengths[1:]
	}
	p := c.proposeSeason(k, every, max(first, second))
	for _, length := range lengths {
		p.terms = append(p.terms, c.season(c.current.Spec.Names[k], period{length: length}))
	}
	return []proposal{p}
}

func (c *chooser) seasons() []term {
	return slices.DeleteFunc(slices.Clone(c.current.terms), func(t term) bool { return t.move != seasonMove })
}

// proposeSeason starts the first term afresh, if it may have been following the season.
func (c *chooser) proposeSeason(column int, every string, longest float64) proposal {
	set, name := c.current.Set, c.current.Spec.Names[column]
	if c.current.Spec.IsDate(column) {
		every += " days"
	}
	p := c.propose(seasonMove, "a season in "+name+", every "+every)
	if first := p.terms[0].start; !c.has(seasonMove) {
		first["k1.length."+name] = max(first["k1.length."+name], min(2*longest, set.Scales.Inputs[column].Span/2))
		first["k1.sigma_f"], p.start["noise"] = set.Unit(), max(p.start["noise"], set.Unit()/10)
	}
	return p
}

func (c *chooser) season(name string, cycle period) term {
	start := model.Params{"k1.sigma_f": c.current.Set.Unit() / 2, "k1.length." + name: 1, "k1.period." + name: cycle.length}
	t := term{seasonMove, kernel.Periodic(name), start, model.Params{}}
	if cycle.fixed {
		t.fix["k1.period."+name] = cycle.length
	}
	return t
}

// lostASeason reports whether a period has grown until it hardly repeats, and is no season.
func lostASeason(m *fit.Model) bool {
	return slices.ContainsFunc(m.Table, func(p model.Param) bool {
		k := slices.Index(m.Spec.Names, columnOf(p.Name))
		return p.Role == cov.Period && k >= 0 && 2*m.Params[p.Name] > m.Set.Scales.Inputs[k].Span
	})
}

// longStart starts a first term as the slow trend of a series.
func (c *chooser) longStart() model.Params {
	k, _ := c.timeInput()
	return model.Params{"k1.sigma_f": c.current.Set.Unit(), "k1.length." + c.current.Spec.Names[k]: c.current.Set.Scales.Inputs[k].Span}
}

// letSeasonsDrift multiplies the first season by a slow kernel, so that its shape can change.
func letSeasonsDrift(c *chooser) []proposal {
	at := slices.IndexFunc(c.current.terms, func(t term) bool { return t.move == seasonMove })
	if at < 0 || leaves(c.current.terms[at].kernel) > 1 {
		return nil
	}
	const startingSpans = 3 // of the data
	k, _ := c.timeInput()
	p, name := c.propose("drift", "a season whose shape drifts"), c.current.Spec.Names[k]
	p.terms[at].kernel = kernel.Product(p.terms[at].kernel, kernel.Matern12(name))
	p.terms[at].start["k2.length."+name] = startingSpans * c.current.Set.Scales.Inputs[k].Span
	return []proposal{p}
}
