package cov

import "github.com/kernfit/kernfit/internal/simd"

// A linear leaf's lines all cross at one point, which is the inputs' centre. Beside a
// factor of kind Same, they are the slopes of groups, and that point is a fitted pivot.
// With an offset for each group, it lets slope and offset have any covariance, so that
// groups may start alike and drift apart.

// pivotReach, in spreads from the centre, bounds the starts.
const pivotReach = 2

func (c *Kernel) addPivots(n *node) {
	n.shapes, n.nShapes = len(c.Params), n.to-n.from
	for _, column := range c.columns(n) {
		in := c.inputs[column]
		reach := pivotReach * in.Spread
		c.addParam(n, Param{Name: "pivot." + in.Name, Role: Shape, Columns: []int{column},
			Low: in.Centre - reach, High: in.Centre + reach, Signed: true, Optional: true})
	}
}

// pivotOf returns the place among the parameters of a feature's pivot.
func (n *node) pivotOf(feature int) int { return n.shapes + feature - n.from }

func (w *Worker) setPivots(n *node) {
	for f := n.from; f < n.to; f++ {
		w.maps[f].centre = w.theta[n.pivotOf(f)]
	}
}

func (w *Worker) evaluateLinear(n *node, k, a, b []float64) {
	product := w.spare(0, simd.Area)
	clear(product)
	simd.MulSub((*simd.Tile)(product), a, b)
	mul(k, product, ones, -w.variance(n))
}

// contractLinear uses ∂k/∂log ℓ = −2·σ²·u·u', and ∂k/∂pivot = −σ²·(u + u')/ℓ.
func (w *Worker) contractLinear(n *node, weights, a, b []float64) {
	var totals simd.Row
	if n.pivoted {
		totals = *w.weighted(weights, ones)
	}
	for f := n.from; f < n.to; f++ {
		sums, across, lengths := w.weighted(weights, a[f*width:]), b[f*width:][:width], w.sum(f)
		for c, sum := range sums {
			lengths[c] += 2 * w.variance(n) * sum * across[c]
		}
		if !n.pivoted {
			continue
		}
		pivots, scale := w.paramSum(n.pivotOf(f)), w.variance(n)*w.maps[f].factor*w.step(n.pivotOf(f))
		for c, sum := range sums {
			pivots[c] += scale * (sum + totals[c]*across[c])
		}
	}
}

// weighted returns −Σᵣ v[r]·weights[r,c].
func (w *Worker) weighted(weights, v []float64) *simd.Row {
	sum := (*simd.Row)(w.spare(1, width))
	clear(sum[:])
	simd.VecMulSub(sum, v, 1, weights)
	return sum
}
