package model

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/infer"
)

// Workspace holds the matrices and the state of one point, from its value to its curvature.
type Workspace struct {
	derivatives infer.Differentiable // a Criterion or an Approximation
	key         []float64            // the coordinates of the point, once it has a value

	mode    mode
	values  []float64 // of the parameters
	theta   []float64 // the same in internal units
	floored bool      // whether the noise was raised to its floor
	grad    []float64 // with respect to each coordinate; empty until asked for

	// Warm is whether an approximation goes on from the last point.
	Warm bool
	// Scale is what profiling multiplied the covariance by, as told by Count rows.
	Scale, Count float64
}

// Begin readies the workspace for a search, which owes nothing to earlier ones.
func (w *Workspace) Begin() {
	w.Warm, w.key = true, w.key[:0]
	if a, ok := w.derivatives.(*infer.Approximation); ok {
		a.Approx = nil
	}
}

func (w *Workspace) holds(key []float64) bool { return len(key) > 0 && slices.Equal(w.key, key) }

// workspaces lends as many as the cores and the memory allow, and divides the
// cores among those that are out.
type workspaces struct {
	cores int
	slots chan struct{}
	out   atomic.Int32
	mu    sync.Mutex
	idle  []*Workspace // the longest idle first
}

// Room is how many workspaces can be out at once.
func (p *workspaces) Room() int { return cap(p.slots) }

// Take waits for a workspace. It prefers the one at key, and then one whose
// gradient has been taken, since another caller may yet want the others'.
func (p *workspaces) Take(key []float64) *Workspace {
	p.slots <- struct{}{}
	p.out.Add(1)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return &Workspace{}
	}
	at := slices.IndexFunc(p.idle, func(w *Workspace) bool { return w.holds(key) })
	if at < 0 {
		at = max(0, slices.IndexFunc(p.idle, func(w *Workspace) bool { return len(w.grad) > 0 }))
	}
	w := p.idle[at]
	p.idle = slices.Delete(p.idle, at, at+1)
	return w
}

// Give takes a workspace back.
func (p *workspaces) Give(w *Workspace) {
	w.Warm = false
	p.mu.Lock()
	p.idle = append(p.idle, w)
	p.mu.Unlock()
	p.out.Add(-1)
	<-p.slots
}

// workers is the number of cores for one evaluation. It changes no result.
func (p *workspaces) workers() int { return max(1, p.cores/max(1, int(p.out.Load()))) }
