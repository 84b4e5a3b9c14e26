package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// leastNorm returns the shortest vector that lies in all the halfspaces, whose
// weights have length 1, or nil if there is none. It is the dual active-set method
// of Goldfarb and Idnani (1983), for an identity Hessian.
func leastNorm(faces []halfspace, dim int) []float64 {
	const (
		slack     = 1e-14
		dependent = 1e-20 // the squared sine of an angle that is only rounding
	)
	z := make([]float64, dim)
	var active basis
	var multipliers []float64
	for range 10 * len(faces) { // against cycling; each face seldom enters twice
		worst, violation := -1, 0.0
		for i := range faces {
			if excess, size := faces[i].excess(z); excess > max(violation, slack*(1+size)) {
				worst, violation = i, excess
			}
		}
		if worst < 0 {
			return z
		}
		normal, gathered := faces[worst].weights, 0.0
		for {
			shares, direction := active.decompose(normal)
			step, leaving := math.Inf(1), -1
			squared := floats.Dot(direction, direction)
			if squared > dependent {
				step = violation / squared
			}
			for i, share := range shares {
				if share > slack && multipliers[i] < step*share {
					step, leaving = multipliers[i]/share, i
				}
			}
			if math.IsInf(step, 1) {
				return nil
			}
			floats.AddScaled(z, -step, direction)
			floats.AddScaled(multipliers, -step, shares)
			violation -= step * squared
			gathered += step
			if leaving < 0 {
				break
			}
			active.remove(leaving)
			multipliers = slices.Delete(multipliers, leaving, leaving+1)
		}
		active.add(normal)
		multipliers = append(multipliers, gathered)
	}
	return nil
}

// A basis is independent vectors with their QR factors.
type basis struct {
	vectors [][]float64
	q, r    [][]float64 // by columns
}

// split returns v's coordinates along q, and the rest of it.
func (b *basis) split(v []float64) (along, rest []float64) {
	along, rest = make([]float64, len(b.q)), slices.Clone(v)
	for range 2 { // once leaves too much rounding
		for i, q := range b.q {
			share := floats.Dot(q, rest)
			along[i] += share
			floats.AddScaled(rest, -share, q)
		}
	}
	return along, rest
}

// decompose writes v as a combination of the vectors, and a rest that is orthogonal to them.
func (b *basis) decompose(v []float64) (shares, rest []float64) {
	shares, rest = b.split(v)
	for i, column := range slices.Backward(b.r) {
		shares[i] /= column[i]
		floats.AddScaled(shares[:i], -shares[i], column[:i])
	}
	return shares, rest
}

func (b *basis) add(v []float64) {
	along, rest := b.split(v)
	norm := floats.Norm(rest, 2)
	floats.Scale(1/norm, rest)
	b.vectors, b.q, b.r = append(b.vectors, v), append(b.q, rest), append(b.r, append(along, norm))
}

func (b *basis) remove(i int) {
	later := slices.Clone(b.vectors[i+1:])
	b.vectors, b.q, b.r = b.vectors[:i], b.q[:i], b.r[:i]
	for _, v := range later {
		b.add(v)
	}
}
