//go:build unix

package main

import (
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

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
	require.ErrorContains(t, flags.deliver(cmd, &progress{}, model, 0), "interrupted: this is the best model so far")
	assert.Contains(t, stdout.String(), "length.x1")
	assertHolds(t, flags.model, "good")
	assert.NoFileExists(t, flags.page)

	cmd.SetContext(t.Context())
	aside, err := loadModel(cmd, filepath.Join(dir, "model.interrupted.json"))
	require.NoError(t, err)
	assert.Equal(t, model.Params(), aside.Params())
}

func TestCtrlCEndsACommandThatWaitsForInput(t *testing.T) {
	model := fitAndSave(t, "", casesDir+"base.csv").path
	rows := sampled(20_000, math.Sin)
	for _, args := range [][]string{{"fit"}, {"predict", model}} {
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
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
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
