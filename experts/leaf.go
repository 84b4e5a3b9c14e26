package experts

import (
	"cmp"
	"slices"
)

const (
	// An expert of more than largeRows looks for short lengths on a block of blockRows.
	largeRows, blockRows = 300, 200
	// lessNoise is the ratio of noises past which a block's fit has seen what its pilot has not.
	lessNoise = 1.5
)

// leaf fits the one expert of a part.
func (f *fitter) leaf(p part) (*node, error) {
	given := f.opts.GP.Restarts > 0 || len(f.opts.GP.Start) > 0
	cheap := f.sites(p.rows) <= largeRows || f.free == 0 || p.pilot.isFinal(p.rows) || f.ctx.Err() != nil
	if given || cheap || len(p.rows) == len(f.Y) {
		e, err := f.fit(p.rows, p.pilot, thorough)
		return &node{leaf: e}, err
	}
	e, err := f.fitLarge(p)
	return &node{leaf: e}, err
}

// fitLarge runs the many starts on few rows, and only polishes on all. It starts
// from the pilot, which sees the long lengths, or from a block's fit, which sees the short.
func (f *fitter) fitLarge(p part) (*expert, error) {
	block, err := f.fitBlock(p)
	if err != nil {
		return nil, err
	}
	starts, err := each([]*expert{p.pilot, block}, func(from *expert) (*expert, error) { return f.fit(p.rows, from, inherit) })
	if err != nil {
		return nil, err
	}
	// A block that takes for signal what the pilot takes for noise may win only once polished.
	if starts[1].NLL < starts[0].NLL {
		starts = starts[1:]
	} else if lessNoise*block.Params["noise"] >= p.pilot.Params["noise"] {
		starts = starts[:1]
	}
	polished, err := each(starts, func(from *expert) (*expert, error) { return f.fit(p.rows, from, polish) })
	if err != nil {
		return nil, err
	}
	return slices.MinFunc(polished, func(a, b *expert) int { return cmp.Compare(a.NLL, b.NLL) }), nil
}

// fitBlock fits all the rows of a small block near the middle of a part.
func (f *fitter) fitBlock(p part) (*expert, error) {
	block := p.rows
	for side := 1; f.sites(block) > blockRows; side = 0 {
		b, ok := f.evenCut(block, len(block)/2, p.pilot)
		if !ok {
			break
		}
		block = b.sides(block)[side]
	}
	return f.fit(block, p.pilot, thorough)
}
