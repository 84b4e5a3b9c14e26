package likelihood_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/likelihood"
)

// A gamma family suits a positive target whose spread is in proportion to its mean.
func Example_gamma() {
	at := func(mean float64, theta []float64) distuv.Gamma {
		return distuv.Gamma{Alpha: theta[0], Beta: theta[0] / mean}
	}
	gamma := &likelihood.Definition{
		Name: "gamma", Link: likelihood.Log, Low: 0, High: math.Inf(1),
		Params:     []kernel.Param{{Name: "shape", Low: 1, High: 30}},
		LogDensity: func(y, mean float64, theta []float64) float64 { return at(mean, theta).LogProb(y) },
		CDF:        func(y, mean float64, theta []float64) float64 { return at(mean, theta).CDF(y) },
		SD:         func(mean float64, theta []float64) float64 { return at(mean, theta).StdDev() },
	}

	// The mean rises from 2 to 2e², and the shape is 8.
	const rows = 200
	x, y, rng := mat.NewDense(rows, 1, nil), make([]float64, rows), rand.New(rand.NewPCG(1, 2))
	for i := range y {
		x.Set(i, 0, float64(i)/rows)
		y[i] = distuv.Gamma{Alpha: 8, Beta: 8 / (2 * math.Exp(2*x.At(i, 0))), Src: rng}.Rand()
	}
	model, err := gp.Fit(context.Background(), x, y, gp.Options{Likelihood: gamma, PlugIn: true})
	if err != nil {
		log.Fatal(err)
	}

	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		log.Fatal(err)
	}
	loaded, err := gp.Load(&file, gp.NamedLikelihood(gamma))
	if err != nil {
		log.Fatal(err)
	}
	p, err := loaded.Predict(mat.NewDense(1, 1, []float64{0.5}))
	if err != nil {
		log.Fatal(err)
	}
	low, high := p.Interval(0, 0.95)
	fmt.Printf("shape %.0f, mean %.1f, from %.0f to %.0f\n", loaded.Params()["shape"], p.Mean[0], low, high)
	// Output: shape 9, mean 5.4, from 2 to 10
}
