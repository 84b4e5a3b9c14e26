package model

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/observe"
)

// Coefficient is one of the trend's, with its 95% interval.
type Coefficient struct {
	Name             string
	Value, Low, High float64
}

// Trend returns the coefficients, on the scale that is modelled.
func (a Average) Trend(ctx context.Context) ([]Coefficient, error) {
	first := a[0]
	functions := first.Set.Coefficients()
	var all observe.Prediction
	observe.Reset(&all, len(functions), len(a))
	for k, m := range a {
		c, err := m.latent(ctx)
		if err != nil {
			return nil, err
		}
		trend, err := c.function.Trend(ctx)
		if err != nil {
			return nil, err
		}
		for i, f := range functions {
			own := observe.Latent{Mean: f.Offset + floats.Dot(f.Weights, trend.Beta), Variance: trend.AddSolve(make([]float64, len(f.Weights)), f.Weights)}
			observe.Components(&all, i)[k] = observe.Component{Weight: m.Weight, Latent: own, Law: observe.Normal{}}
		}
	}
	observe.SetMoments(&all)
	coefficients := make([]Coefficient, len(functions))
	for i, f := range functions {
		c := Coefficient{Name: "intercept", Value: all.Mean[i]}
		c.Low, c.High = all.Interval(i, 0.95)
		switch {
		case f.Own > 0:
			c.Name = fmt.Sprint("basis", f.Own)
		case f.Level > 0:
			input := first.Spec.Names[f.Column]
			c.Name = "offset." + input + "=" + first.Spec.Levels[input][f.Level]
		case slices.Contains(first.Set.LogInputs, f.Column):
			c.Name = "slope.log(" + first.Spec.Names[f.Column] + ")"
		case f.Column >= 0:
			c.Name = "slope." + first.Spec.Names[f.Column]
		}
		if column := first.Set.Related; column != nil {
			label := first.Spec.Names[*column]
			c.Name += "." + label + "=" + first.Spec.Levels[label][f.Related]
		}
		coefficients[i] = c
	}
	return coefficients, nil
}
