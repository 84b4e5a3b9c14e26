//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
)

func TestAnInterruptedFitIsShownAndSetAside(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	x := mat.NewDense(5, 1, []float64{1, 2, 3, 4, 5})
	model, err := gp.Fit(ctx, x, []float64{1, 3, 4, 4, 2}, gp.Options{Restarts: 1000, Progress: func(done, _ int) {
		if done > 0 {
			cancel()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)

	dir := t.TempDir()
	flags := resultFlags{model: filepath.Join(dir, "model.json"), page: filepath.Join(dir, "fit.html")}
	require.NoError(t, os.WriteFile(flags.model, []byte("good"), 0o666))
	var stdout bytes.Buffer
	cmd := &cobra.Command{}
	cmd.SetOut(&stdout)
	cmd.SetContext(ctx)
	require.ErrorContains(t, flags.finish(cmd, &progress{}, kernfit.Target{Model: model}), "interrupted: this is the best model so far")
	assert.Contains(t, stdout.String(), "length.x1")
	assertHolds(t, flags.model, "good")
	assert.NoFileExists(t, flags.page)

	cmd.SetContext(t.Context())
	aside, err := loadTargets(cmd, filepath.Join(dir, "model.interrupted.json"))
	require.NoError(t, err)
	assert.Equal(t, model.Params(), aside[0].Model.Params())
}

func TestASignalEndsACommandThatWaitsForInput(t *testing.T) {
	model := fitAndSave(t, "", casesDir+"base.csv").path
	rows := sampled(100_000, math.Sin)
	for sent, args := range map[os.Signal][]string{os.Interrupt: {"predict", model}, syscall.SIGTERM: {"fit"}, syscall.SIGHUP: {"predict", model}} {
		if signal.Ignored(sent) && sent == syscall.SIGHUP { // under nohup
			continue
		}
		dir := t.TempDir()
		output := filepath.Join(dir, "output")
		require.NoError(t, os.WriteFile(output, []byte("good"), 0o666))
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "kernfit", append(args, "-", "-o", output)...)
		cmd.Stderr = &stderr
		stdin, err := cmd.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())

		// That is more than a pipe holds, so the command is reading once it is written.
		_, err = io.WriteString(stdin, rows)
		require.NoError(t, err)
		require.NoError(t, cmd.Process.Signal(sent))
		require.Error(t, cmd.Wait())

		assert.Equal(t, exitFailure, cmd.ProcessState.ExitCode())
		assert.Equal(t, "kernfit: interrupted\n", stderr.String())
		assertHolds(t, output, "good")
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Len(t, left, 1)
	}
}

func assertHolds(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
}

func TestARepeatedSIGTERMKeepsTheInterruptedModel(t *testing.T) {
	dir := t.TempDir()
	long := strings.Repeat("m", 245) + ".json"
	cmd := exec.CommandContext(t.Context(), "kernfit", "fit", "-", "--drop-missing", "--restarts", "100000", "--workers", "1", "-o", filepath.Join(dir, long))
	cmd.Stdin = strings.NewReader(sampled(200, math.Sin) + "1,\n")
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = bufio.NewReader(stderr).ReadString('\n') // the note of the dropped row, just before the search
	require.NoError(t, err)
	time.Sleep(500 * time.Millisecond) // for a first value of the likelihood

	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for len(done) == 0 {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		time.Sleep(100 * time.Microsecond)
	}
	require.Error(t, <-done)
	assert.Equal(t, exitFailure, cmd.ProcessState.ExitCode())
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, left, 1)
	assert.Equal(t, strings.Repeat("m", 238)+".interrupted.json", left[0].Name())
}

func TestAClosedPipeLosesNoFile(t *testing.T) {
	dir := t.TempDir()
	for _, model := range []string{filepath.Join(dir, "model.json"), "-"} {
		page := filepath.Join(t.TempDir(), "fit.html")
		reader, writer, err := os.Pipe()
		require.NoError(t, err)
		require.NoError(t, reader.Close())
		cmd := exec.CommandContext(t.Context(), "kernfit", "fit", casesDir+"missing_cell.csv", "--drop-missing", "-o", model, "--report", page)
		cmd.Stdout, cmd.Stderr = writer, writer
		require.Error(t, cmd.Run())
		require.NoError(t, writer.Close())
		assert.FileExists(t, page)
	}
	assert.FileExists(t, filepath.Join(dir, "model.json"))
}
