package restarts_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/restarts"
)

// x⁴ − 8x² + x has two wells, and the left is the deeper.
func ExampleRun() {
	wells := optimize.Problem{
		Func: func(x []float64) float64 { return x[0]*x[0]*(x[0]*x[0]-8) + x[0] },
		Grad: func(g, x []float64) { g[0] = 4*x[0]*(x[0]*x[0]-4) + 1 },
	}
	source := func(_ int, rng *rand.Rand) restarts.Job {
		return restarts.Job{Problem: wells, Starts: [][]float64{{2 * rng.NormFloat64()}}}
	}
	r, err := restarts.Run(context.Background(), source, restarts.Options{Count: 20})
	if err != nil {
		log.Fatal(err)
	}
	for _, o := range r.Optima {
		fmt.Printf("%.2f at %.2f\n", o.F, o.X[0])
	}
	// Output:
	// -18.02 at -2.03
	// -14.02 at 1.97
}
