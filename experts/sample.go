package experts

import (
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/restarts"
)

// Sample returns count draws of the function at the rows of x, one draw to a row.
// Experts are independent. Each draw puts one number against the gate at every point,
// so it has sharp boundaries, and each point has the distribution that Predict gives.
// More draws from the same seed begin with the same ones.
func (m *Mixture) Sample(x mat.Matrix, count int, seed uint64) (*mat.Dense, error) {
	points, err := m.points(x, nil)
	if err != nil {
		return nil, err
	}
	n := len(points.Y)
	if err := model.RequireDraws(count, n); err != nil {
		return nil, err
	}
	picks, rng := make([]float64, count), restarts.Rand(seed, m.Count())
	for k := range picks {
		picks[k] = rng.Float64()
	}
	draws, before := mat.NewDense(count, n, nil), make([]float64, n)
	for _, c := range m.gate.route(points) {
		own, err := m.experts[c.expert].Model.Sample(subset(points, c.points).WithGaps().Matrix(), count, restarts.Rand(seed, c.expert).Uint64())
		if err != nil {
			return nil, err
		}
		// The last expert whose weight begins at or below the pick keeps the point.
		for at, i := range c.points {
			for k, pick := range picks {
				if before[i] <= pick {
					draws.Set(k, i, own.At(k, at))
				}
			}
			before[i] += c.weights[at]
		}
	}
	return draws, nil
}
