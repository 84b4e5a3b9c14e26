package choose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/model"
)

// The moves that say how the target scatters about the function.
const (
	logTargetMove    = "log-target"
	rangeMove        = "range"
	varyingNoiseMove = "varying-noise"
	binaryMove       = string(model.Binary)
	countMove        = string(model.Count)
	studentMove      = string(model.Student)
)

func isScatter(s step) bool {
	return slices.Contains([]string{logTargetMove, rangeMove, varyingNoiseMove, binaryMove, countMove, studentMove}, s.Move)
}

func isStructure(s step) bool { return !isScatter(s) }

// openings fits each observation model that the support allows, in the plainest structure
// that suits it. Where rows are far off, one that discounts them is a rival too.
func (c *chooser) openings(plainest design) (all []*candidate) {
	var first *candidate
	for _, d := range c.scatters(plainest) {
		if first != nil {
			d.terms, d.start = first.terms, first.start
		}
		fitted := c.try(first, d)
		if len(fitted) == 0 {
			continue
		}
		if first == nil {
			first = fitted[0]
		}
		m := slices.MinFunc(append(fitted, c.try(fitted[0], logInputs(c, fitted[0])...)...), byScore)
		all = append(append(all, m), c.discountOutliers(m, c.singles(m))...)
	}
	return all
}

// scatters lists the observation models that the target's support allows. Classes and values
// that lie on a bound have probabilities, which no density can be compared with.
func (c *chooser) scatters(plain design) []design {
	const (
		// Counts that stay above smallCount are about normal, on one scale or the other.
		smallCount = 5
		// The targets must span this ratio, for their logarithm to differ from a line.
		leastRatio = 1.2
	)
	target := c.profile.Target
	// A tie goes to the support, if the targets come near enough to its end for intervals to pass it.
	charge := clearGain
	if target.Low < target.Spread || !math.IsInf(target.Ceiling, 1) {
		charge = -slightDoubt
	}
	binary := plain.with(newStep(binaryMove, "a model of two classes", 0))
	binary.spec.Family = model.Binary
	count := plain.with(newStep(countMove, "a model of counts", -clearGain))
	count.spec.Family = model.Count
	natural := model.Bound{Low: target.Floor, High: target.Ceiling}
	bounded := plain.with(newStep(rangeMove, "the range "+DescribeRange(natural), charge))
	bounded.spec.Range = &natural
	if c.profile.IsForecast() {
		charge = 0
	}
	logarithm := plain.with(newStep(logTargetMove, "the target's logarithm", charge))
	logarithm.spec.LogTarget = true

	counts := target.Whole && target.Low <= smallCount
	switch {
	case plain.spec.Source.Classes != nil && plain.spec.Family == "" || c.open.scatter && target.Two:
		return []design{binary}
	case c.open.scatter && counts && target.Tied && target.Low == 0:
		return []design{count}
	case c.open.scatter && target.Piled && !(counts && math.IsInf(target.Ceiling, 1)):
		return []design{bounded}
	}
	all := []design{plain}
	if c.open.logTarget && target.Low > 0 && target.High > leastRatio*target.Low && !target.Two {
		all = append(all, logarithm)
	}
	if c.open.scatter && counts {
		all = append(all, count)
	}
	if c.open.scatter && c.open.logTarget && target.Floor == 0 && !math.IsInf(target.Ceiling, 1) {
		all = append(all, bounded)
	}
	return all
}

// DescribeRange writes it as LOW:HIGH.
func DescribeRange(r model.Bound) string {
	return strings.NewReplacer("+Inf", "inf", "Inf", "inf").Replace(fmt.Sprintf("%g:%g", r.Low, r.High))
}
