package observe

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/likelihood"
)

// Custom is a noise of the user's own.
type Custom struct {
	*likelihood.Definition
	Unit, Top float64 // the spread of the latent process, and about its largest value
}

// links holds the warp of each likelihood.Link, and its name.
var links = map[likelihood.Link]struct {
	warping
	name string
}{likelihood.Identity: {identity{}, ""}, likelihood.Log: {Logarithm{}, LogLink}, likelihood.Logit: {unitLogit, "logit"}}

// About implements Noise.
func (c Custom) About() About {
	return About{Name: c.Name, Words: "the likelihood " + c.Name, Link: links[c.Link].name}
}

func (c Custom) params() (params []cov.Param) {
	for _, p := range c.Params {
		params = append(params, cov.Param{Name: p.Name, Role: cov.Shape, Leaf: -1, Low: p.Low, High: p.High, Signed: p.Signed})
	}
	return params
}

func (c Custom) Support() Support {
	if c.Low == 0 && c.High == 0 {
		return Support{math.Inf(-1), math.Inf(1), c.Whole}
	}
	return Support{c.Low, c.High, c.Whole}
}

func (c Custom) check(row sample.Row) string {
	switch s := c.Support(); {
	case row.Y < s.Low || row.Y > s.High:
		return fmt.Sprintf("the likelihood takes values from %v to %v", s.Low, s.High)
	case s.Whole && row.Y != math.Trunc(row.Y):
		return "the likelihood takes whole numbers"
	}
	return ""
}

// scale is that of the targets that have a link.
func (c Custom) scale(rows []sample.Row) sample.Scale {
	var values []float64
	for _, row := range rows {
		if f, _ := links[c.Link].latent(row.Y); math.Abs(f) < math.Inf(1) {
			values = append(values, f)
		}
	}
	if values == nil {
		return sample.Scale{Spread: 1}
	}
	centre, spread := stat.PopMeanStdDev(values, nil)
	return sample.Scale{Centre: centre, Spread: cmp.Or(spread, 1), Span: floats.Max(values) - floats.Min(values)}
}

func (c Custom) factors(params []float64) Factors { return c.at(params) }
func (c Custom) law(params []float64) Law         { return c.at(params) }

func (c Custom) at(params []float64) *customLaw {
	l := &customLaw{Custom: c, link: links[c.Link].warping, theta: slices.Clone(params)}
	if c.Link == likelihood.Log {
		l.link = Logarithm{c.Top}
	}
	return l
}

// validate finds what is missing from the definition.
func (c Custom) validate() error {
	switch {
	case c.Name == "" || slices.Contains(Names(), c.Name):
		return fmt.Errorf("a likelihood needs a Name of its own, and %q is not one", c.Name)
	case c.LogDensity == nil || c.CDF == nil || c.SD == nil:
		return errors.New("a likelihood needs a LogDensity, a CDF and an SD")
	case links[c.Link].warping == nil || !(c.Support().Low < c.Support().High):
		return errors.New("a likelihood needs one of the links, and a Low that is under its High")
	}
	for _, p := range c.Params {
		if !(p.Low < p.High && p.High-p.Low <= math.MaxFloat64 && (p.Signed || p.Low > 0)) || p.Name == "" || p.Name == "noise" {
			return fmt.Errorf("the likelihood's parameter %q needs a name other than noise, and a starting range that is finite, rises, and is positive unless it is Signed", p.Name)
		}
	}
	return nil
}

// Verify holds the definition's functions to one another, at a target and a latent value near it.
func (c Custom) Verify(y, centre float64, params []float64) (err error) {
	const tolerance, rounding, step = 1e-3, 1e-10, 1e-3
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the likelihood %s panicked: %v", c.Name, cause)
		}
	}()
	l, rows := c.at(params), []sample.Row{{Y: y}}
	f := l.Start(rows, centre)[0].Mean + c.Unit/10
	mean := l.link.target(f)
	failed := func(what string) error {
		return fmt.Errorf("the likelihood %s is at fault where the target is %v and the mean is %.6g: %s", c.Name, y, mean, what)
	}
	differ := func(a, b float64) bool { return !(math.Abs(a-b) <= tolerance*(1+math.Abs(b))) }
	density, sd := c.LogDensity(y, mean, params), c.SD(mean, params)
	if !(math.Abs(density) < math.Inf(1) && sd > 0) {
		return failed("its LogDensity is not finite, or its SD is not positive")
	}
	from, to := y-1, y
	if !c.Whole {
		width := step * min(sd, y-c.Support().Low, c.Support().High-y)
		from, to = y-width, y+width
	}
	rise, chance := l.atMost(to, mean)-l.atMost(from, mean), (to-from)*math.Exp(density)
	if !(math.Abs(rise-chance) <= rounding+tolerance*chance) {
		return failed("its CDF does not rise as its LogDensity says")
	}
	stated, numeric := l.curve(rows), l.curve(rows)
	numeric.grad = nil
	_, slope := stated.evaluate(f)
	if _, want := numeric.evaluate(f); differ(slope*c.Unit, want*c.Unit) {
		return failed("its Grad is wrong for the mean")
	}
	for i, p := range c.Params {
		if differ(stated.scores[i], numeric.scores[i]) {
			return failed("its Grad is wrong for " + p.Name)
		}
	}
	return nil
}
