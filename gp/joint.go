package gp

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/memory"
	"github.com/kernfit/kernfit/restarts"
)

// Covariance returns the mean and the joint covariance of the function at the rows of x.
func (m *Model) Covariance(x mat.Matrix) ([]float64, *mat.SymDense, error) {
	data, _, err := m.points(x)
	if err != nil {
		return nil, nil, err
	}
	mean, joint, err := m.posterior.Joint(data)
	if err != nil {
		return nil, nil, err
	}
	set := m.posterior.Set
	joint.ScaleSym(set.Unit()*set.Unit(), joint)
	for i := range mean {
		mean[i], _ = set.External(mean[i], 0)
		mean[i], _, _ = moments(set.Log, mean[i], joint.At(i, i), m.noiseVar(m.knownVar))
	}
	for i := 0; set.Log && i < len(mean); i++ {
		for j := i; j < len(mean); j++ {
			joint.SetSym(i, j, mean[i]*mean[j]*math.Expm1(joint.At(i, j)))
		}
	}
	return mean, joint, nil
}

// Sample returns count draws of the function at the rows of x, one draw to a
// row. More draws from the same seed begin with the same ones.
func (m *Model) Sample(x mat.Matrix, count int, seed uint64) (*mat.Dense, error) {
	data, rows, err := m.points(x)
	if err != nil {
		return nil, err
	}
	if count < 1 || count > math.MaxInt32 {
		return nil, fmt.Errorf("%d draws: the number must be from 1 to %d", count, math.MaxInt32)
	}
	if err := memory.Require(8*uint64(count)*uint64(rows), fmt.Sprintf("%d draws at %d points", count, rows)); err != nil {
		return nil, err
	}
	draws, err := m.posterior.Draw(data, count, restarts.Rand(seed, 0))
	if err != nil {
		return nil, err
	}
	values, noise := draws.RawMatrix().Data, m.noiseVar(m.knownVar)
	for i, f := range values {
		f, _ = m.posterior.Set.External(f, 0)
		values[i], _, _ = moments(m.opts.LogTarget, f, 0, noise)
	}
	return draws, nil
}
