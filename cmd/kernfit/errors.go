package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/tune"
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

// lineError is an error about rows, which starts by naming their lines in the file.
type lineError struct {
	error
	line int // the first of them
}

// atLines rewords an error about rows with their lines in the file.
func atLines(lines []int, err error) error {
	bad, ok := errors.AsType[*objective.RowError](err)
	if !ok {
		return err
	}
	first := lines[bad.Rows[0]]
	if len(bad.Rows) == 1 {
		return lineError{fmt.Errorf("line %d: %s", first, bad.Cause), first}
	}
	return lineError{fmt.Errorf("lines %d and %d: %s", first, lines[bad.Rows[1]], bad.Cause), first}
}

// describeError returns all of an error's message but its text. Of several faults, it places the first.
func describeError(err error) message {
	m := message{Failed: true, Code: codeFailure}
	cell, inCell := errors.AsType[*table.CellError](err)
	rows, inRows := errors.AsType[lineError](err)
	switch {
	case !errors.As(err, &failure{}):
		m.Code, m.laidOut = codeUsage, true
	case errors.As(err, &usageError{}):
		m.Code = codeUsage
	case inCell:
		m.Code, m.Line, m.Column = codeData, cell.Line, cell.Column
	case inRows:
		m.Code, m.Line = codeData, rows.line
	case errors.Is(err, tune.ErrAllPending):
		m.Code = codeAllPending
	}
	return m
}
