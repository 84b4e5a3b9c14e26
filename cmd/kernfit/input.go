package main

import (
	"errors"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cli/report"
)

// readInput hands a file, or standard input for "-", to read. Errors name the
// file. On Ctrl-C it returns at once, and leaves read to end with the process.
func readInput[T any](cmd *cobra.Command, path string, read func(io.Reader) (T, error)) (T, error) {
	v, err := interruptible(cmd.Context(), func() (v T, err error) {
		file, err := openInput(cmd, path)
		if err != nil {
			return v, err
		}
		defer func() { _ = file.Close() }() // it was only read
		return read(file)
	})
	return v, inFile(path, err)
}

func openInput(cmd *cobra.Command, path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(path)
}

func inputName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// oneStdin refuses "-" for more than one of a command's inputs.
func oneStdin(paths ...string) error {
	if at := slices.Index(paths, "-"); at >= 0 && slices.Contains(paths[at+1:], "-") {
		return usageError{errors.New("only one file can be - (standard input)")}
	}
	return nil
}

// noteDropped names the target, unless that is empty, as it is for the only one.
func noteDropped(cmd *cobra.Command, path string, dropped int, target string) {
	if target != "" {
		target = ", for " + strconv.Quote(target)
	}
	if dropped > 0 {
		notef(cmd, "%s: dropped %s with a missing value%s", inputName(path), report.Plural(dropped, "row"), target)
	}
}

// loadTargets reads a model file.
func loadTargets(cmd *cobra.Command, path string) ([]kernfit.Target, error) {
	return readInput(cmd, path, func(r io.Reader) ([]kernfit.Target, error) { return kernfit.LoadTargets(r) })
}
