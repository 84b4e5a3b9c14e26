package cov

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/kernel"
)

// maxFeatures bounds the work of one kernel value.
const maxFeatures = 20_000

// New lays k out for the inputs.
func New(k kernel.Kernel, inputs []Input) (*Kernel, error) {
	c := &Kernel{inputs: inputs}
	var groups []string
	for _, in := range inputs {
		if in.Group {
			groups = append(groups, in.Name)
			k = kernel.Sum(k, kernel.Same(in.Name))
		}
	}
	root, err := c.build(k, true, Amplitude, false)
	if err != nil {
		return nil, err
	}
	c.root = root
	c.assignTerms(root, 0)
	c.mapped = slices.DeleteFunc(slices.Clone(c.leaves), func(n *node) bool {
		return n.axes == 0 && n.kind != kind.Periodic && n.kind != kind.Same
	})
	takenBy := make(map[string]int, len(c.Params)) // the latest leaf, from 1
	for i := range c.Params {
		p := &c.Params[i]
		if takenBy[p.Name] == p.Leaf+1 || p.Name == "noise" || p.Name == "" {
			return nil, fmt.Errorf("kernel %s cannot have a parameter named %q: the name is empty or taken", p.Kind, p.Name)
		}
		takenBy[p.Name] = p.Leaf + 1
		switch stated := len(c.leaves) - len(groups); {
		case p.Leaf == stated && len(groups) == 1:
			p.Name = "sigma_group"
		case p.Leaf >= stated:
			p.Name = "sigma_group." + groups[p.Leaf-stated]
		case stated > 1:
			p.Name = fmt.Sprintf("k%d.%s", p.Leaf+1, p.Name)
		}
	}
	return c, nil
}

// build adds k's nodes. If own is false, another factor holds k's amplitude.
// grouped says that a factor of kind Same multiplies k.
func (c *Kernel) build(k kernel.Kernel, own bool, role Role, grouped bool) (*node, error) {
	n := &node{kind: kind.Of(mirror.Inside(k).Inner()), geometry: kind.Of(k), id: c.nodes, amplitude: -1}
	c.nodes++
	parts := k.Parts()
	if len(parts) == 0 {
		n.pivoted = grouped && n.kind == kind.Linear
		return n, c.buildLeaf(n, k, own, role)
	}
	grouped = grouped || n.kind == kind.Product && slices.ContainsFunc(parts, func(p kernel.Kernel) bool { return kind.Of(p) == kind.Same })
	holder := max(0, slices.IndexFunc(parts, func(p kernel.Kernel) bool { return kind.Of(p) == kind.Sum }))
	for i, part := range parts {
		partOwn, partRole := own || i > 0, role
		if n.kind == kind.Product && i != holder {
			partOwn, partRole = false, Weight
		} else if n.kind == kind.Product {
			partOwn = own
		}
		child, err := c.build(part, partOwn, partRole, grouped)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, child)
	}
	return n, nil
}

func (c *Kernel) buildLeaf(n *node, k kernel.Kernel, own bool, role Role) error {
	columns, err := c.columnsOf(k)
	if err != nil {
		return err
	}
	if own {
		n.amplitude = c.addParam(n, Param{Name: "sigma_f", Role: role})
	}
	n.from = len(c.features)
	if err := c.addFeatures(n, k, columns); err != nil {
		return fmt.Errorf("kernel %v: %w", k, err)
	}
	if err := c.addShapes(n, k, columns); err != nil {
		return err
	}
	c.leaves = append(c.leaves, n)
	if len(c.features) > maxFeatures {
		return fmt.Errorf("the kernel covers more than %d inputs in all", maxFeatures)
	}
	return nil
}

// addParam gives a parameter to the leaf that is being built, and returns its index.
func (c *Kernel) addParam(n *node, p Param) int {
	p.Kind, p.Leaf = n.kind, len(c.leaves)
	c.Params = append(c.Params, p)
	return len(c.Params) - 1
}

func (c *Kernel) addFeatures(n *node, k kernel.Kernel, columns []int) error {
	if (n.geometry == kind.Rotated || n.geometry == kind.Sphere) && !n.kind.IsStationary() {
		return fmt.Errorf("%s takes one of se, matern12, matern32, matern52 and rq", n.geometry)
	}
	switch n.geometry {
	case kind.Rotated:
		return c.addRotated(n, columns, mirror.Inside(k).IsShared())
	case kind.Sphere:
		return c.addSphere(n, columns)
	case kind.Custom:
		c.addUnscaled(n, columns, raw)
	case kind.Levels:
		return c.addLevels(n, columns)
	case kind.Same:
		c.addUnscaled(n, columns, highBits, lowBits)
	case kind.Periodic:
		c.addLengths(n, columns, mirror.Inside(k).IsShared())
		c.addPeriods(n)
	default:
		c.addLengths(n, columns, mirror.Inside(k).IsShared())
	}
	return nil
}

func (c *Kernel) addShapes(n *node, k kernel.Kernel, columns []int) error {
	if n.pivoted {
		c.addPivots(n)
		return nil
	}
	var shapes []kernel.Param
	switch n.kind {
	case kind.RQ:
		shapes = []kernel.Param{{Name: "alpha", Low: 0.3, High: 3}}
	case kind.Custom:
		var centre, spread []float64
		for _, column := range columns {
			centre, spread = append(centre, c.inputs[column].Centre), append(spread, c.inputs[column].Spread)
		}
		var err error
		n.scalar, shapes, err = mirror.Inside(k).Bind(centre, spread)
		if err != nil {
			return err
		}
	}
	n.shapes, n.nShapes = len(c.Params), len(shapes)
	for _, p := range shapes {
		c.addParam(n, Param{Name: p.Name, Role: Shape, Low: p.Low, High: p.High, Signed: p.Signed})
	}
	return nil
}

// addUnscaled gives each column a feature of each form, and no length.
func (c *Kernel) addUnscaled(n *node, columns []int, forms ...form) {
	for _, column := range columns {
		for _, form := range forms {
			c.features = append(c.features, feature{form: form, column: column})
		}
	}
	n.to = len(c.features)
}

// addLengths gives each column a length and a feature, the categorical ones last.
func (c *Kernel) addLengths(n *node, columns []int, shared bool) {
	role, length := Length, -1
	if n.kind == kind.Periodic {
		role = Roughness
	}
	if shared {
		length = c.addParam(n, Param{Name: "length", Role: role, Columns: columns})
	}
	var labels []feature
	for _, column := range columns {
		in := c.inputs[column]
		if !shared {
			length = c.addParam(n, Param{Name: "length." + in.Name, Role: role, Columns: []int{column}})
		}
		if in.Levels > 0 {
			labels = append(labels, feature{form: label, column: column, length: length})
		} else {
			c.features = append(c.features, feature{form: scaled, column: column, length: length})
		}
	}
	c.features, n.labels = append(c.features, labels...), len(labels)
	n.to = len(c.features)
}

// addPeriods replaces each of a leaf's features with a circle.
func (c *Kernel) addPeriods(n *node) {
	var circle, tangents []feature
	for _, f := range c.features[n.from:] {
		period := c.addParam(n, Param{Name: "period." + c.inputs[f.column].Name, Role: Period, Columns: []int{f.column}})
		as := func(form form) feature { return feature{form, f.column, f.length, period} }
		circle, tangents = append(circle, as(cosine), as(sine)), append(tangents, as(cosineTangent), as(sineTangent))
	}
	c.features, n.to = slices.Concat(c.features[:n.from], circle, tangents), n.from+len(circle)
}

func (c *Kernel) columnsOf(k kernel.Kernel) ([]int, error) {
	if kind.Of(k) == kind.Auto {
		return nil, errors.New("kernel auto stands alone, and is for a fit: name one kernel here")
	}
	if kind.Of(k) == kind.Levels && len(k.Columns()) == 0 {
		return nil, errors.New("kernel levels takes one label, as in se*levels(mesh)")
	}
	numeric := kind.Of(k) == kind.Periodic || kind.Of(k) == kind.Linear
	var columns []int
	names := c.Names()
	for i, in := range c.inputs {
		hidden := in.Group || in.Hidden || in.Related != nil && kind.Of(k) != kind.Same
		if !hidden && (!numeric || in.Levels == 0) {
			columns = append(columns, i)
		}
	}
	if len(k.Columns()) > 0 {
		columns = nil
	}
	for _, name := range k.Columns() {
		switch i := slices.Index(names, name); {
		case i < 0:
			return nil, fmt.Errorf("kernel %v: no input is named %q; the inputs are %q", k, name, names)
		case c.inputs[i].Hidden:
			return nil, fmt.Errorf("kernel %v: %q holds the exposures or trials, and is no input", k, name)
		case slices.Contains(columns, i):
			return nil, fmt.Errorf("kernel %v names %q twice", k, name)
		case numeric && c.inputs[i].Levels > 0:
			return nil, fmt.Errorf("kernel %v needs numbers, and %q is categorical", k, name)
		default:
			columns = append(columns, i)
		}
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("kernel %v needs numbers, and every input is categorical", k)
	}
	return columns, nil
}

// assignTerms tells each parameter under n which amplitude scales it: its
// leaf's own, or else the first in its product, or else term.
func (c *Kernel) assignTerms(n *node, term int) {
	if n.kind != kind.Sum {
		if leaf, ok := c.firstAmplitude(n); ok {
			term = leaf
		}
	}
	for _, part := range n.parts {
		c.assignTerms(part, term)
	}
	for i := range c.Params {
		if p := &c.Params[i]; c.leaves[p.Leaf] == n {
			p.Term = term
		}
	}
}

func (c *Kernel) firstAmplitude(n *node) (leaf int, ok bool) {
	if n.amplitude >= 0 && c.Params[n.amplitude].Role == Amplitude {
		return c.Params[n.amplitude].Leaf, true
	}
	for _, part := range n.parts {
		if leaf, ok := c.firstAmplitude(part); ok {
			return leaf, true
		}
	}
	return 0, false
}
