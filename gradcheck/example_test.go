package gradcheck_test

import (
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/gradcheck"
)

func ExampleCheck() {
	problem := optimize.Problem{
		Func: func(x []float64) float64 { return x[0] * math.Sin(2*x[1]) },
		Grad: func(grad, x []float64) {
			grad[0] = math.Sin(2 * x[1])
			grad[1] = x[0] * math.Cos(2*x[1]) // forgets the inner derivative
		},
	}
	report, err := gradcheck.Check(problem, []float64{3, 0.5}, gradcheck.Options{Names: []string{"height", "angle"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range report.Parameters {
		fmt.Printf("%s: analytic %.4f, numeric %.4f, %v\n", p.Name, p.Analytic, p.Numeric, p.Verdict)
	}
	fmt.Println(report.Parameters[1].Reason)
	// Output:
	// height: analytic 0.8415, numeric 0.8415, pass
	// angle: analytic 1.6209, numeric 3.2418, fail
	// the analytic derivative is 0.5 times the numeric one
}
