package experts

import (
	"math"

	"github.com/kernfit/kernfit/internal/sample"
)

const (
	// pilotRows is the most rows on which a boundary is searched for.
	pilotRows = 500
	// A part with less than one in finest of the rows is not searched for regimes.
	finest = 16
	// mostPartitions is how many may be averaged at one point.
	mostPartitions = 4
)

// part is some rows that are yet to be given experts.
type part struct {
	rows       []int32 // in canonical order
	count      int     // of experts, or Auto
	pilot      *expert // of these rows, or of a region that holds them
	uniform    bool    // whether that region was found to be one regime
	partitions int     // that may still be averaged
}

// grow splits a part where its regime changes, or else evenly, until it has its count of experts.
func (f *fitter) grow(p part) (*node, error) {
	if p.count != 1 && !p.uniform && len(p.rows) >= max(2*f.leastRows(), len(f.Y)/finest) && f.ctx.Err() == nil {
		n, err := f.separate(&p)
		if n != nil || err != nil && f.ctx.Err() == nil {
			return n, err
		}
		p.uniform = true
	}
	if p.count == Auto || p.count == 1 {
		e, err := f.fit(p.rows, p.pilot, thorough)
		return &node{leaf: e}, err
	}
	b, ok := f.evenCut(p.rows, len(p.rows)*(p.count/2)/p.count, p.pilot)
	if !ok {
		return f.alternate(p)
	}
	return f.splitAt(p, b, [2]*expert{p.pilot, p.pilot})
}

// separate gives a part its own pilot, and splits it if that shows two regimes.
func (f *fitter) separate(p *part) (*node, error) {
	pilot, err := f.fit(sample.Thin(p.rows, pilotRows), p.pilot, thorough)
	if err != nil {
		return nil, err
	}
	p.pilot = pilot
	trials, err := f.regimes(pilot)
	if len(trials) == 0 {
		return nil, err
	}
	// Only a small table leaves a boundary in doubt.
	trials = trials[:min(len(trials), p.partitions)]
	if p.count != Auto || len(f.Y) > pilotRows {
		trials = trials[:1]
	}
	apart := *p
	apart.partitions /= len(trials)
	splits, err := each(trials, func(t trial) (*node, error) {
		b, err := f.locate(t, p.rows)
		if err != nil {
			return nil, err
		}
		return f.splitAt(apart, b, t.sides)
	})
	if err != nil {
		return nil, err
	}
	if len(splits) == 1 {
		return splits[0], nil
	}
	return &node{parts: splits}, nil
}

// alternate shares out rows that all have the same inputs.
func (f *fitter) alternate(p part) (*node, error) {
	var sides [2][]int32
	for i, row := range p.rows {
		sides[i%2] = append(sides[i%2], row)
	}
	parts, err := each(p.into(sides, [2]*expert{p.pilot, p.pilot}), f.grow)
	return &node{cut: &cut{column: even}, parts: parts}, err
}

// into returns the two parts that p becomes. A given number of experts is shared
// in proportion to the rows.
func (p part) into(sides [2][]int32, pilots [2]*expert) []part {
	first, second := p, p
	first.rows, first.pilot, second.rows, second.pilot = sides[0], pilots[0], sides[1], pilots[1]
	if p.count != Auto {
		fair := int(math.Round(float64(p.count) * float64(len(first.rows)) / float64(len(p.rows))))
		first.count = min(max(fair, 1, p.count-len(second.rows)), p.count-1, len(first.rows))
		second.count = p.count - first.count
	}
	return []part{first, second}
}

// splitAt grows the two sides of a boundary, and gates them.
func (f *fitter) splitAt(p part, b boundary, pilots [2]*expert) (*node, error) {
	sides, err := each(p.into(b.sides(p.rows), pilots), f.grow)
	if err != nil {
		return nil, err
	}
	n := b.split(sides)
	if err := f.soften(n, p.rows, pilots[0] != pilots[1]); err != nil && f.ctx.Err() == nil {
		return nil, err
	}
	return n, nil
}
