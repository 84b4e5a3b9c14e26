package main

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/arith"
)

// constrainedProblems have outputs besides the objective that must not exceed zero.
func constrainedProblems() []problem {
	return []problem{gramacy(), gardner(), hartmannInBall(), g24(), spring(), vessel()}
}

// gramacy is the toy problem of Gramacy and others (2016).
func gramacy() problem {
	return problem{
		name: "gramacy", params: cube(2), trials: 30, minimum: 0.5997880520, unit: 1,
		f: floats.Sum,
		constraints: []function{
			func(x []float64) float64 { return 1.5 - x[0] - 2*x[1] - math.Sin(2*math.Pi*(x[0]*x[0]-2*x[1]))/2 },
			func(x []float64) float64 { return floats.Dot(x, x) - 1.5 },
		},
	}
}

// gardner is feasible on two small islands (Gardner and others, 2014).
func gardner() problem {
	return problem{
		name: "gardner", params: box(0, 6, 0, 6), trials: 40, minimum: math.Asin(0.95) - 1, unit: 1,
		f:           func(x []float64) float64 { return math.Sin(x[0]) + x[1] },
		constraints: []function{func(x []float64) float64 { return math.Sin(x[0])*math.Sin(x[1]) + 0.95 }},
	}
}

func hartmannInBall() problem {
	return problem{
		name: "hartmann6-ball", params: cube(6), trials: 60, minimum: hartmannMinimum, unit: 1,
		f:           hartmann6,
		constraints: []function{func(x []float64) float64 { return floats.Norm(x, 2) - 1 }},
	}
}

// g24 has its optimum where two quartic constraints cross.
func g24() problem {
	return problem{
		name: "g24", params: box(0, 3, 0, 4), trials: 30, minimum: -5.50801327159536, unit: 1,
		f: func(x []float64) float64 { return -x[0] - x[1] },
		constraints: []function{
			func(x []float64) float64 { return x[1] - 2*arith.Square(x[0]*(x[0]-2)) - 2 },
			func(x []float64) float64 { return x[1] - 4*arith.Square((x[0]-1)*(x[0]-3)) },
		},
	}
}

// spring is the weight of a coil spring, from its wire, its diameter and its turns.
func spring() problem {
	const least = 0.012665232788
	return problem{
		name: "spring", params: box(0.05, 0.2, 0.25, 1.3, 2, 15), trials: 50, minimum: least, unit: least,
		f: func(x []float64) float64 { return (x[2] + 2) * x[1] * x[0] * x[0] },
		constraints: []function{
			func(x []float64) float64 { return 1 - arith.Square(x[1])*x[1]*x[2]/(71785*math.Pow(x[0], 4)) },
			func(x []float64) float64 {
				return x[1]*(4*x[1]-x[0])/(12566*arith.Square(x[0])*x[0]*(x[1]-x[0])) + 1/(5108*x[0]*x[0]) - 1
			},
			func(x []float64) float64 { return 1 - 140.45*x[0]/(x[1]*x[1]*x[2]) },
		},
	}
}

// vessel is the cost of a pressure vessel, from two thicknesses, its radius and its length.
func vessel() problem {
	const least = 5885.3327736
	return problem{
		name: "vessel", params: box(0.0625, 6.1875, 0.0625, 6.1875, 10, 200, 10, 200), trials: 50, minimum: least, unit: least,
		f: func(x []float64) float64 {
			return 0.6224*x[0]*x[2]*x[3] + 1.7781*x[1]*x[2]*x[2] + 3.1661*x[0]*x[0]*x[3] + 19.84*x[0]*x[0]*x[2]
		},
		constraints: []function{
			func(x []float64) float64 { return 0.0193*x[2] - x[0] },
			func(x []float64) float64 { return 0.00954*x[2] - x[1] },
			func(x []float64) float64 { return 1296000 - math.Pi*x[2]*x[2]*(x[3]+4*x[2]/3) },
		},
	}
}
