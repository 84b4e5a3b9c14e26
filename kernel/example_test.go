package kernel_test

import (
	"fmt"

	"github.com/kernfit/kernfit/kernel"
)

// Cauchy's kernel, with no gradient of its own. examples/changepoint fits, saves and loads such a kernel.
func ExampleDefine() {
	cauchy := kernel.Define(kernel.Definition{
		Name: "cauchy",
		Params: func(_, spread []float64) []kernel.Param {
			return []kernel.Param{{Name: "length", Low: spread[0] / 10, High: spread[0]}}
		},
		Value: func(a, b, theta []float64) float64 {
			r := (a[0] - b[0]) / theta[0]
			return 1 / (1 + r*r)
		},
	})
	fmt.Println(kernel.Check(cauchy, 1))
	fmt.Println(kernel.Sum(kernel.Custom(cauchy, "depth"), kernel.Linear()))
	// Output:
	// <nil>
	// custom.cauchy(depth) + linear
}
