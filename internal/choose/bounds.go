package choose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
)

const rangeMove = "range"

const (
	// Targets pile up on a bound if one in pileShare, and at least leastPile, lie on it.
	pileShare, leastPile = 8, 5
	// They pile up against it if the last pileWidth of the range holds more than its share,
	// by pileErrors standard errors.
	pileWidth, pileErrors = 0.05, 3
)

// naturalRanges are those that a target can be taken to have, the narrowest first.
var naturalRanges = []model.Bound{{Low: 0, High: 1}, {Low: 0, High: 100}, {Low: 0, High: math.Inf(1)}}

// piledRange returns the natural range that holds the targets, if they pile up against an end
// of it. With exactly, only those that lie on the end count.
func piledRange(y []float64, exactly bool) (r model.Bound, ok bool) {
	low, high := slices.Min(y), slices.Max(y)
	piled := func(end, width float64) bool {
		if exactly {
			return floats.Count(func(v float64) bool { return v == end }, y) >= max(leastPile, len(y)/pileShare)
		}
		count, even := floats.Count(func(v float64) bool { return math.Abs(v-end) < pileWidth*width }, y), pileWidth*float64(len(y))
		return float64(count) >= max(leastPile, even+pileErrors*math.Sqrt(even))
	}
	for _, r := range naturalRanges {
		if low < r.Low || high > r.High || low == high {
			continue
		}
		// A pile at zero says nothing of an upper end.
		if math.IsInf(r.High, 1) && low == 0 && piled(0, high) || !math.IsInf(r.High, 1) && piled(r.High, r.High) {
			return r, true
		}
	}
	return r, false
}

func isWhole(y []float64) bool {
	return !slices.ContainsFunc(y, func(v float64) bool { return !observe.IsCount(v) })
}

// evident states what the targets show outright: two classes, or many values on a natural
// bound. Those have probabilities, which no density can be compared with.
func (c *chooser) evident(spec model.Spec, rows sample.Rows) model.Spec {
	labelled := spec.Source.Classes != nil // which are no numbers, whatever else is stated
	_, fixed := spec.Fix["noise"]
	noiseStated := fixed || rows.NoiseVar != nil || spec.Bounds["noise"] != model.Bound{} || spec.Priors["noise"] != model.Prior{} || spec.Start["noise"] > 0
	if !labelled && (!c.open.Family || noiseStated || spec.LeaveOneOut || spec.Neighbors > 0) {
		return spec
	}
	p, ok := evidentIn(rows.Y, labelled)
	if !ok || spec.Family != "" {
		return spec
	}
	c.steps, c.open.Family, c.open.LogTarget = append(c.steps, p.step), false, false
	spec.Family, spec.Range = p.spec.Family, cmp.Or(p.spec.Range, spec.Range)
	return spec
}

// evidentIn returns that family or range, in a proposal that needs no fit.
func evidentIn(y []float64, labelled bool) (p proposal, ok bool) {
	const leastBinary = 10 // rows; fewer may be 0 and 1 by chance
	zeroOrOne := !slices.ContainsFunc(y, func(v float64) bool { return v != 0 && v != 1 })
	if labelled || zeroOrOne && len(y) >= leastBinary && slices.Min(y) < slices.Max(y) {
		p.step, p.spec.Family = scatterStep(string(model.Binary), "a model of two classes"), model.Binary
		return p, true
	}
	r, piled := piledRange(y, true)
	p.step, p.spec.Range = scatterStep(rangeMove, "the range "+DescribeRange(r)), &r
	return p, piled && !(isWhole(y) && math.IsInf(r.High, 1))
}

// DescribeRange writes it as LOW:HIGH.
func DescribeRange(r model.Bound) string {
	return strings.Replace(fmt.Sprintf("%g:%g", r.Low, r.High), "+Inf", "inf", 1)
}

// boundTarget proposes a count and a range, which are rivals.
func boundTarget(c *chooser) (proposals []proposal) {
	// Counts that stay above this are about normal, and need no family of their own.
	const smallCount = 5
	m, y := c.current, c.rows.Y
	low := slices.Min(y)
	if !c.mayChangeFamily() || low == slices.Max(y) {
		return nil
	}
	if m.Spec.Family != model.Count && isWhole(y) && low <= smallCount {
		p := c.proposeScatter(string(model.Count), "a model of counts")
		p.spec.Family = model.Count
		p.rescale(c.spreadOnLog(0.5))
		proposals = append(proposals, p)
	}
	if r, piled := piledRange(y, false); piled && m.Spec.Range == nil && c.open.LogTarget && !math.IsInf(r.High, 1) {
		p := c.proposeScatter(rangeMove, "the range "+DescribeRange(r))
		p.spec.Range = &r
		p.rescale(stat.PopStdDev(y, nil) / m.Set.Unit())
		proposals = append(proposals, p)
	}
	return proposals
}
