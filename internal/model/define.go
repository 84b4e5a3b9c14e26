package model

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/kind"
)

const (
	// TermRatio is how much weaker, and shorter, each term of a sum starts than the last.
	TermRatio = 3
	// startingNoise is in spreads of the target.
	startingNoise = 0.3
)

// defineParams fills in the Table.
func (c *Compiled) defineParams(noiseParams []cov.Param) error {
	for _, p := range slices.Concat(c.Kernel.Params, c.observation.Params(), noiseParams) {
		own := Param{Param: p, Unit: c.unitOf(p), Start: math.NaN(), Bound: allValues(p)}
		if p.PriorSD > 0 {
			own.Prior = Prior{c.defaultStart(&own, 0), p.PriorSD}
		}
		c.Table = append(c.Table, own)
	}
	c.noise = slices.IndexFunc(c.Table, func(p Param) bool { return p.Role == cov.Noise })
	if c.Set.NoiseVar != nil && !c.Spec.LearnNoise {
		c.Noise().Fixed, c.Noise().Start = true, 0
	}
	if err := c.constrain(); err != nil {
		return err
	}
	c.fixIdleNoiseScales()
	c.setDiagonals()
	redundant, terms := c.redundant(), c.Terms()
	for i := range c.Table {
		switch p := &c.Table[i]; {
		case p.Fixed && p.Start != p.Clamp(p.Start):
			return fmt.Errorf("%s is fixed at %v, outside its bounds %v to %v", p.Name, p.Start, p.Bound.Low, p.Bound.High)
		case p.Fixed:
		case p.Unit == 0 && p.Role == cov.Period:
			p.Fixed, p.Start = true, p.Clamp(1)
		case p.Unit == 0 && p.Signed:
			p.Fixed, p.Start = true, p.Clamp(c.defaultStart(p, 0))
		case p.Unit == 0:
			p.Fixed, p.Start = true, p.Clamp(Unused)
		default:
			// None is given, or a zero noise, or the length of an unused input.
			if math.IsNaN(p.Start) || !p.Signed && (p.Start == 0 || p.Start >= Unused) {
				p.Start = c.defaultStart(p, max(0, slices.Index(terms, p.Term)))
			}
			p.Start = p.Clamp(p.Start)
			p.Fixed = p.Bound.Low == p.Bound.High || slices.Contains(redundant, i)
		}
	}
	c.Free = c.Table.Where(func(p *Param) bool { return !p.Fixed })
	return nil
}

// constrain applies the Spec's starts, fixed values, bounds and priors.
func (c *Compiled) constrain() error {
	t, spec := c.Table, c.Spec
	fix := Params{}
	maps.Copy(fix, c.Inference.Pooled)
	maps.Copy(fix, spec.Fix)
	if err := assign(t, spec.Start, func(i int, v float64) error {
		if !t[i].Fixed {
			t[i].Start = v
		}
		return t[i].check(v)
	}); err != nil {
		return err
	}
	if err := assign(t, fix, func(i int, v float64) error {
		t[i].Start, t[i].Fixed = v, true
		return t[i].check(v)
	}); err != nil {
		return err
	}
	if err := assign(t, spec.Bounds, func(i int, b Bound) error {
		t[i].Bound, t[i].Bounded = b, true
		return t[i].checkBound(b)
	}); err != nil {
		return err
	}
	return assign(t, spec.Priors, func(i int, prior Prior) error {
		t[i].Prior = prior
		return t[i].checkPrior(prior)
	})
}

// fixIdleNoiseScales holds the levels' multiples of a noise that is zero.
func (c *Compiled) fixIdleNoiseScales() {
	if noise := c.Noise(); !noise.Fixed || noise.Start > 0 {
		return
	}
	for level := 1; level <= c.noiseScales; level++ {
		if p := &c.Table[c.noise+level]; !p.Fixed {
			p.Fixed, p.Start = true, p.Clamp(p.Unit)
		}
	}
}

// unitOf is zero for a parameter of inputs that never vary.
func (c *Compiled) unitOf(p cov.Param) float64 {
	if p.Spherical {
		return p.SphereSpread(c.Set.Sites(), c.Set.Site)
	}
	var spread, varying float64
	for _, column := range p.Columns {
		if s := c.Set.Scales.Inputs[column].Spread; s > 0 {
			spread, varying = math.Hypot(spread, s), varying+1
		}
	}
	switch p.Role {
	case cov.Amplitude, cov.Noise:
		return c.Set.Unit()
	case cov.Length, cov.Period:
		return spread / math.Sqrt(max(1, varying))
	case cov.Roughness:
		return min(1, varying)
	case cov.Shape:
		if int(varying) < len(p.Columns) {
			return 0
		}
		if p.Signed {
			return p.High - p.Low
		}
		return math.Sqrt(p.Low * p.High)
	}
	return 1
}

// defaultStart is a moderate value, for a parameter of the term of that rank in a sum.
func (c *Compiled) defaultStart(p *Param, rank int) float64 {
	if p.Signed {
		return (p.Low + p.High) / 2
	}
	fall := math.Pow(TermRatio, float64(rank))
	switch p.Role {
	case cov.Noise:
		return p.Unit * startingNoise
	case cov.Amplitude:
		return p.Unit / fall
	case cov.Length:
		if c.Set.Related != nil { // what sets levels apart is smoother than what they share
			return p.Unit * p.Diagonal * fall
		}
		return p.Unit * (p.Diagonal / fall)
	case cov.Period:
		if periods := c.Set.Periods(p.Columns[0]); len(periods) > 0 {
			return periods[0]
		}
	}
	return p.Unit
}

// Terms lists the kernel's leaves that hold an amplitude.
func (c *Compiled) Terms() (leaves []int) {
	for _, p := range c.Kernel.Params {
		if p.Role == cov.Amplitude {
			leaves = append(leaves, p.Leaf)
		}
	}
	return leaves
}

func (c *Compiled) setDiagonals() {
	type group struct {
		leaf int
		role cov.Role
	}
	inputs := map[group]float64{}
	for _, p := range c.Table {
		if p.Unit > 0 && !(p.Fixed && p.Start >= Unused) {
			inputs[group{p.Leaf, p.Role}] += float64(len(p.Columns))
		}
	}
	for i, p := range c.Table {
		c.Table[i].Diagonal = math.Sqrt(inputs[group{p.Leaf, p.Role}])
	}
}

// redundant lists a length of each linear kernel whose lengths and amplitude
// could all grow together to no effect. It takes that of the input most
// correlated with the target, since that one will not need switching off.
func (c *Compiled) redundant() []int {
	chosen, tied := map[int]int{}, map[int]bool{}
	strength := func(i int) float64 { return math.Abs(c.Set.Correlation(c.Table[i].Columns[0])) }
	for i := range c.Table {
		p := &c.Table[i]
		if p.Kind != kind.Linear || p.Role != cov.Length || p.Unit == 0 {
			continue
		}
		if best, ok := chosen[p.Leaf]; !ok || strength(i) > strength(best) {
			chosen[p.Leaf] = i
		}
		tied[p.Leaf] = tied[p.Leaf] || p.Constrained() || slices.ContainsFunc(c.Table, func(q Param) bool {
			return (q.Role == cov.Amplitude && q.Leaf == p.Term || q.Role == cov.Weight) && q.Constrained()
		})
	}
	maps.DeleteFunc(chosen, func(leaf, _ int) bool { return tied[leaf] })
	return slices.Collect(maps.Values(chosen))
}
