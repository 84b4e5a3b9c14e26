package gp

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/effect"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
)

// ComponentNames describes the columns of a model's Components: "trend", each term of
// the kernel's sum, and the offsets of each group.
func (o Options) ComponentNames() []string {
	return model.SpecOf(o).ComponentNames()
}

// Components splits the mean at each row of x into the parts that Options.ComponentNames
// lists. Each is what it adds to the mean of those before it, so they add up to the
// mean, in the data's units, under a log target or any family.
func (m *Model) Components(x mat.Matrix) (*mat.Dense, error) {
	average, points, err := m.posterior(x)
	if err != nil {
		return nil, err
	}
	return average.Components(points, len(m.fitted().Spec.ComponentNames()))
}

// Coefficient is one of the trend's.
type Coefficient struct {
	// Name is "intercept", "slope.COLUMN" or "slope.log(COLUMN)", "offset.COLUMN=LEVEL" for
	// a level's distance from the first, or "basis1" for the first of Options.Basis.
	Name string
	// Value has the 95% interval from Low to High.
	Value, Low, High float64
}

// Trend returns the trend's coefficients, on the scale that is modelled. It leaves out a
// function that earlier ones add up to.
func (m *Model) Trend(ctx context.Context) ([]Coefficient, error) {
	average, err := m.fitted().Average(ctx)
	if err != nil {
		return nil, err
	}
	trend, err := average.Trend(ctx)
	return mirror.Of[[]Coefficient](trend), err
}

// Sensitivity is Sobol's indices of the fitted function, as the inputs vary independently,
// each as it does in the training rows.
type Sensitivity struct {
	Indices []Index // in the inputs' order
	// Caveat, unless it is empty, says why the training rows make them misleading.
	Caveat string
}

// Index is the share of the function's variance that one input makes.
type Index struct {
	Column string
	// First is what it makes alone, and Total with its interactions.
	First, Total float64
	// FirstError and TotalError are standard errors, which include the doubt about the function.
	FirstError, TotalError float64
}

// Sensitivity estimates the indices, from some 30,000 means.
func (m *Model) Sensitivity(ctx context.Context) (*Sensitivity, error) {
	indices, err := diagnose.Sobol(ctx, effect.Of(m.fitted()), m.Sample)
	return mirror.Of[*Sensitivity](indices), err
}

// Draws returns how many settings of the hyperparameters predictions average over, and
// the weight that they share. The best hyperparameters have the rest.
func (m *Model) Draws(context.Context) (count int, share float64, err error) {
	draws, share := m.fitted().Draws()
	return len(draws), share, nil
}
