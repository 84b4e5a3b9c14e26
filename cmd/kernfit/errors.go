package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/objective"
)

var errInterrupted = errors.New("interrupted")

// failure is an error from a command's work. Any other comes from cobra's
// reading of the command line, and so is wrong usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func markFailures(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := run(cmd, args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// usageError is wrong usage that a command finds for itself.
type usageError struct{ error }

// fileError is an error that names its file.
type fileError struct {
	path  string
	cause error
}

func (e fileError) Error() string { return inputName(e.path) + ": " + e.cause.Error() }
func (e fileError) Unwrap() error { return e.cause }

// inFile names the file that err is about, unless it is nil or names one already.
func inFile(path string, err error) error {
	if err == nil || errors.As(err, &fileError{}) {
		return err
	}
	return fileError{path, withoutPath(err)}
}

// withoutPath drops the system call and the name that package os puts before a cause.
func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// atLines rewords an error about rows with their lines in the file.
func atLines(lines []int, err error) error {
	var bad *objective.RowError
	switch {
	case !errors.As(err, &bad):
		return err
	case len(bad.Rows) == 1:
		return fmt.Errorf("line %d: %s", lines[bad.Rows[0]], bad.Cause)
	}
	return fmt.Errorf("lines %d and %d: %s", lines[bad.Rows[0]], lines[bad.Rows[1]], bad.Cause)
}
