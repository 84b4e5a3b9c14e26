package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// repeatDelay tells a person's second Ctrl-C from one signal that arrives twice, as
// GNU timeout's does: once for the process and once for its group.
const repeatDelay = 250 * time.Millisecond

// untilStopped returns a context that ends on Ctrl-C, SIGTERM or SIGHUP. After that,
// only another Ctrl-C kills the process.
func untilStopped() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	interrupts, others := make(chan os.Signal, 1), make(chan os.Signal, 1)
	if !signal.Ignored(os.Interrupt) { // as it is in a script's background job
		signal.Notify(interrupts, os.Interrupt)
	}
	signal.Notify(others, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(others, syscall.SIGHUP)
	}
	// A closed pipe then fails a write, and files are still finished. Trials would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case <-interrupts:
		case <-others:
		}
		cancel()
		time.Sleep(repeatDelay)
		signal.Stop(interrupts)
	}()
	return ctx
}

// interruptible waits for work that takes no context, but only until ctx ends.
func interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var v, zero T
	done := make(chan error, 1)
	go func() {
		var err error
		v, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return v, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
