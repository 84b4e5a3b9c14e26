package fit

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
)

// Draw is one plausible setting of the hyperparameters.
type Draw struct {
	Weight float64
	Kernel kernel.Kernel
	Params model.Params
}

// averaging is what a model's predictions come from.
type averaging struct {
	draws []Draw
	share float64 // the weight of the draws; the best parameters have the rest
	// members has the best parameters first, if they have any weight, and then the draws.
	members  model.Average
	prepared atomic.Bool
}

// The uncertainty of p parameters adds about p/n to a predictive variance, and each
// draw costs O(n³). So averaging fades out between these numbers of distinct rows,
// for each parameter and in all.
const (
	fullRowsPerParam, noneRowsPerParam = 25, 50
	fullRows, noneRows                 = 300, 500
	// A family factors its covariance many times for each value, as if it had so many times the rows.
	familyCost = 2.5
)

const (
	mostDraws = 32
	// drawnFloor is the least noise²/sigma_f² of a draw. No search has to converge
	// there, so it can be nearer to rounding than model.NoiseFloor.
	drawnFloor = 1e-12
)

// IsUncertain reports whether the rows are so few that averaging has, or would have, its full weight.
func (m *Model) IsUncertain() bool { return m.uncertainty() == 1 }

func (m *Model) uncertainty() float64 {
	if m.Spec.IsGaussian() {
		return m.uncertaintyAt(1)
	}
	return m.uncertaintyAt(familyCost)
}

// uncertaintyAt takes each draw to cost as much as on so many times the rows.
func (m *Model) uncertaintyAt(cost float64) float64 {
	if len(m.Free) == 0 || !m.Inference.IsExact() {
		return 0
	}
	// Files of format 2 had no optional parameters, and take their share from here.
	counted := m.Table.Where(func(p *model.Param) bool { return !p.Fixed && !p.Optional })
	sites, params := float64(m.Set.Sites()), float64(len(counted))
	fade := func(v, full, none float64) float64 { return min(max((none-v)/(none-full), 0), 1) }
	return fade(sites/params, fullRowsPerParam, noneRowsPerParam) * fade(cost*sites, fullRows, noneRows)
}

// Averaged returns the model with draws, where the rows leave its parameters uncertain. It shares m's factor.
func (m *Model) Averaged(ctx context.Context) (*Model, error) {
	c, p, next := *m.Compiled, *m.Posterior, *m
	c.Spec.PlugIn = false
	p.Compiled, next.Posterior = &c, &p
	return &next, next.drawStage(ctx)
}

// drawStage ends a fit.
func (m *Model) drawStage(ctx context.Context) (err error) {
	var draws []Draw
	share := m.uncertainty()
	if share > 0 && !m.Spec.PlugIn && !m.Spec.LeaveOneOut {
		draws, err = m.draw(ctx, int(math.Ceil(share*mostDraws)))
	}
	if failure := m.setDraws(draws, share); failure != nil {
		return failure
	}
	return err
}

// setDraws conditions on each draw. Its factor waits for the first prediction.
func (m *Model) setDraws(draws []Draw, share float64) (err error) {
	a := &averaging{draws: draws}
	if len(draws) > 0 {
		a.share = share
	}
	if a.share < 1 {
		a.members = model.Average{{Weight: 1 - a.share, Posterior: m.Posterior}}
	}
	compiled := map[string]*model.Compiled{}
	for _, d := range draws {
		name := d.Kernel.String()
		if compiled[name] == nil {
			if compiled[name], err = m.With(m.drawnSpec(d.Kernel)); err != nil {
				return err
			}
		}
		p, err := compiled[name].Condition(d.Params)
		if err != nil {
			return err
		}
		a.members = append(a.members, model.Member{Weight: share * d.Weight, Posterior: p})
	}
	m.averaging = a
	return nil
}

// Draws returns those that predictions average over, and the weight that they
// share. There are none if the parameters were given.
func (m *Model) Draws() (draws []Draw, share float64) {
	return m.averaging.draws, m.averaging.share
}

// Average returns the posterior that predictions come from.
func (m *Model) Average(ctx context.Context) (model.Average, error) {
	a := m.averaging
	if len(a.draws) > 0 && !a.prepared.Load() {
		if err := a.members.Prepare(ctx); err != nil {
			return nil, err
		}
		a.prepared.Store(true)
	}
	return a.members, nil
}

// LeaveOneOut predicts each training row from the others, averaged as predictions are.
// It skips a row without which the trend cannot be estimated.
func (m *Model) LeaveOneOut(ctx context.Context) (*model.LeftOut, error) {
	all, err := m.averaging.members.LeaveOut(ctx)
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

// drawnSpec is the model of a draw. With a noise that has no floor, a draw may need
// the jitter that the best parameters did not.
func (m *Model) drawnSpec(k kernel.Kernel) (model.Spec, model.Inference) {
	spec, in := m.Spec, m.Inference
	if k.String() != spec.Kernel.String() {
		spec = spec.Candidate(k)
	}
	spec.Start = nil
	if spec.IsGaussian() {
		spec.Floor = drawnFloor
	}
	in.Jitter = in.Jitter || m.MayBeSingular()
	return spec, in
}
