package experts

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
)

const (
	// Auto splits a table of more than wholeRows, however alike its regions, until
	// no expert has more than expertRows.
	wholeRows  = gp.ExactFitLimit
	expertRows = 1000
	// mostPartitions is how many may be averaged at one point.
	mostPartitions = 6
)

// part is some rows that are yet to be given experts.
type part struct {
	rows       []int32 // in canonical order
	count      int     // of experts, or Auto
	pilot      *expert // of these rows, or of a region that holds them
	partitions int     // that may still be averaged
}

func (f *fitter) grow(p part) (*node, error) {
	if p.count == 1 || p.count == Auto && (len(f.Y) <= wholeRows || len(p.rows) <= expertRows) {
		return f.leaf(p)
	}
	return f.halve(p)
}

func (f *fitter) leaf(p part) (*node, error) {
	if len(p.pilot.rows) == len(p.rows) {
		return &node{leaf: p.pilot}, nil
	}
	e, err := f.fit(p.rows, p.pilot, thorough)
	return &node{leaf: e}, err
}

func (n *node) leaves(dst []*expert) []*expert {
	if n.parts == nil {
		return append(dst, n.leaf)
	}
	for _, part := range n.parts {
		dst = part.leaves(dst)
	}
	return dst
}

// halve splits a part evenly across the input that spans the most lengths,
// which parts the fewest rows that have something to say of each other.
func (f *fitter) halve(p part) (*node, error) {
	metric, err := f.metric(p.pilot)
	if err != nil {
		return nil, err
	}
	count := p.count
	if count == Auto {
		count = (len(p.rows) + expertRows - 1) / expertRows
	}
	target := len(p.rows) * (count / 2) / count
	var best line
	bestReach, values := -1.0, make([]float64, len(p.rows))
	for _, column := range f.columns {
		l := f.axis(column, p.rows, func(row int32) float64 { return f.ySign * f.Y[row] }).line(p.rows)
		if len(l.gaps) == 0 {
			continue
		}
		spread := 0.5
		if l.ranks == nil {
			for i, row := range l.rows {
				values[i] = l.position(row) - l.position(l.rows[0])
			}
			spread = stat.PopStdDev(values, nil)
		}
		before := l.gaps[l.nearest(target)]
		balance := float64(min(before, len(p.rows)-before)) / float64(max(1, target))
		if reach := spread * metric[column] * min(balance, 1); reach > bestReach*(1+1e-3) {
			best, bestReach = l, reach
		}
	}
	if bestReach < 0 {
		return f.deal(p)
	}
	return f.divide(p, best.boundary(best.gaps[best.nearest(target)]), [2]*expert{p.pilot, p.pilot})
}

// metric returns a factor for each input that measures it in the model's lengths.
func (f *fitter) metric(e *expert) ([]float64, error) {
	one, opts := f.Select(e.rows[:1]), e.Options()
	opts.Restricted, opts.NoiseVar = false, one.NoiseVar
	obj, err := describe(inputs(one), one.Y, opts)
	if err != nil {
		return nil, err
	}
	_, process, at, err := obj.Process(e.Params())
	if err != nil {
		return nil, err
	}
	return process.Kernel.Metric(at.Theta), nil
}

// deal shares out rows that all have the same inputs.
func (f *fitter) deal(p part) (*node, error) {
	if p.count == Auto {
		return f.leaf(p) // they cost no more than one row
	}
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

// divide grows the two sides of a boundary, and gates them.
func (f *fitter) divide(p part, b boundary, pilots [2]*expert) (*node, error) {
	sides, err := each(p.into(b.sides(p.rows), pilots), f.grow)
	if err != nil {
		return nil, err
	}
	return b.split(sides), nil
}
