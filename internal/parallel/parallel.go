// Package parallel shares numbered tasks among a few goroutines.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Cores turns a number of workers, which is zero by default, into the number to
// use. Many more than there are cores would only take memory.
func Cores(workers int) int {
	const mostPerCore = 8
	if workers <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return min(workers, mostPerCore*runtime.GOMAXPROCS(0))
}

// For runs task for i = 0..count−1, starting them in order, on at most workers
// goroutines numbered from 0; the caller's is one of them. It starts no more
// once ctx ends or a task fails. A task may run a user's kernel, so a panic in
// one becomes an error.
func For(ctx context.Context, workers, count int, task func(worker, i int) error) error {
	var next atomic.Int64
	work := func(worker int) (err error) {
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("panic: %v", r)
			}
			next.Store(int64(count))
		}()
		for i := int(next.Add(1)) - 1; i < count && err == nil; i = int(next.Add(1)) - 1 {
			if err = ctx.Err(); err == nil {
				err = task(worker, i)
			}
		}
		return err
	}
	var others errgroup.Group
	for worker := 1; worker < min(workers, count); worker++ {
		others.Go(func() error { return work(worker) })
	}
	mine := work(0)
	if err := others.Wait(); err != nil {
		return err
	}
	return mine
}
