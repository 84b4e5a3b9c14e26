package diagnose

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/effect"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
)

// Sensitivity is Sobol's indices, as the inputs vary independently.
type Sensitivity struct {
	Indices []effect.Index // in the inputs' order
	// Caveat, unless it is empty, says why the training rows make them misleading.
	Caveat string
}

const (
	// Two inputs are dependent if one's ranks explain a quarter of the other's variance,
	// and chance would make that of any pair in under one table of dependentOdds.
	dependentCorrelation, dependentOdds = 0.5, 100
	// Indices rest on extrapolation if this share of the combinations has no row near.
	unsupportedShare = 0.1
)

// Sobol estimates a model's indices, and says whether its rows bear them out.
func Sobol(ctx context.Context, m effect.Model, draw effect.Sampler) (*Sensitivity, error) {
	indices, err := m.Sobol(ctx, draw)
	if err != nil {
		return nil, err
	}
	s, rows := &Sensitivity{Indices: indices}, m.Rows.Select(sample.Thin(m.Order, mostGeometry))
	if len(indices) < 2 || len(rows.Y) < 2 {
		return s, nil
	}
	points, _ := m.Independent().Pairs(mostGeometry / 2)
	if pair, correlation := mostDependent(m, rows); pair != nil {
		s.Caveat = fmt.Sprintf("%s depend on each other in the training rows (rank correlation %.2f). The indices vary them independently, "+
			"so they count combinations that may never occur, and can mislead.", validate.QuotedList(pair), correlation)
	} else if share := float64(SupportOf(m.Spec, rows).Outside(points.RawMatrix().Data)) / (mostGeometry / 2); share > unsupportedShare {
		s.Caveat = fmt.Sprintf("No training row is near %.0f%% of the combinations of the inputs' values, as when inputs depend on each other. "+
			"The indices count those too, and can mislead.", 100*share)
	}
	return s, nil
}

// mostDependent returns the pair of inputs whose ranks agree most, if they are dependent.
func mostDependent(m effect.Model, rows sample.Rows) (pair []string, correlation float64) {
	d, n, names := rows.Dim(), len(rows.Y), m.Spec.Names
	ranks := mat.NewDense(n, d, nil)
	for k, name := range names {
		if len(m.Spec.Levels[name]) <= 2 && name != m.Spec.SizeName() { // more levels have no order
			ranks.SetCol(k, midRanks(mat.Col(nil, k, rows.Matrix())))
		}
	}
	var all mat.SymDense
	stat.CorrelationMatrix(&all, ranks, nil)
	// A normal tail beyond z has under exp(−z²/2), and there are d(d−1)/2 pairs.
	most := max(dependentCorrelation, math.Sqrt(2*math.Log(dependentOdds*float64(d*(d-1))/2)/float64(n-1)))
	for i := range d {
		for j := i + 1; j < d; j++ {
			if r := all.At(i, j); math.Abs(r) > most {
				pair, correlation, most = []string{names[i], names[j]}, r, math.Abs(r)
			}
		}
	}
	return pair, correlation
}
