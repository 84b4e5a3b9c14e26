package choose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

const (
	logInputsMove = "log-inputs"
	trendMove     = "trend"
	scaleMove     = "scale"
	groupMove     = "group-effect"
)

// termShare is where a new term's amplitude starts, in spreads of the target.
const termShare = 0.4

// rowsPerParam is the fewest distinct rows that can support each of a model's parameters.
const rowsPerParam = 4

func (m *candidate) supports(newParams int) bool {
	return m.Set.Sites() >= rowsPerParam*(len(m.Free)+newParams)
}

// plainest is where every climb begins: a kernel of middling smoothness, unless one is stated.
func (c *chooser) plainest(stated model.Spec) design {
	d := design{spec: stated, terms: []term{{kernel: stated.Kernel}}}
	if c.open.form {
		d.terms[0].kernel = model.WithForm(stated.Candidates()[0].Kernel, kernel.Matern52)
		d.spec = stated.Candidate(d.terms[0].kernel)
	}
	if c.open.terms && c.profile.IsForecast() {
		d = c.withWalk(d)
	}
	return d
}

// changeForm tries the kernels that are next to the first term's in smoothness.
func changeForm(c *chooser, m *candidate) (all []design) {
	first := m.terms[0].kernel
	at := slices.IndexFunc(model.Stationary, func(form func(...string) kernel.Kernel) bool {
		return model.WithForm(first, form).String() == first.String()
	})
	for _, step := range []int{-1, 1} {
		if next := (at + step + len(model.Stationary)) % len(model.Stationary); c.open.form && at >= 0 {
			all = append(all, m.withForm(model.Stationary[next]))
		}
	}
	return all
}

func (d design) withForm(form func(...string) kernel.Kernel) design {
	d = d.clone(form().String())
	d.terms[0].kernel = model.WithForm(d.terms[0].kernel, form)
	return d
}

// logInputs takes the logarithms of the inputs that crowd at their low end. Under a logarithm
// of the target it also takes those of all the others that can, which turns a product of powers into a plane.
func logInputs(c *chooser, m *candidate) (all []design) {
	// Over less than the least ratio a logarithm is a line. An input that spans more than
	// the most, and does not crowd, is a range that starts at zero.
	const leastRatio, mostRatio = 1.5, 30
	if !c.open.logInputs || len(m.spec.LogInputs) > 0 || !m.isPlain() {
		return nil
	}
	time := func(in profile.Input) bool {
		return c.profile.Time != profile.None && in == c.profile.Inputs[c.profile.Time]
	}
	sets := [][]string{c.profile.Where(func(in profile.Input) bool { return in.Crowded && !time(in) })}
	if m.spec.LogTarget || m.spec.Family == model.Count {
		sets = append(sets, c.profile.Where(func(in profile.Input) bool {
			spans := in.High > leastRatio*in.Low && in.High < mostRatio*in.Low
			return (in.Crowded || spans && !in.Coded && !in.Date) && !time(in)
		}))
	}
	for _, names := range slices.CompactFunc(sets, slices.Equal) {
		if names != nil {
			d := m.with(newStep(logInputsMove, "the logarithm of "+strings.Join(names, ", "), slightDoubt))
			d.spec.LogInputs = names
			for _, t := range d.terms {
				maps.DeleteFunc(t.start, func(name string, _ float64) bool { return slices.Contains(names, columnOf(name)) })
			}
			all = append(all, d)
		}
	}
	return all
}

func columnOf(param string) string {
	_, _, column := model.SplitName(param)
	return column
}

func addTrend(c *chooser, m *candidate) []design {
	slopes := 0
	for k, levels := range m.Set.Levels {
		if !m.Set.IsGroup(k) {
			slopes += max(1, levels-1)
		}
	}
	if !c.open.trend || m.has(trendMove) || m.Set.Sites() < rowsPerParam*(slopes+1) {
		return nil
	}
	if c.open.terms && c.profile.IsForecast() && c.profile.IsLoneSeries() {
		return []design{withSlope(m.design)}
	}
	d := m.with(newStep(trendMove, "a linear trend", clearGain))
	d.spec.Trend = sample.Linear
	// A kernel that was long and strong to carry the trend may now be much weaker and shorter.
	if d.terms[0].start["k1.sigma_f"] < 2 {
		return []design{d}
	}
	fresh := d.clone("a fresh trend")
	fresh.terms[0].start = fit.Relative{"k1.sigma_f": max(d.start["noise"], 0.1)}
	return []design{d, fresh}
}

// addScale adds a rough term that is shorter and weaker than the first.
func addScale(c *chooser, m *candidate) []design {
	const shorter, weaker = 4, 25
	if !c.open.terms || m.has(scaleMove) || !m.isPlain() || !m.supports(3*m.Set.Dim()) || m.has(walkMove) && c.profile.IsLoneSeries() {
		return nil
	}
	first, rough := m.terms[0].start, fit.Relative{}
	for name, length := range first {
		if strings.HasPrefix(name, "k1.length") {
			rough[name] = min(length/shorter, m.Table[1].Diagonal)
		}
	}
	rough["k1.sigma_f"] = max(min(first["k1.sigma_f"], 1)/weaker, m.start["noise"])
	return []design{m.plus(newStep(scaleMove, "a second, shorter scale", clearGain), term{kernel: kernel.Matern32(), start: rough})}
}

// addGroupEffect gives an offset to the rows of each setting, or of each place.
func addGroupEffect(c *chooser, m *candidate) (all []design) {
	const leastRepeats = 5
	if !c.open.terms || m.has(groupMove) || len(m.spec.Groups) > 0 {
		return nil
	}
	var groupings [][]string
	if len(m.Set.Y)-m.Set.Sites() >= leastRepeats {
		groupings = append(groupings, nil)
	}
	for _, p := range c.profile.Partitions() {
		// An offset for each value of one input would be that input's own effect.
		if p.Kind == profile.Levels && 1 < len(p.Columns) && len(p.Columns) < m.Set.Dim() {
			groupings = append(groupings, p.Columns)
		}
	}
	for _, columns := range groupings {
		offsets := term{kernel: kernel.Same(columns...), start: fit.Relative{"k1.sigma_f": termShare}}
		d := m.plus(newStep(groupMove, "an offset for each "+cmp.Or(strings.Join(columns, ", "), "setting of the inputs"), clearGain), offsets)
		// Short lengths may have stood in for the offsets, so those start afresh.
		maps.DeleteFunc(d.terms[0].start, func(name string, _ float64) bool {
			return columns == nil || columnOf(name) == "" || slices.Contains(columns, columnOf(name))
		})
		all = append(all, d)
	}
	return all
}

func rotate(c *chooser, m *candidate) []design {
	numeric := len(m.Set.Numeric())
	if !c.open.terms || !m.isPlain() || numeric < 2 || numeric > 3 || !m.supports(numeric) || c.profile.IsForecast() {
		return nil
	}
	d := m.with(newStep("rotation", "axes at an angle to the inputs", clearGain))
	d.terms[0].kernel = kernel.Rotated(d.terms[0].kernel)
	return []design{d}
}

func useSphere(c *chooser, m *candidate) []design {
	if !c.open.terms || !m.isPlain() || c.profile.Longitude == profile.None {
		return nil
	}
	lon, lat := c.profile.Inputs[c.profile.Longitude].Name, c.profile.Inputs[c.profile.Latitude].Name
	if slices.Contains(m.spec.LogInputs, lon) || slices.Contains(m.spec.LogInputs, lat) {
		return nil
	}
	d := m.with(newStep("sphere", fmt.Sprintf("distances on the globe, from %s, %s", lon, lat), 0))
	before := d.terms[0].start
	first := term{kernel: kernel.Sphere(kernel.Matern52(lon, lat)), start: fit.Relative{"k1.sigma_f": before["k1.sigma_f"], "k1.length": before["k1.length."+lat]}}
	others := c.profile.Where(func(in profile.Input) bool {
		return in.Name != lon && in.Name != lat && in.Name != m.spec.SizeName() && !slices.Contains(m.spec.Groups, in.Name)
	})
	if others != nil {
		first.kernel = kernel.Product(first.kernel, kernel.Matern52(others...))
		rename(first.start, before, "k1.length.", "k2.length.")
	}
	d.terms[0] = first
	return []design{d}
}

// dropTerm takes out a term that later ones may have left nothing to do.
func dropTerm(_ *chooser, m *candidate) (all []design) {
	for i := 1; i < len(m.terms); i++ {
		if t := m.terms[i]; i < len(m.terms)-1 || t.steps[0].Move == walkMove { // or else it has just paid
			d := m.clone("without " + t.steps[0].Description)
			d.terms = slices.Delete(d.terms, i, i+1)
			all = append(all, d)
		}
	}
	return all
}
