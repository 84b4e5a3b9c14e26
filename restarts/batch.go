package restarts

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kernfit/kernfit/internal/parallel"
)

// A run with no given count goes in batches. The first maps the ground, so that the
// starts of the second can be cut short. Later ones follow until enough starts
// agree on the best value.
const (
	firstBatch, secondBatch, laterBatch = 2, 4, 2
	enoughAgreeing, maxDefaultStarts    = 3, 16
	agreeingTolerances                  = 20
)

// nextBatchSize is the number of starts that such a run still wants.
func (r Result) nextBatchSize(opts Options) int {
	agreeing, enough, slack := 0, opts.Agreeing, 0.0
	if enough > 0 {
		slack = agreeingTolerances * opts.Search.Tolerance
	}
	for _, o := range r.Optima {
		if best := r.Optima[0]; o.F-best.F < max(best.level, slack) {
			agreeing += len(o.Starts)
		}
	}
	switch {
	case len(r.Starts) == 0:
		return firstBatch
	case len(r.Starts) == firstBatch && enough == 0:
		return secondBatch
	case len(r.Starts) >= maxDefaultStarts || agreeing >= cmp.Or(enough, enoughAgreeing):
		return 0
	}
	return laterBatch
}

// nextBatch lists the starts that follow those in r.
func (o Options) nextBatch(r Result) []int {
	from, to := len(r.Starts), o.Count
	if o.Count == 0 {
		to = from + r.nextBatchSize(o)
	} else if from > 0 {
		return nil
	}
	var batch []int
	for i := from + max(o.Shard.Index-1, 0); i < to; i += max(o.Shard.Count, 1) {
		batch = append(batch, i)
	}
	return batch
}

func (o Options) runBatch(ctx context.Context, source Source, batch []int, earlier Result) []Start {
	var (
		group  errgroup.Group
		mu     sync.Mutex
		starts []Start
	)
	progress := func() {
		if o.Progress != nil {
			o.Progress(len(earlier.Starts)+len(starts), len(earlier.Starts)+len(batch))
		}
	}
	progress()
	m := o.metric(earlier.Starts)
	group.SetLimit(parallel.Cores(o.Workers))
	for _, i := range batch {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			start := o.runStart(ctx, source, i, earlier.Optima, m)
			mu.Lock()
			defer mu.Unlock()
			starts = append(starts, start)
			progress()
			return nil // a start's failure is its own affair
		})
	}
	_ = group.Wait()
	slices.SortFunc(starts, func(a, b Start) int { return a.Index - b.Index })
	return starts
}
