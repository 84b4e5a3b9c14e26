package main

import (
	"fmt"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
)

// docs/guides/serve.md quotes this example.
func Example_serve() {
	model, err := gp.Fit(ctx, x, y, gp.Options{PlugIn: true, Restarts: 1, Workers: 1})
	check(err)
	point, measured := mat.NewDense(1, 2, []float64{2.5, 7}), []float64{-0.3}

	var current atomic.Pointer[gp.Model]
	current.Store(model)

	// In each handler, with a Prediction of its own:
	var p gp.Prediction
	check(current.Load().PredictTo(&p, point, nil))

	// In the one goroutine that takes new rows:
	grown, err := current.Load().Add(point, measured, nil)
	check(err)
	current.Store(grown)

	before := p.SD[0]
	check(current.Load().PredictTo(&p, point, nil))
	fmt.Printf("%.1f %t\n", p.Mean[0], p.SD[0] < before/2)
	// Output: -0.3 true
}
