package diagnose

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/optim"
)

const (
	// rivalGap is the difference of nll within which the data do not choose.
	rivalGap = 2.0
	// rivalsTried bounds the cost: each takes a factorisation.
	rivalsTried = 2
)

// checkRivals looks for a nearly-as-good optimum that predicts differently.
func (c *checker) checkRivals(ctx context.Context) error {
	m := c.parts[0]
	if len(c.parts) > 1 || len(m.History.Searches) == 0 || drawsCoverOptima(m) {
		return nil
	}
	optima := m.History.Searches[0].Optima()
	for _, o := range optima[1:min(1+rivalsTried, len(optima))] {
		gap := o.Best.NLL - optima[0].Best.NLL
		if gap > rivalGap || o.Best.Stop != optim.Converged {
			continue
		}
		rival, err := m.Condition(o.Best.Params)
		if err == nil {
			err = rival.Prepare(ctx)
		}
		if errors.Is(err, model.ErrSingular) {
			continue
		} else if err != nil {
			return err
		}
		differs, err := c.disagree(m.Posterior, rival)
		if err != nil {
			return err
		}
		if differs {
			name, column := c.mostChanged(m.Posterior, rival)
			c.note(RivalOptimum, column,
				fmt.Sprintf("Another optimum, with %q at %.3g in place of %.3g, fits almost as well (nll %.1f higher) but predicts differently", name, rival.Params[name], m.Params[name], gap),
				advise("add rows, or bound or fix it from what you know", Remedy{BoundParam, name}, Remedy{FixParam, name}))
			break
		}
	}
	return nil
}

// disagree compares two models between the training rows, by the symmetric
// Kullback–Leibler divergence of their predictions. Its threshold is that of
// means half a standard deviation apart.
func (c *checker) disagree(a, b *model.Posterior) (bool, error) {
	const (
		count     = 64
		slightSD  = 0.02 // of the target's spread, below which no difference matters
		halfApart = 0.25
	)
	rows, others := c.pairs(count)
	x := mat.NewDense(count, c.rows.Dim(), c.rows.Select(rows).X)
	x.Apply(func(i, k int, v float64) float64 {
		if a.Set.Levels[k] > 0 {
			return v
		}
		return v + (c.rows.Input(int(others[i]))[k]-v)/math.Pi // off any grid
	}, x)
	var p, q observe.Prediction
	if err := errors.Join(a.Predict(&p, x.RawMatrix().Data, nil), b.Predict(&q, x.RawMatrix().Data, nil)); err != nil {
		return false, err
	}
	divergence, slight := 0.0, square(slightSD*c.spread)
	for i := range count {
		ours, u := observe.Centre(&p, i)
		theirs, v := observe.Centre(&q, i)
		u, v, apart := u+slight, v+slight, square(ours-theirs)
		divergence += ((u+apart)/v + (v+apart)/u - 2) / 2 / count
	}
	return divergence > halfApart, nil
}

// mostChanged names the parameter that differs by the largest factor, and its input.
func (c *checker) mostChanged(a, b *model.Posterior) (name, column string) {
	name, most := "noise", 0.0
	for _, p := range a.Table[:len(a.Kernel.Params)] {
		if change := math.Abs(p.Coordinate(a.Params[p.Name]) - p.Coordinate(b.Params[p.Name])); change > most && p.Role != cov.Amplitude {
			name, column, most = p.Name, "", change
			if len(p.Columns) == 1 {
				column = c.spec.Names[p.Columns[0]]
			}
		}
	}
	return name, column
}
