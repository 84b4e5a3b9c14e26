package fit

import (
	"context"
	"math"
	"sync"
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

// averaging holds a model's draws, and their posteriors, once they are needed.
type averaging struct {
	mu      sync.Mutex
	drawn   bool
	draws   []Draw
	average atomic.Pointer[model.Average]
}

// The uncertainty of p parameters adds about p/n to a predictive variance, and each
// draw costs O(n³). So averaging fades out between these numbers of distinct rows,
// for each parameter and in all.
const (
	fullRowsPerParam, noneRowsPerParam = 25, 50
	fullRows, noneRows                 = 300, 500
)

const (
	mostDraws = 32
	// drawnFloor is the least noise²/sigma_f² of a draw. No search has to converge
	// there, so it can be nearer to rounding than model.NoiseFloor.
	drawnFloor = 1e-12
)

// IsUncertain reports whether the rows are so few that averaging has, or would have, its full weight.
func (m *Model) IsUncertain() bool { return m.uncertainty() == 1 }

// drawShare is the weight of the draws. The best parameters have the rest.
func (m *Model) drawShare() float64 {
	if m.Spec.PlugIn || m.Spec.LeaveOneOut {
		return 0
	}
	return m.uncertainty()
}

func (m *Model) uncertainty() float64 {
	if len(m.Free) == 0 || m.Inference.Neighbors > 0 {
		return 0
	}
	return uncertainty(float64(m.Set.Sites()), float64(len(m.Free)))
}

// Averages reports whether draws would have any weight, with so many sites and parameters.
func Averages(sites, params int) bool { return uncertainty(float64(sites), float64(params)) > 0 }

func uncertainty(sites, params float64) float64 {
	fade := func(v, full, none float64) float64 { return min(max((none-v)/(none-full), 0), 1) }
	return fade(sites/params, fullRowsPerParam, noneRowsPerParam) * fade(sites, fullRows, noneRows)
}

// Draws returns those that predictions average over, and the weight that they
// share. There are none if the parameters were given.
func (m *Model) Draws(ctx context.Context) (draws []Draw, share float64, err error) {
	share = m.drawShare()
	if share == 0 {
		return nil, 0, nil
	}
	a := m.averaging
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.drawn && len(m.History.Searches) > 0 && !m.History.Interrupted {
		if a.draws, err = m.draw(ctx, int(math.Ceil(share*mostDraws))); err != nil {
			return nil, 0, err
		}
	}
	a.drawn = true
	if len(a.draws) == 0 {
		return nil, 0, nil
	}
	return a.draws, share, nil
}

// Average returns the posterior that predictions come from.
func (m *Model) Average(ctx context.Context) (model.Average, error) {
	if known := m.averaging.average.Load(); known != nil {
		return *known, nil
	}
	draws, share, err := m.Draws(ctx)
	if err != nil {
		return nil, err
	}
	var average model.Average
	if share < 1 {
		average = append(average, model.Member{Weight: 1 - share, Posterior: m.Posterior})
	}
	compiled := map[string]*model.Compiled{}
	for _, d := range draws {
		name := d.Kernel.String()
		if compiled[name] == nil {
			if compiled[name], err = m.With(m.drawnSpec(d.Kernel)); err != nil {
				return nil, err
			}
		}
		p, err := compiled[name].Condition(d.Params)
		if err != nil {
			return nil, err
		}
		average = append(average, model.Member{Weight: share * d.Weight, Posterior: p})
	}
	if len(draws) > 0 {
		if err := average.Prepare(ctx); err != nil {
			return nil, err
		}
	}
	m.averaging.average.CompareAndSwap(nil, &average)
	return *m.averaging.average.Load(), nil
}

// LeaveOneOut predicts each training row from the others, averaged as predictions are.
// It skips a row without which the trend cannot be estimated.
func (m *Model) LeaveOneOut(ctx context.Context) (*model.LeftOut, error) {
	average, err := m.Average(ctx)
	if err != nil {
		return nil, err
	}
	all, err := average.LeaveOut(ctx)
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

// PlugIn returns the model that predicts from the best parameters alone, or that
// does not. It shares m's factor.
func (m *Model) PlugIn(on bool) *Model {
	c, p, next := *m.Compiled, *m.Posterior, *m
	c.Spec.PlugIn = on
	p.Compiled, next.Posterior, next.averaging = &c, &p, &averaging{}
	return &next
}

// drawnSpec is the model of a draw. With a noise that has no floor, a draw may need
// the jitter that the best parameters did not.
func (m *Model) drawnSpec(k kernel.Kernel) (model.Spec, model.Inference) {
	spec, in := m.Spec, m.Inference
	if m.History.Auto || k.String() != spec.Kernel.String() {
		spec = spec.Candidate(k)
	}
	spec.Start = nil
	if spec.IsGaussian() {
		spec.Floor = drawnFloor
	}
	in.Jitter = in.Jitter || spec.IsGaussian() && (m.Noise().Fixed || m.Noise().Bounded)
	return spec, in
}
