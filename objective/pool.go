package objective

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kernfit/kernfit/internal/likelihood"
	"github.com/kernfit/kernfit/internal/memory"
)

// pool lends evaluations, each with its own matrices, as far as the cores and
// the memory go, and divides the cores among those that are out.
type pool struct {
	model *likelihood.Model
	cores int

	once  sync.Once
	slots chan struct{}
	out   atomic.Int32
	mu    sync.Mutex
	idle  []*evaluation // the longest idle first
}

// room is how many evaluations can be out at once.
func (p *pool) room() int {
	p.once.Do(func() { p.slots = make(chan struct{}, memory.Fit(p.model.Bytes(), p.cores)) })
	return cap(p.slots)
}

// take waits for an evaluation. It prefers the one at key, and then one whose
// gradient has been taken, since another caller may yet want the others'.
func (p *pool) take(key []float64) *evaluation {
	p.room()
	p.slots <- struct{}{}
	p.out.Add(1)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return &evaluation{}
	}
	at := slices.IndexFunc(p.idle, func(e *evaluation) bool { return e.holds(key) })
	if at < 0 {
		at = max(0, slices.IndexFunc(p.idle, func(e *evaluation) bool { return len(e.grad) > 0 }))
	}
	e := p.idle[at]
	p.idle = slices.Delete(p.idle, at, at+1)
	return e
}

func (p *pool) give(e *evaluation) {
	p.mu.Lock()
	p.idle = append(p.idle, e)
	p.mu.Unlock()
	p.out.Add(-1)
	<-p.slots
}

// share is the number of cores for one evaluation. It changes no result.
func (p *pool) share() int { return max(1, p.cores/max(1, int(p.out.Load()))) }

// require refuses a problem that is too large for even one evaluation.
func (p *pool) require() error {
	job := fmt.Sprintf("the exact likelihood of %d distinct rows", p.model.Set.Sites())
	if p.model.Terms != nil {
		job = "the nearest-neighbour likelihood"
	}
	return memory.Require(p.model.Bytes(), job)
}

// equip gives e its matrices, the first time.
func (p *pool) equip(e *evaluation) {
	if e.Evaluator == nil {
		e.Evaluator = p.model.NewEvaluator()
	}
}

func (e *evaluation) holds(key []float64) bool { return len(key) > 0 && slices.Equal(e.key, key) }
