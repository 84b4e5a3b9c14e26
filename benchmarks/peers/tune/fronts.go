package main

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/kernfit/kernfit/internal/arith"
)

// frontProblems have two or three objectives.
func frontProblems() []problem {
	return []problem{
		braninCurrin(),
		zdt("zdt1", func(f, g float64) float64 { return 1 - math.Sqrt(f/g) }),
		zdt("zdt3", func(f, g float64) float64 { return 1 - math.Sqrt(f/g) - f/g*math.Sin(10*math.Pi*f) }),
		dtlz2("dtlz2", 2, math.Pi/4), dtlz2("dtlz2-three", 3, math.Pi/6),
		fonseca(), truss(), poloni(), spheres(),
		zdt("zdt2", func(f, g float64) float64 { return 1 - arith.Square(f/g) }),
	}
}

// hypervolume measures what the points dominate below the reference, in slices
// along the last objective. It shares no code with package tune.
func hypervolume(points [][]float64, reference []float64) (volume float64) {
	last := len(reference) - 1
	points = slices.SortedFunc(slices.Values(points), func(a, b []float64) int { return cmp.Compare(a[last], b[last]) })
	section := 0.0
	for i, p := range points {
		top := reference[last]
		if i+1 < len(points) {
			top = min(top, points[i+1][last])
		}
		if last == 1 {
			section = max(section, reference[0]-p[0])
		} else {
			section = hypervolume(points[:i+1], reference[:last])
		}
		volume += section * max(top-p[last], 0)
	}
	return volume
}

// along sets the greatest hypervolume, from a curve that holds the whole Pareto set.
func (p problem) along(curve func(t float64) []float64) problem {
	var points [][]float64
	for _, t := range floats.Span(make([]float64, 20_000), 0, 1) {
		points = append(points, p.outputs(curve(t)))
	}
	p.hypervolume = hypervolume(points, p.reference)
	return p
}

// braninCurrin has the reference point and the hypervolume that BoTorch gives it.
func braninCurrin() problem {
	currin := func(x []float64) float64 {
		a := x[0]
		return (1 - math.Exp(-1/(2*x[1]))) * (((2300*a+1900)*a+2092)*a + 60) / (((100*a+500)*a+4)*a + 20)
	}
	return problem{
		name: "branin-currin", params: cube(2), trials: 40, reference: []float64{18, 6}, hypervolume: 59.36011874867746,
		f:       func(x []float64) float64 { return functions.BraninHoo{}.Func([]float64{15*x[0] - 5, 15 * x[1]}) },
		further: []function{currin},
	}
}

// zdt is a problem of Zitzler, Deb and Thiele, whose front has the given shape.
func zdt(name string, shape func(f, g float64) float64) problem {
	return problem{
		name: name, params: cube(4), trials: 40, reference: []float64{1.1, 1.1},
		f: func(x []float64) float64 { return x[0] },
		further: []function{func(x []float64) float64 {
			g := 1 + 3*floats.Sum(x[1:])
			return g * shape(x[0], g)
		}},
	}.along(func(t float64) []float64 { return []float64{t, 0, 0, 0} })
}

// dtlz2 has a front on the unit sphere, which encloses that volume.
func dtlz2(name string, objectives int, enclosed float64) problem {
	var all []function
	for j := range objectives {
		all = append(all, func(x []float64) float64 {
			v := 1.0
			for _, far := range x[objectives-1:] {
				v += arith.Square(far - 0.5)
			}
			for _, angle := range x[:objectives-1-j] {
				v *= math.Cos(angle * math.Pi / 2)
			}
			if j > 0 {
				v *= math.Sin(x[objectives-1-j] * math.Pi / 2)
			}
			return v
		})
	}
	return problem{
		name: name, params: cube(5), trials: 40, f: all[0], further: all[1:],
		reference: slices.Repeat([]float64{1.1}, objectives), hypervolume: math.Pow(1.1, float64(objectives)) - enclosed,
	}
}

// fonseca is the problem of Fonseca and Fleming, which is flat over most of its box.
func fonseca() problem {
	centre := 1 / math.Sqrt(3)
	well := func(at float64) function {
		return func(x []float64) float64 {
			return 1 - math.Exp(-arith.Square(floats.Distance(x, []float64{at, at, at}, 2)))
		}
	}
	return problem{
		name: "fonseca", params: box(-2, 2, -2, 2, -2, 2), trials: 40, reference: []float64{1.1, 1.1},
		f: well(centre), further: []function{well(-centre)},
	}.along(func(t float64) []float64 { return slices.Repeat([]float64{(2*t - 1) * centre}, 3) })
}

// truss trades the volume of four bars against the displacement of their joint.
func truss() problem {
	const root = math.Sqrt2
	return problem{
		name: "truss", params: box(1, 3, root, 3, root, 3, 1, 3), trials: 40, reference: []float64{3050, 0.0437},
		f:       func(x []float64) float64 { return 200 * (2*x[0] + root*x[1] + math.Sqrt(x[2]) + x[3]) },
		further: []function{func(x []float64) float64 { return 0.02 * (1/x[0] + root/x[1] - root/x[2] + 1/x[3]) }},
	}.along(func(t float64) []float64 {
		size := 3 * t
		return []float64{max(size, 1), min(max(root*size, root), 3), root, min(max(root*size, 1), 3)}
	})
}

// poloni has a front in two pieces.
func poloni() problem {
	first := func(a, b float64) float64 { return math.Sin(a)/2 - 2*math.Cos(a) + math.Sin(b) - 1.5*math.Cos(b) }
	second := func(a, b float64) float64 { return 1.5*math.Sin(a) - math.Cos(a) + 2*math.Sin(b) - math.Cos(b)/2 }
	p := problem{
		name: "poloni", params: box(-math.Pi, math.Pi, -math.Pi, math.Pi), trials: 40, reference: []float64{18.4, 27.5},
		f: func(x []float64) float64 {
			return 1 + arith.Square(first(1, 2)-first(x[0], x[1])) + arith.Square(second(1, 2)-second(x[0], x[1]))
		},
		further: []function{func(x []float64) float64 { return arith.Square(x[0]+3) + arith.Square(x[1]+1) }},
	}
	var points [][]float64
	grid := floats.Span(make([]float64, 600), -math.Pi, math.Pi)
	for _, a := range grid {
		for _, b := range grid {
			points = append(points, p.outputs([]float64{a, b}))
		}
	}
	p.hypervolume = hypervolume(points, p.reference)
	return p
}

// spheres are the squared distances to two points, which are 1 apart.
func spheres() problem {
	from, to := []float64{0.2, 0.7, 0.3, 0.9}, []float64{0.7, 0.2, 0.8, 0.4}
	return problem{
		name: "spheres", params: cube(4), trials: 40, reference: []float64{1.1, 1.1}, hypervolume: 1.1*1.1 - 1.0/6,
		f:       func(x []float64) float64 { return arith.Square(floats.Distance(x, from, 2)) },
		further: []function{func(x []float64) float64 { return arith.Square(floats.Distance(x, to, 2)) }},
	}
}
