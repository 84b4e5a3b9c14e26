package infer

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// precision is P = K⁻¹ − K⁻¹HA⁻¹HᵀK⁻¹, the inverse covariance once the trend is
// integrated out. Without some sites B, the others miss them by P_BB⁻¹·α_B, with
// covariance P_BB⁻¹.
type precision struct {
	inverse  *linalg.Inverse
	v        []float64 // P = K⁻¹ − VVᵀ
	diagonal []float64 // zero where the trend cannot be estimated without the site
}

// lostPrecision is the share of K⁻¹ᵢᵢ below which Pᵢᵢ is rounding.
const lostPrecision = 1e-12

// invert sets p for a factored system. If trend is nil, that is taken as known.
func (p *precision) invert(ctx context.Context, workers int, s *System, trend *Trend) error {
	n := len(s.Observed)
	padded := linalg.Tiles(n) * width
	z := [][]float64{make([]float64, padded)} // V needs a column
	for k := 0; trend != nil && k < len(trend.White); k++ {
		z = append(z[:k], make([]float64, padded))
		s.Combine(z[k], trend.White[k])
	}
	if p.inverse == nil {
		p.inverse, p.v = linalg.NewInverse(n), simd.Floats(len(z)*padded)
	}
	if err := p.inverse.Invert(ctx, workers, s.Chol, z, p.v); err != nil {
		return err
	}
	p.diagonal = p.inverse.Diagonal()
	for i, whole := range p.diagonal {
		for k := range z {
			x := p.v[(i/width*len(z)+k)*width+i%width]
			p.diagonal[i] -= x * x
		}
		if p.diagonal[i] <= lostPrecision*whole {
			p.diagonal[i] = 0
		}
	}
	return nil
}

// each visits the elements i ≤ j of P, from several goroutines.
func (p *precision) each(ctx context.Context, workers int, visit func(i, j int, x float64)) error {
	return p.inverse.Subtract(ctx, workers, p.v, elements{len(p.diagonal), visit})
}

// blocks returns P_BB for each block of each list.
func (p *precision) blocks(ctx context.Context, workers int, lists []Blocks) ([][]*mat.SymDense, error) {
	if len(lists) == 0 {
		return nil, nil
	}
	type place struct {
		block *mat.SymDense
		at    int
	}
	matrices, places := make([][]*mat.SymDense, len(lists)), make([][]place, len(lists))
	for k, list := range lists {
		places[k] = make([]place, len(p.diagonal))
		for _, sites := range list {
			block := mat.NewSymDense(len(sites), nil)
			matrices[k] = append(matrices[k], block)
			for at, site := range sites {
				places[k][site] = place{block, at}
			}
		}
	}
	return matrices, p.each(ctx, workers, func(i, j int, x float64) {
		for _, of := range places {
			if block := of[i].block; block != nil && block == of[j].block {
				block.SetSym(of[i].at, of[j].at, x)
			}
		}
	})
}

// elements is a linalg.Sink for tiles of −P.
type elements struct {
	n     int
	visit func(i, j int, x float64)
}

func (e elements) Take(_, row, column int, t *simd.Tile) {
	for i := row * width; i < min(e.n, (row+1)*width); i++ {
		for j := max(i, column*width); j < min(e.n, (column+1)*width); j++ {
			e.visit(i, j, -t[i%width*width+j%width])
		}
	}
}

func (elements) EndBlock(int, int) {}
