package experts

import (
	"maps"
	"math"
	"slices"
)

// Limit bounds one input of a region.
type Limit struct {
	Input string
	// Low and High bound a number; one of them may be infinite.
	Low, High float64
	// Levels is not nil if the input is categorical, and lists those inside.
	Levels []string
}

// number counts the leaves under n from next, and tells their experts where they are.
func (m *Mixture) number(n *node, next int, region map[int]Limit, share float64) int {
	if n.parts == nil {
		e := &m.experts[next]
		n.expert, e.Share = next, share
		for _, column := range slices.Sorted(maps.Keys(region)) {
			e.Region = append(e.Region, region[column])
		}
		return next + 1
	}
	if n.cut == nil {
		share /= float64(len(n.parts))
	}
	for side, part := range n.parts {
		next = m.number(part, next, m.narrow(region, n.cut, side), share)
	}
	return next
}

// narrow returns the part of a region that is on one side of a cut.
func (m *Mixture) narrow(region map[int]Limit, c *cut, side int) map[int]Limit {
	if c == nil || c.column == even {
		return region
	}
	name := m.opts.Names[c.column]
	limit, bounded := region[c.column]
	if !bounded {
		limit = Limit{name, math.Inf(-1), math.Inf(1), m.opts.Levels[name]}
	}
	switch {
	case c.second != nil:
		inside := map[string]bool{}
		for level, second := range c.second {
			inside[m.opts.Levels[name][level]] = second == (side == 1)
		}
		limit.Levels = slices.DeleteFunc(slices.Clone(limit.Levels), func(level string) bool { return !inside[level] })
	case side == 0:
		limit.High = min(limit.High, c.threshold)
	default:
		limit.Low = max(limit.Low, c.threshold)
	}
	narrowed := map[int]Limit{}
	maps.Copy(narrowed, region)
	narrowed[c.column] = limit
	return narrowed
}
