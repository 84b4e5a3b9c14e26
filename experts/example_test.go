package experts_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/experts"
)

func ExampleFit() {
	// A reading that jumps, and turns noisy, at x = 6.
	rng := rand.New(rand.NewPCG(1, 1))
	x, y := make([]float64, 100), make([]float64, 100)
	for i := range x {
		x[i] = (float64(i) + 0.5) / 10
		if y[i] = math.Sin(x[i]) + 0.01*rng.NormFloat64(); x[i] > 6 {
			y[i] += 3 + 0.3*rng.NormFloat64()
		}
	}
	mixture, err := experts.Fit(context.Background(), mat.NewDense(len(x), 1, x), y, experts.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range mixture.Experts() {
		limit := e.Region[0]
		fmt.Printf("%.1f to %.1f: %d rows, noise %.1g\n", limit.Low, limit.High, len(e.Rows), e.Model.Params()["noise"])
	}
	// Output:
	// -Inf to 6.0: 60 rows, noise 0.01
	// 6.0 to +Inf: 40 rows, noise 0.3
}

func ExampleTresp() {
	y := []float64{1, 2, 3, 4, 5, 6, 7, 8}
	x := mat.NewDense(len(y), 1, y)
	e, err := experts.Tresp(x, y, x, 5, 1, 1e-6)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.6f\n", e.Average)
	// Output: 4.077944
}
