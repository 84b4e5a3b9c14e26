//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tuning is a run of kernfit tune. Its standard error is open for as long as it,
// or anything that it started, is alive.
type tuning struct {
	*exec.Cmd
	stderr *bufio.Reader
}

func startTuning(t *testing.T, log, script string, flags ...string) tuning {
	args := append([]string{"tune", "--param", "x=0:1", "--log", log}, flags...)
	cmd := exec.CommandContext(t.Context(), "kernfit", append(args, "--", "sh", "-c", script, "{x}", log)...)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	return tuning{cmd, bufio.NewReader(stderr)}
}

// end waits until no process of the run is left.
func (r tuning) end(t *testing.T) (status int, messages string) {
	rest, err := io.ReadAll(r.stderr)
	require.NoError(t, err)
	_ = r.Wait() // the status tells
	return r.ProcessState.ExitCode(), string(rest)
}

func logLines(t *testing.T, path string) []string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.Fields(string(content))
}

// stubborn leaves a grandchild that ignores SIGTERM, and speaks up if it is not killed.
const stubborn = `(trap '' TERM; echo started >&2; sleep 20; echo survived >&2) >/dev/null & wait`

func TestTuneStopsAndResumes(t *testing.T) {
	t.Parallel()
	for signal, fourth := range map[syscall.Signal]string{
		syscall.SIGINT:  stubborn,
		syscall.SIGTERM: `trap 'echo 0; exit 0' TERM; ` + stubborn, // what a stopped trial prints is no result
		syscall.SIGKILL: stubborn,
	} {
		log := filepath.Join(t.TempDir(), "log.csv")
		run := startTuning(t, log, `[ $(wc -l <"$1") -lt 4 ] && exec echo $0; `+fourth, "--trials", "9")
		line, err := run.stderr.ReadString('\n')
		require.NoError(t, err)
		require.Equal(t, "started\n", line)
		before := logLines(t, log)
		require.Len(t, before, 4)

		status, messages := startTuning(t, log, "echo $0", "--trials", "9").end(t)
		assert.Equal(t, 1, status)
		assert.Contains(t, messages, "another kernfit tune is using this log")

		require.NoError(t, run.Process.Signal(signal))
		status, messages = run.end(t)
		assert.NotContains(t, messages, "survived")
		if signal != syscall.SIGKILL {
			assert.Equal(t, 1, status)
			assert.Contains(t, messages, "holds 3 trials")
		}
		assert.Equal(t, before, logLines(t, log))

		status, messages = startTuning(t, log, "echo $0", "--trials", "9").end(t)
		require.Zero(t, status, messages)
		after := logLines(t, log)
		assert.Len(t, after, 10)
		assert.Equal(t, before, after[:4])
	}
}

func TestTuneTimeoutEndsTheProcessGroup(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log.csv")
	_, messages := startTuning(t, log, "echo 1; "+stubborn, "--trials", "2", "--jobs", "2", "--timeout", "0.3").end(t)
	assert.Equal(t, 2, strings.Count(messages, "timed out after 300ms"))
	assert.NotContains(t, messages, "survived")
	assert.Regexp(t, `^x,value( [0-9.]+,NaN){2}$`, strings.Join(logLines(t, log), " "))
}

func TestTuneQuotesATrialThatItCannotLog(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log.csv")
	status, messages := startTuning(t, log, `rm "$1"; echo 42`, "--trials", "5").end(t)
	assert.Equal(t, 1, status)
	assert.Regexp(t, `moved or replaced.*by hand: [0-9.]+,42\n`, messages)
}

func TestTuneKeepsTrialsThatFinishWhileItIsSuspended(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log.csv")
	// Each trial waits for the others to start, and ends only once the run is suspended.
	const script = `echo started >&2; until [ -e "$1.go" ]; do sleep 0.05; done; echo 1`
	run := startTuning(t, log, script, "--trials", "4", "--jobs", "4", "--timeout", "1.5")
	for range 4 {
		_, err := run.stderr.ReadString('\n')
		require.NoError(t, err)
	}
	require.NoError(t, run.Process.Signal(syscall.SIGSTOP))
	require.NoError(t, os.WriteFile(log+".go", nil, 0o600))
	time.Sleep(2 * time.Second)
	require.NoError(t, run.Process.Signal(syscall.SIGCONT))
	status, messages := run.end(t)
	assert.Zero(t, status, messages)
	assert.Regexp(t, `^x,value( [0-9.]+,1){4}$`, strings.Join(logLines(t, log), " "))
}

func TestTuneLeavesAnIgnoredInterruptIgnored(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log.csv")
	const script = `trap '' INT; exec kernfit tune --param x=0:1 --trials 2 --log "$0" -- sh -c 'kill -INT $PPID $$; sleep 0.1; echo 1' {x}`
	messages, err := exec.CommandContext(t.Context(), "sh", "-c", script, log).CombinedOutput()
	require.NoError(t, err, string(messages))
	assert.Regexp(t, `^x,value( [0-9.]+,1){2}$`, strings.Join(logLines(t, log), " "))
}
