package tune

import (
	"errors"
	"fmt"
	"slices"
)

const (
	// maxObjectives is the most for which a front of some dozens of trials means much.
	maxObjectives = 3
	// maxOutputs bounds the number of models.
	maxOutputs = 32
)

// Output is one of the numbers that a trial gives. It is an objective, unless a
// constraint names it.
type Output struct {
	Name     string
	Maximize bool
}

// goals say what a study wants of its outputs.
type goals struct {
	outputs    []Output
	objectives []int // indices of outputs
	limits     []limit
}

// A limit requires sign·y ≤ sign·bound of an output's score y.
type limit struct {
	output      int
	sign, bound float64
}

// newGoals also returns the constraints that name no output.
func newGoals(s *space, opts Options) (g goals, linear []Constraint, err error) {
	g.outputs = slices.Clone(opts.Outputs)
	if len(g.outputs) == 0 {
		g.outputs = []Output{{}}
	}
	if len(g.outputs) > maxOutputs {
		return g, nil, fmt.Errorf("%d outputs: a study can have at most %d", len(g.outputs), maxOutputs)
	}
	for j, o := range opts.Outputs {
		switch {
		case o.Name == "":
			return g, nil, errors.New("an output needs a name")
		case g.index(o.Name) < j || s.index(o.Name) >= 0:
			return g, nil, fmt.Errorf("the name of output %q is used twice", o.Name)
		}
	}
	for j := range g.outputs {
		g.outputs[j].Maximize = g.outputs[j].Maximize || opts.Maximize
	}
	for _, c := range opts.Constraints {
		j := slices.IndexFunc(opts.Outputs, func(o Output) bool { return c.Terms[o.Name] != 0 })
		if j < 0 {
			linear = append(linear, c)
			continue
		}
		if err := g.addLimit(j, c); err != nil {
			return g, nil, err
		}
	}
	for j := range g.outputs {
		if !slices.ContainsFunc(g.limits, func(l limit) bool { return l.output == j }) {
			g.objectives = append(g.objectives, j)
		}
	}
	if n := len(g.objectives); n == 0 || n > maxObjectives {
		return g, nil, fmt.Errorf("%d outputs have no bound, and so are objectives: a study needs from 1 to %d", n, maxObjectives)
	}
	return g, linear, nil
}

func (g *goals) index(name string) int {
	return slices.IndexFunc(g.outputs, func(o Output) bool { return o.Name == name })
}

func (g *goals) addLimit(j int, c Constraint) error {
	bound, lower, err := c.onOutput()
	if err != nil {
		return err
	}
	l := limit{output: j, sign: direction(lower != g.outputs[j].Maximize), bound: g.score(j, bound)}
	for _, other := range g.limits {
		if other.output == j && other.sign != l.sign && !other.allows(l.bound) {
			return fmt.Errorf("constraint %v contradicts another bound on that output", c)
		}
	}
	g.limits = append(g.limits, l)
	return nil
}

func (l limit) allows(score float64) bool { return l.sign*score <= l.sign*l.bound }

// scoreUnit keeps every difference of two scores finite, and costs no precision.
const scoreUnit = 0.25

// score turns a value of output j into what models see, of which lower is better.
func (g *goals) score(j int, value float64) float64 {
	return direction(g.outputs[j].Maximize) * scoreUnit * value
}

// value inverts score.
func (g *goals) value(j int, score float64) float64 { return score / g.score(j, 1) }

// met reports whether the scores of a trial keep within every limit.
func (g *goals) met(scores []float64) bool {
	return !slices.ContainsFunc(g.limits, func(l limit) bool { return !l.allows(scores[l.output]) })
}

// direction is the factor that makes lower values better.
func direction(maximize bool) float64 {
	if maximize {
		return -1
	}
	return 1
}
