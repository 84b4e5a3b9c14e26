package kernfit_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
)

// Fit a model, save it, and predict from the saved copy.
func Example() {
	kelvin := mat.NewDense(7, 1, []float64{300, 310, 320, 330, 340, 350, 360})
	yield := []float64{41, 56, 65, 68, 65, 56, 41}
	fitted, err := gp.Fit(context.Background(), kelvin, yield, gp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := fitted.Save(&file); err != nil {
		log.Fatal(err)
	}

	model, err := kernfit.Load(&file)
	if err != nil {
		log.Fatal(err)
	}
	pred, err := model.Predict(mat.NewDense(1, 1, []float64{325}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", pred.Mean[0])
	// Output: 67
}
