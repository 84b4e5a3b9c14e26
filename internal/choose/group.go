package choose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
)

const groupMove = "group-effect"

// addGroupEffect gives an offset to the rows of each setting, or of each place.
func addGroupEffect(c *chooser) (proposals []proposal) {
	const leastRepeats = 5
	m := c.current
	if !c.mayGrow() || c.has(groupMove) || len(m.Spec.Groups) > 0 {
		return nil
	}
	var groupings [][]string
	if len(m.Set.Y)-m.Set.Sites() >= leastRepeats {
		groupings = append(groupings, nil)
	}
	levels := slices.DeleteFunc(m.Partitions(), func(p model.Partition) bool { return p.Kind != model.Levels })
	for _, p := range levels {
		// On a grid, offsets at one input's levels are that input's own effect.
		if len(p.Columns) < m.Set.Dim() && (len(p.Columns) > 1 || len(levels) == 1) {
			groupings = append(groupings, p.Columns)
		}
	}
	for _, columns := range groupings {
		p := c.propose(groupMove, "an offset for each "+cmp.Or(strings.Join(columns, ", "), "setting of the inputs"))
		// Short lengths may have stood in for the offsets, so the first term starts afresh.
		const share = 0.3 // of the target's spread
		p.terms[0].start, p.selections = model.Params{"k1.sigma_f": m.Set.Unit()}, len(groupings)
		for name, v := range m.terms[0].start {
			if column := columnOf(name); columns != nil && !slices.Contains(columns, column) && column != "" {
				p.terms[0].start[name] = v
			}
		}
		p.terms = append(p.terms, term{groupMove, kernel.Same(columns...), model.Params{"k1.sigma_f": share * m.Set.Unit()}, nil})
		proposals = append(proposals, p)
	}
	return proposals
}
