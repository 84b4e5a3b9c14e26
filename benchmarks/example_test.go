package benchmarks_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/optimize/functions"

	"github.com/kernfit/kernfit/benchmarks"
	"github.com/kernfit/kernfit/optim"
)

// A problem and a method of your own, beside a built-in method.
func ExampleCompare() {
	f := functions.ExtendedPowellSingular{}
	problem := benchmarks.Function("powell", optimize.Problem{Func: f.Func, Grad: f.Grad}, []float64{3, -1, 0, 1}, 1)
	mine := optim.Method{Name: "lbfgs-5", New: func(*rand.Rand) optimize.Method {
		return &optimize.LBFGS{Store: 5, Linesearcher: &optimize.Bisection{}}
	}}
	newton, err := optim.MethodNamed("newton")
	if err != nil {
		log.Fatal(err)
	}
	result, err := benchmarks.Compare(context.Background(), []benchmarks.Problem{problem},
		benchmarks.Options{Methods: []optim.Method{mine, newton}, Starts: 10})
	if err != nil {
		log.Fatal(err)
	}
	for _, o := range result.Problems[0].Methods {
		if o.Skipped != nil {
			fmt.Printf("%s cannot run: %v\n", o.Method, o.Skipped)
			continue
		}
		fmt.Printf("%s hits %d of %d, a rate from %.2f to %.2f\n", o.Method, o.Hits, o.Searches, o.HitRate.Low, o.HitRate.High)
	}
	// Output:
	// lbfgs-5 hits 10 of 10, a rate from 0.72 to 1.00
	// newton cannot run: it needs a Hessian
}
