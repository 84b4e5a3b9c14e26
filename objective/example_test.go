package objective_test

import (
	"fmt"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/objective"
)

func Example() {
	x := mat.NewDense(8, 1, []float64{0, 1, 2, 3, 4, 5, 6, 7})
	y := []float64{0.1, 0.8, 1.0, 0.1, -0.8, -0.9, -0.3, 0.7}
	obj, err := objective.New(x, y, objective.Options{Fix: objective.Params{"noise": 0.05}})
	if err != nil {
		panic(err)
	}
	result, err := optimize.Minimize(obj.Problem(), obj.Start(), obj.Settings(), &optimize.BFGS{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v: length %.1f\n", obj.Names(), obj.Params(result.X)["length.x1"])
	// Output: [sigma_f length.x1]: length 1.6
}
