package cov

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kernfit/kernfit/internal/kind"
)

// Metric places points so that those which the kernel ties most closely are nearest.
type Metric struct {
	// Groupings are the ties that no distance can express.
	Groupings []Grouping

	axes []axis
}

// Grouping says that points belong together if they are equal in some inputs.
type Grouping struct {
	Columns []int
	Apart   bool // points of different groups have no covariance at all
}

// axis is a scaled input, a coordinate of a period's circle, of a rotation or of
// a sphere, or one bit of a category's index. Bits put any two levels about
// equally far apart, in few dimensions.
type axis struct {
	form           form
	column, index  int // the index is of the bit, or of the sphere's coordinate
	centre, factor float64
	rate           float64  // of the phase
	terms          []affine // that a rotated coordinate adds up
	latitude       int      // its column; the other is the longitude
}

// Factors measures each input in its shortest length or, without one, its spread.
func (c *Kernel) Factors(theta []float64) []float64 {
	factors := make([]float64, len(c.inputs))
	for _, n := range c.leaves {
		switch n.geometry {
		case kind.Sphere:
			lon, lat := c.features[n.to].column, c.features[n.to+1].column
			perDegree := c.radius(n, theta) * degree
			factors[lon] = max(factors[lon], perDegree*math.Cos(c.inputs[lat].Centre*degree))
			factors[lat] = max(factors[lat], perDegree)
		default:
			c.raise(factors, theta, n, n.span)
		}
	}
	return factors
}

// raise lifts the factors to those of some features of a leaf.
func (c *Kernel) raise(factors, theta []float64, n *node, features span) {
	for _, f := range c.features[features.from:features.to] {
		length := c.inputs[f.column].Spread
		if length == 0 {
			continue
		}
		if n.kind.IsStationary() {
			length = theta[f.length]
		}
		factors[f.column] = max(factors[f.column], 1/length)
	}
}

// Metric scales each input by its shortest length. A periodic input also gets its
// circle, since rows many cycles apart are what tell the period. A rotation and a
// sphere have axes of their own.
func (c *Kernel) Metric(theta []float64) Metric {
	factors := make([]float64, len(c.inputs))
	var own []axis
	var m Metric
	for _, n := range c.leaves {
		if n.isLabel() {
			m.Groupings = c.addGrouping(m.Groupings, n)
			continue
		}
		c.raise(factors, theta, n, span{n.from + n.axes, n.to})
		own = append(own, c.ownAxes(n, theta)...)
	}
	m.axes = append(c.inputAxes(factors), own...)
	reach := 0.0 // the greatest spread of an axis, which becomes 1
	for _, a := range m.axes {
		if a.form == scaled {
			a.factor *= c.inputs[a.column].Spread
		}
		reach = max(reach, a.factor)
	}
	for i := range m.axes {
		m.axes[i].factor /= reach
	}
	return m
}

func (c *Kernel) inputAxes(factors []float64) (axes []axis) {
	for k, factor := range factors {
		in := c.inputs[k]
		if factor == 0 {
			continue
		}
		if in.Levels == 0 {
			axes = append(axes, axis{form: scaled, column: k, centre: in.Centre, factor: factor})
			continue
		}
		count := bits.Len(uint(in.Levels - 1))
		for bit := range count {
			axes = append(axes, axis{form: label, column: k, index: bit, factor: factor * math.Sqrt(min(1, 2/float64(count)))})
		}
	}
	return axes
}

// ownAxes lists those of a leaf's features that no scaled input can stand for.
func (c *Kernel) ownAxes(n *node, theta []float64) (axes []axis) {
	for j, f := range c.features[n.from:n.to] {
		switch in := c.inputs[f.column]; {
		case (f.form == cosine || f.form == sine) && in.Spread > 0:
			axes = append(axes, axis{form: f.form, column: f.column, centre: in.Centre, factor: 1 / theta[f.length], rate: 2 * math.Pi / theta[f.period]})
		case f.form != derived:
		case n.geometry == kind.Sphere:
			axes = append(axes, axis{form: derived, column: f.column, latitude: c.features[n.to+1].column, index: j, factor: c.radius(n, theta)})
		default:
			if a := c.rotatedAxis(n, theta, j); a.factor > 0 {
				axes = append(axes, a)
			}
		}
	}
	return axes
}

// rotatedAxis is feature j of a rotated leaf. Its terms add up to a spread near 1.
func (c *Kernel) rotatedAxis(n *node, theta []float64, j int) axis {
	a, v := axis{form: derived}, n.rotation(theta).v
	for k := j; k < n.axes; k++ {
		f := c.features[n.to+k]
		if in := c.inputs[f.column]; in.Spread > 0 {
			factor := v[j][k] / theta[f.length]
			a.terms = append(a.terms, affine{column: f.column, centre: in.Centre, factor: factor})
			a.factor = math.Hypot(a.factor, factor*in.Spread)
		}
	}
	for k := range a.terms {
		a.terms[k].factor /= a.factor
	}
	return a
}

// addGrouping adds that of a leaf that isLabel, unless it is listed. A group of
// every input is one site, which needs no help to be found if the axes tell all sites apart.
func (c *Kernel) addGrouping(list []Grouping, n *node) []Grouping {
	columns := c.sortedColumns(n)
	needless := len(columns) == len(c.inputs) && c.placesEveryInput()
	if needless || slices.ContainsFunc(list, func(g Grouping) bool { return slices.Equal(g.Columns, columns) }) {
		return list
	}
	return append(list, Grouping{columns, c.separates(c.root, columns)})
}

func (c *Kernel) placesEveryInput() bool {
	placed := make([]bool, len(c.inputs))
	for _, f := range c.features {
		if f.form != highBits && f.form != lowBits && f.form != level {
			placed[f.column] = true
		}
	}
	return !slices.Contains(placed, false)
}

func (c *Kernel) sortedColumns(n *node) []int {
	columns := c.columns(n)
	slices.Sort(columns)
	return slices.Compact(columns)
}

// separates reports whether a node is zero for points that differ in any of the columns.
func (c *Kernel) separates(n *node, columns []int) bool {
	switch n.kind {
	case kind.Sum:
		return !slices.ContainsFunc(n.parts, func(part *node) bool { return !c.separates(part, columns) })
	case kind.Product:
		return slices.ContainsFunc(n.parts, func(part *node) bool { return c.separates(part, columns) })
	case kind.Same:
		own := c.sortedColumns(n)
		return !slices.ContainsFunc(columns, func(column int) bool { return !slices.Contains(own, column) })
	}
	return false
}

// Dim is the number of coordinates of a place.
func (m Metric) Dim() int { return len(m.axes) }

// Place sets the coordinates of x. They are rounded to a fine grid, so that
// equal distances stay equal, and pick the same neighbours, in any units.
func (m Metric) Place(dst, x []float64) {
	const absorber = 0x1.8p22 // of what is below 2⁻³⁰
	for i := range m.axes {
		a := &m.axes[i]
		v := bound(a.coordinate(x) * a.factor)
		dst[i] = float64(v+absorber) - absorber
	}
}

func (a *axis) coordinate(x []float64) float64 {
	v := x[a.column] - a.centre
	switch {
	case a.form == scaled:
		return v
	case a.form == label:
		return float64(int(v) >> a.index & 1)
	case a.form == cosine:
		return math.Cos(a.rate * v)
	case a.form == sine:
		return math.Sin(a.rate * v)
	case a.terms == nil:
		return onSphere(v, x[a.latitude])[a.index]
	}
	sum := 0.0
	for _, t := range a.terms {
		sum += bound((x[t.column] - t.centre) * t.factor)
	}
	return sum
}
