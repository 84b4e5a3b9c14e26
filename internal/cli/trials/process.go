package trials

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// grace is how long a trial that is told to stop has before it is killed, and
// how long one that has ended may leave its output open.
const grace = 2 * time.Second

// StopSignals end a run. Trials hear nothing from the terminal, so this process
// must live to end them. They have no terminal at all, so that a prompt fails at
// once: in a background group, it would stop the trial for ever.
var StopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}

// Failure is why a trial gave no value. Unlike other errors, it does not end the run.
type Failure struct{ error }

// Run runs a command and returns the count numbers on the last line of its output.
func Run(ctx context.Context, args []string, count int, timeout time.Duration, stderr io.Writer) ([]float64, error) {
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	var output lastLine
	process := exec.CommandContext(limited, args[0], args[1:]...)
	process.Stdout, process.Stderr, process.WaitDelay = &output, stderr, grace
	process.SysProcAttr = ownGroup()
	process.Cancel = func() error { return stopGroup(process.Process) }
	release, err := startGuarded(process)
	defer release()
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}
	if err == nil {
		if timeout > 0 {
			go cancelAfter(limited, cancel, timeout)
		}
		err = process.Wait()
		if limited.Err() != nil {
			killGroup(process.Process)
		}
	}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return output.values(count)
	}
	if process.ProcessState != nil && wasInterrupted(process.ProcessState) {
		// A scheduler signals every process at once, and the trial may hear first.
		select {
		case <-limited.Done():
		case <-time.After(grace / 4):
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if limited.Err() != nil {
		err = fmt.Errorf("timed out after %v", timeout)
	}
	return nil, Failure{err}
}

// cancelAfter cancels ctx once this process has been awake for so long. A ticker drops
// the ticks of a suspension, during which the trial was suspended too or ended unseen.
func cancelAfter(ctx context.Context, cancel func(), timeout time.Duration) {
	const longestTick = 50 * time.Millisecond
	ticks := (timeout-1)/longestTick + 1
	ticker := time.NewTicker(timeout / ticks)
	defer ticker.Stop()
	for range ticks {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
	cancel()
}
