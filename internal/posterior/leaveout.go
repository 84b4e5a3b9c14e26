package posterior

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/memory"
	"github.com/kernfit/kernfit/internal/parallel"
)

// Held is the function at a row's inputs, predicted from all the other rows.
// Its Variance is +Inf if the trend cannot be estimated without the row.
type Held struct {
	Row            int
	Mean, Variance float64
}

// LeaveOut predicts every row from the others. If predictions are local, it
// takes only the rows of at most limit sites, evenly spaced.
func (p *Posterior) LeaveOut(ctx context.Context, limit int) ([]Held, error) {
	var sites []Held // Row is the site
	var err error
	if p.IsExact() {
		sites, err = p.leaveOutExact(ctx)
	} else {
		sites, err = p.leaveOutLocal(ctx, min(limit, p.Set.Sites()))
	}
	if err != nil {
		return nil, err
	}
	var rows []Held
	for _, site := range sites {
		rows = p.appendRows(rows, site)
	}
	return rows, nil
}

// With P = K⁻¹ − K⁻¹HA⁻¹HᵀK⁻¹, a site's residual is αᵢ/Pᵢᵢ and its variance 1/Pᵢᵢ.
func (p *Posterior) leaveOutExact(ctx context.Context) ([]Held, error) {
	if err := p.Prepare(ctx); err != nil {
		return nil, err
	}
	f, n := p.whole, p.Set.Sites()
	if err := memory.Require(linalg.TriangleBytes(n), "leaving out each row"); err != nil {
		return nil, err
	}
	z := make([][]float64, len(f.trend.White))
	for k, c := range f.trend.White {
		z[k] = make([]float64, len(f.alpha))
		f.Combine(z[k], c)
	}
	inverse, v := linalg.NewInverse(n), make([]float64, len(z)*len(f.alpha))
	if err := inverse.Invert(ctx, p.cores(), f.Chol, z, v); err != nil {
		return nil, err
	}
	held := make([]Held, n)
	for i, whole := range inverse.Diagonal() {
		precision, o := whole, f.Observed[i]
		for k := range z {
			x := v[(i/width*len(z)+k)*width+i%width]
			precision -= x * x
		}
		held[i] = Held{i, o.Y - f.alpha[i]/precision, max(0, 1/precision-o.Var-p.At.Jitter)}
		if precision <= 1e-12*whole {
			held[i] = Held{i, 0, math.Inf(1)}
		}
	}
	return held, nil
}

func (p *Posterior) leaveOutLocal(ctx context.Context, count int) ([]Held, error) {
	held := make([]Held, count)
	return held, parallel.For(ctx, p.cores(), count, func(_, i int) error {
		s, site := p.borrow(), (2*i+1)*p.Set.Sites()/(2*count)
		defer p.pool.Put(s)
		f, err := p.near(s, p.Set.Site(site), site)
		if err == nil {
			mean := f.mean(s, p.Set.Site(site))
			held[i] = Held{site, mean, f.variance(s)}
		}
		return err
	})
}

// appendRows updates a site's prediction, for each of its rows, with the others.
func (p *Posterior) appendRows(held []Held, site Held) []Held {
	rows := p.Set.RowsAt(site.Row)
	type evidence struct{ precision, weighted, exact float64 }
	with := func(e evidence, row int32) evidence {
		y, known := p.Set.Internal(int(row))
		if v := known + p.At.NoiseVar; v > 0 {
			return evidence{e.precision + 1/v, e.weighted + (y-site.Mean)/v, e.exact}
		}
		return evidence{e.precision, e.weighted, e.exact + 1}
	}
	// Sums from either side: taking a very precise row out of a total would cancel.
	after := make([]evidence, len(rows))
	for i := len(rows) - 1; i > 0; i-- {
		after[i-1] = with(after[i], rows[i])
	}
	var before evidence
	for i, row := range rows {
		h := Held{int(row), site.Mean, site.Variance}
		if before.exact+after[i].exact > 0 {
			h.Mean, _ = p.Set.Internal(int(rows[0]))
			h.Variance = 0
		} else if len(rows) > 1 {
			h.Variance = 1 / (1/site.Variance + before.precision + after[i].precision)
			h.Mean += h.Variance * (before.weighted + after[i].weighted)
		}
		held, before = append(held, h), with(before, row)
	}
	return held
}
