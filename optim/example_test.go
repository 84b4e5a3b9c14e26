package optim_test

import (
	"context"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/kernfit/kernfit/optim"
)

// Rosenbrock's minimum is at (1, 1). A bound that keeps it out is met exactly.
func ExampleMinimize() {
	f := functions.ExtendedRosenbrock{}
	r := optim.Minimize(context.Background(), optimize.Problem{Func: f.Func, Grad: f.Grad},
		optim.Options{Lower: []float64{-2, -2}, Upper: []float64{0.5, 2}}, []float64{-1.2, 1})
	fmt.Printf("%s at (%v, %.2f)\n", r.Stop, r.X[0], r.X[1])
	// Output: converged at (0.5, 0.25)
}

// Any optimize.Method will do.
func ExampleMethod() {
	short := optim.Method{Name: "lbfgs-3", New: func(*rand.Rand) optimize.Method {
		return &optimize.LBFGS{Store: 3, Linesearcher: &optimize.Bisection{}}
	}}
	f := functions.Beale{}
	r := optim.Minimize(context.Background(), optimize.Problem{Func: f.Func, Grad: f.Grad},
		optim.Options{Method: short, Tolerance: 1e-8}, []float64{1, 1})
	fmt.Printf("%s at %.2f\n", r.Stop, r.X)
	// Output: converged at [3.00 0.50]
}
