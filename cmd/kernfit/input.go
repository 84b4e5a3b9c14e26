package main

import (
	"errors"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cli/table"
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

// noteRows names the target, unless that is empty, as it is for the only one.
func noteRows(cmd *cobra.Command, path string, notes table.Notes, target string) {
	if target != "" {
		target = ", for " + strconv.Quote(target)
	}
	for _, note := range notes.List() {
		notef(cmd, "%s: %s%s", inputName(path), note, target)
	}
}

// loadTargets reads a model file.
func loadTargets(cmd *cobra.Command, path string) ([]kernfit.Target, error) {
	return readInput(cmd, path, func(r io.Reader) ([]kernfit.Target, error) { return kernfit.LoadTargets(r) })
}
