package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
)

// Model is an observation model, made of parts. Its methods take the values of its Params.
type Model struct {
	Noise Noise
	// Warps has at most one, if the model is valid.
	Warps []Warp
	// The noise's scale is one constant, but for a second latent process or each row's known variance.
	Varying, Known bool
	// Censored is whether some rows give only a bound.
	Censored bool
}

// Noise is the distribution of an observation, given the latent process.
type Noise interface {
	About() About
	params() []cov.Param
	// check says why a row does not suit the noise, or returns "".
	check(row sample.Row) string
	law(params []float64) Law
}

// Warp takes the target to the scale on which the noise is added.
type Warp interface {
	part() part
	// about has the Link, and any Words.
	about() About
	params() []cov.Param
	// check says why a target has no warp, or returns "".
	check(y float64) string
	// at takes the model's parameters, of which its own are the last.
	at(params []float64) warping
}

// linked is a Noise that is not added to the process: a link takes that to its mean.
type linked interface {
	// scale returns that of the latent process.
	scale(rows []sample.Row) sample.Scale
	factors(params []float64) Factors
}

// About is what the rest of the program says, and needs to know, of an observation model.
type About struct {
	// Name is the family's, as users type it.
	Name string
	// Words say what the observations are. They are empty for even Gaussian noise.
	Words string
	// Link names the scale of the latent process, unless that is the target's own.
	Link string
	// Robust is whether a row that is far off counts for little.
	Robust bool
}

// LogLink is the Link of a function that is the exponential of the latent process.
const LogLink = "log"

// Families are the noises that users ask for by name.
var Families = []Noise{Gaussian{}, Student{}, Binary{}, Count{}, Binomial{}}

// Named returns the one of the Families with that name, or else the Gaussian.
func Named(name string) Noise {
	return Families[max(slices.Index(Names(), name), 0)]
}

// Names lists the Families.
func Names() (names []string) {
	for _, f := range Families {
		names = append(names, f.About().Name)
	}
	return names
}

// part is one of a Model's, in the words of an error.
type part string

const (
	linkedNoise  part = "a family with a link of its own"
	heavyTails   part = "Student's t"
	logWarp      part = "a log target"
	rangeWarp    part = "a range"
	varyingScale part = "varying noise"
	knownScale   part = "known noise"
	censoring    part = "a censored target"
)

// conflicts lists the parts that each does not go with. All others combine.
var conflicts = map[part][]part{
	linkedNoise:  {logWarp, rangeWarp, varyingScale, knownScale, censoring},
	rangeWarp:    {logWarp, heavyTails, varyingScale, knownScale},
	censoring:    {heavyTails, varyingScale},
	varyingScale: {knownScale},
}

// Validate reports two parts that do not go together, or what a Custom noise lacks.
func (m Model) Validate() error {
	if custom, ok := m.Noise.(Custom); ok {
		if err := custom.validate(); err != nil {
			return err
		}
	}
	var parts []part
	for _, w := range m.Warps {
		parts = append(parts, w.part())
	}
	for p, has := range map[part]bool{
		linkedNoise: m.isLinked(), heavyTails: m.Noise.About().Robust,
		varyingScale: m.Varying, knownScale: m.Known, censoring: m.Censored,
	} {
		if has {
			parts = append(parts, p)
		}
	}
	slices.Sort(parts)
	for _, a := range parts {
		for _, b := range conflicts[a] {
			if !slices.Contains(parts, b) {
				continue
			}
			if a == linkedNoise {
				a = part("the family " + m.Noise.About().Name)
			}
			return fmt.Errorf("%s does not go with %s: leave one of them out", a, b)
		}
	}
	return nil
}

func (m Model) isLinked() bool {
	_, is := m.Noise.(linked)
	return is
}

// IsLowerBound reports whether the likelihood is a variational bound, and not from expectation propagation.
func (m Model) IsLowerBound() bool { return m.Varying || m.Noise.About().Robust }

// About describes all the parts.
func (m Model) About() About {
	about := m.Noise.About()
	words := []string{about.Words}
	for _, w := range m.Warps {
		about.Link, words = w.about().Link, append(words, w.about().Words)
	}
	if m.Varying {
		words = []string{cmp.Or(about.Words, "noise") + " that varies"}
	}
	if m.Censored {
		words = append(words, "censored values")
	}
	about.Words = strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), ", ")
	return about
}

// Params lists the noise's, and then the warp's.
func (m Model) Params() []cov.Param {
	params := m.Noise.params()
	for _, w := range m.Warps {
		params = append(params, w.params()...)
	}
	return params
}

// Check says why a row, in the data's units, does not suit the model, or returns "".
func (m Model) Check(row sample.Row) string {
	for _, w := range m.Warps {
		if cause := w.check(row.Y); cause != "" {
			return cause
		}
	}
	return m.Noise.check(row)
}

// Arrange adds to a layout what the model needs of it, for rows that have passed Check.
func (m Model) Arrange(layout sample.Layout, rows sample.Rows) sample.Layout {
	for _, w := range m.Warps {
		if w.params() == nil { // so it is applied once, and Factors never see it
			layout.Transform = w.at(nil).latent
		}
	}
	if noise, ok := m.Noise.(linked); ok {
		all := make([]sample.Row, len(rows.Y))
		for at, i := range rows.Order() {
			all[at] = rows.Row(int(i), layout.Size)
		}
		layout.Latent = new(noise.scale(all))
		if rows.Doubt != nil {
			layout.LatentVariance = m.latentVariance(noise, all, layout.Latent.Centre)
		}
	}
	_, layout.Apart = m.Noise.(Binomial)
	return layout
}

// Factors is for a model whose sites are not Gaussian.
func (m Model) Factors(params []float64) Factors {
	switch noise, isLinked := m.Noise.(linked); {
	case isLinked:
		return doubted{noise.factors(params)}
	case m.IsLowerBound():
		return newVariational(params, m.Varying)
	}
	factors := censoredNormal{noise: arith.Square(params[0])}
	for _, w := range m.Warps {
		factors.warp, _ = w.at(params).(*logit)
	}
	return factors
}

// Law returns the distribution of a new observation.
func (m Model) Law(params []float64) Law {
	law := m.Noise.law(params)
	for _, w := range m.Warps {
		law = warped{w.at(params), law}
	}
	return law
}

// TakesKnown reports whether a new observation may have a known variance.
func (m Model) TakesKnown() bool {
	refuses := func(w Warp) bool { return slices.Contains(conflicts[w.part()], knownScale) }
	return !m.isLinked() && !m.Varying && !slices.ContainsFunc(m.Warps, refuses)
}

// KnownAt takes a new observation's known variance to the scale of the process, to first order.
func KnownAt(law Law, f Latent, variance float64) float64 {
	if w, ok := law.(warped); ok && variance > 0 {
		_, slope := w.latent(w.target(f.Mean))
		return variance * slope * slope
	}
	return variance
}
