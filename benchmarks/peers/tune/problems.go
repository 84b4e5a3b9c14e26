package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize/functions"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/tune"
)

// A function is one output of a problem.
type function = func(x []float64) float64

// A problem has a known best. With one objective, regret is f at the recommended
// point, less minimum, in multiples of unit.
type problem struct {
	name    string
	params  []tune.Param
	trials  int
	f       function
	minimum float64
	unit    float64
	noise   float64 // the standard deviation added to what an optimiser sees of f

	constraints []function // each must be at most zero

	// With further objectives, regret is the share of the greatest hypervolume,
	// below reference, that the trials lack.
	further     []function
	reference   []float64
	hypervolume float64
}

func (p problem) objectives() int { return 1 + len(p.further) }

// outputs returns the objectives, and then the constraints, without noise.
func (p problem) outputs(x []float64) (values []float64) {
	for _, f := range slices.Concat([]function{p.f}, p.further, p.constraints) {
		values = append(values, f(x))
	}
	return values
}

// box makes a parameter of each pair of bounds.
func box(bounds ...float64) (params []tune.Param) {
	for pair := range slices.Chunk(bounds, 2) {
		params = append(params, tune.Param{Name: fmt.Sprint("x", len(params)+1), Low: pair[0], High: pair[1]})
	}
	return params
}

func cube(dim int) []tune.Param { return box(slices.Repeat([]float64{0, 1}, dim)...) }

const hartmannMinimum = -3.322368011415515

// plainProblems have one objective and no constraint.
func plainProblems() []problem {
	branin := problem{name: "branin", params: box(-5, 10, 0, 15), trials: 40, f: functions.BraninHoo{}.Func, minimum: 5 / (4 * math.Pi), unit: 1}
	hartmann := problem{name: "hartmann6", params: cube(6), trials: 100, f: hartmann6, minimum: hartmannMinimum, unit: 1}
	return []problem{
		branin, hartmann,
		branin.noisy(1, 60), hartmann.noisy(0.1, 100),
		mixed(), boosting(), reactor(),
		branin.shifted(), hartmann.shifted(),
		branin.rescaled(), hartmann.rescaled(),
	}
}

// failingProblems give NaN, or a penalty, in much of the space. Only kernfit runs them.
func failingProblems() []problem {
	plain := plainProblems()
	branin, hartmann := plain[0], plain[1]
	hartmann.trials = 60
	outsideDisc := func(x []float64) bool { return arith.Square(x[0]-2.5)+arith.Square(x[1]-7.5) > 30 } // a minimum is near its edge
	scattered := func(x []float64) bool { return math.Sin(1e6*(x[0]+x[1])) > 0.5 }
	// Its values fall steeply into the failing half, and only one of its inputs tells where that is.
	bowl := problem{name: "bowl8", params: cube(8), trials: 60, minimum: 0.18, unit: 1, f: func(x []float64) float64 {
		f := 2 * arith.Square(x[0]-0.8)
		for _, v := range x[1:] {
			f += arith.Square(v - 0.3)
		}
		return f
	}}
	return []problem{
		bowl.failing("half", func(x []float64) bool { return x[0] > 0.5 }, math.NaN()),
		branin.failing("disc", outsideDisc, math.NaN()),
		branin.failing("scattered", scattered, math.NaN()),
		branin.failing("penalty", outsideDisc, 1e9),
		hartmann.failing("wedge", func(x []float64) bool { return x[0]+x[1] > 0.9 || x[5] > 0.7 }, math.NaN()),
	}
}

func (p problem) failing(name string, fails func(x []float64) bool, value float64) problem {
	f := p.f
	p.name, p.f = p.name+"-"+name, func(x []float64) float64 {
		if fails(x) {
			return value
		}
		return f(x)
	}
	return p
}

// hartmann6 is the six-dimensional Hartmann function.
func hartmann6(x []float64) (f float64) {
	depth := [4]float64{1, 1.2, 3, 3.2}
	steepness := [4][6]float64{{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14}}
	centre := [4][6]float64{
		{0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886}, {0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991},
		{0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650}, {0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381},
	}
	for i := range depth {
		r2 := 0.0
		for k, v := range x {
			r2 += steepness[i][k] * (v - centre[i][k]) * (v - centre[i][k])
		}
		f -= depth[i] * math.Exp(-r2)
	}
	return f
}

// mixed imitates the training of a network: each solver has its own best rate
// and its own floor, and depth trades against width.
func mixed() problem {
	return problem{
		name: "mixed", trials: 60, unit: 1,
		params: []tune.Param{
			{Name: "rate", Low: 1e-5, High: 1, Log: true},
			{Name: "dropout", High: 0.8},
			{Name: "layers", Low: 1, High: 12, Int: true},
			{Name: "width", Low: 8, High: 256, Int: true},
			{Name: "solver", Levels: []string{"a", "b", "c", "d"}},
			{Name: "activation", Levels: []string{"p", "q", "r"}},
		},
		f: func(x []float64) float64 {
			solver, activation := int(x[4]), int(x[5])
			rate := math.Log10(x[0]) - []float64{-1.5, -3.2, -2.4, -4}[solver]
			return math.Log1p(arith.Square(rate)) + 2*arith.Square(x[1]-0.15-0.1*float64(activation)) +
				0.02*arith.Square(x[2]-5) + 0.3*arith.Square(math.Log(x[2]*x[3]/480)) +
				[]float64{0.3, 0, 0.15, 0.5}[solver] + []float64{0.2, 0.1, 0}[activation]
		},
	}
}

// boosting imitates boosted trees: the rate trades against their number, and each
// way of growing them has its own best depth.
func boosting() problem {
	return problem{
		name: "boosting", trials: 50, unit: 1,
		params: []tune.Param{
			{Name: "rate", Low: 1e-3, High: 1, Log: true},
			{Name: "trees", Low: 10, High: 2000, Int: true, Log: true},
			{Name: "depth", Low: 1, High: 14, Int: true},
			{Name: "sample", Low: 0.3, High: 1},
			{Name: "loss", Levels: []string{"a", "b", "c"}},
			{Name: "growth", Levels: []string{"p", "q"}},
		},
		f: func(x []float64) float64 {
			loss, growth := int(x[4]), int(x[5])
			rate := math.Log10(x[0]) - []float64{-1, -1.8, -1.4}[loss]
			return arith.Square(rate+math.Log10(x[1]/300)) + 0.3*arith.Square(rate) + 0.5*arith.Square(math.Log(x[2]/[]float64{4, 9}[growth])) +
				2*arith.Square(x[3]-0.7) + []float64{0.25, 0, 0.1}[loss] + []float64{0.15, 0}[growth]
		},
	}
}

// reactor is a yield that is lost: each catalyst works in its own window of heat,
// and the best has the narrowest.
func reactor() problem {
	return problem{
		name: "reactor", trials: 60, unit: 1,
		params: []tune.Param{
			{Name: "heat", Low: 30, High: 130},
			{Name: "minutes", Low: 1, High: 100, Log: true},
			{Name: "equivalents", Low: 1, High: 8, Int: true},
			{Name: "catalyst", Levels: []string{"a", "b", "c", "d", "e", "f"}},
			{Name: "solvent", Levels: []string{"p", "q", "r"}},
		},
		f: func(x []float64) float64 {
			catalyst, solvent := int(x[3]), int(x[4])
			heat := (x[0] - []float64{60, 95, 80, 110, 70, 88}[catalyst]) / []float64{45, 40, 35, 30, 25, 50}[catalyst]
			minutes := math.Log(x[1]/[]float64{8, 15, 30}[solvent]) + heat
			most := []float64{0.55, 0.8, 0.7, 0.85, 1, 0.6}[catalyst] * []float64{0.8, 1, 0.9}[solvent]
			return 1 - most*math.Exp(-arith.Square(heat)-arith.Square(minutes)/4-arith.Square(x[2]-3)/30)
		},
	}
}

func (p problem) noisy(sd float64, trials int) problem {
	p.name, p.noise, p.trials = p.name+"-noisy", sd, trials
	return p
}

// shifted moves each range by an eighth of its width, up and down in turn. The
// minimum stays inside.
func (p problem) shifted() problem {
	params := make([]tune.Param, len(p.params))
	for k, q := range p.params {
		by := (q.High - q.Low) / 8 * float64(1-k%2*2)
		params[k] = tune.Param{Name: q.Name, Low: q.Low + by, High: q.High + by}
	}
	p.name, p.params = p.name+"-shifted", params
	return p
}

// rescaled gives the inputs and the value other units and origins.
func (p problem) rescaled() problem {
	const unit, origin = 1e-4, 100
	scale := func(k int) float64 { return math.Pow(1000, float64(1-k%3)) }
	params, f := make([]tune.Param, len(p.params)), p.f
	for k, q := range p.params {
		params[k] = tune.Param{Name: q.Name, Low: (q.Low + 50) * scale(k), High: (q.High + 50) * scale(k)}
	}
	p.name, p.params, p.unit, p.minimum = p.name+"-rescaled", params, unit, origin+unit*p.minimum
	p.f = func(x []float64) float64 {
		plain := make([]float64, len(x))
		for k, v := range x {
			plain[k] = v/scale(k) - 50
		}
		return origin + unit*f(plain)
	}
	return p
}
