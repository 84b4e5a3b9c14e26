package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// isStdout reports whether path is another name for standard output.
func isStdout(path string) bool { return path == "-" || isOpenAs(path, os.Stdout) }

func isOpenAs(path string, file *os.File) bool {
	named, errNamed := os.Stat(path)
	open, errOpen := file.Stat()
	return errNamed == nil && errOpen == nil && os.SameFile(named, open)
}

// isStream reports whether path is to be written into, rather than replaced.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir() ||
		isStdout(path) || isOpenAs(path, os.Stderr) || strings.HasPrefix(path, "/dev/fd/")
}

// checkOutput finds out, before any long work, whether writeOutput can write
// path without harm to the inputs. An empty path is no output, and passes.
func checkOutput(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	output := statRegular(path, os.Stdout)
	for _, input := range inputs {
		if os.SameFile(output, statRegular(input, os.Stdin)) {
			return usageError{fmt.Errorf("%s is an input, and writing to it would destroy it: choose another output", inputName(input))}
		}
	}
	if isStream(path) {
		return nil
	}
	// Renaming would replace even a file that is protected from writing.
	if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		_ = file.Close() // nothing was written
	} else if !errors.Is(err, fs.ErrNotExist) {
		return cannotWrite(path, err)
	}
	probe, err := createBeside(resolve(path))
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	return cannotWrite(path, err)
}

// statRegular describes path, or dash if path is "-". It returns nil unless that is a regular file.
func statRegular(path string, dash *os.File) fs.FileInfo {
	info, err := os.Stat(path)
	if path == "-" {
		info, err = dash.Stat()
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return info
}

// writeOutput hands a buffered writer for path, "-" being standard output, to
// write. A file is replaced in one step, and only if write succeeds.
func writeOutput(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	buffered := func(dst io.Writer) error {
		if isTerminal(dst) {
			terminal := &terminalWriter{terminal: dst}
			return cmp.Or(write(terminal), terminal.Close())
		}
		w := bufio.NewWriter(namedWriter{dst, path})
		return cmp.Or(write(w), w.Flush()) // after a failure too, so that a stream ends on a whole line
	}
	switch {
	case isStdout(path):
		return buffered(cmd.OutOrStdout())
	case !isStream(path):
		return replaceFile(path, buffered)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return cannotWrite(path, err)
	}
	return errors.Join(buffered(file), cannotWrite(path, file.Close()))
}

var errReaderGone = errors.New("standard output is closed")

// namedWriter's errors name the output, not its temporary file.
type namedWriter struct {
	dst  io.Writer
	path string
}

func (w namedWriter) Write(p []byte) (int, error) {
	n, err := w.dst.Write(p)
	if errors.Is(err, syscall.EPIPE) && isStdout(w.path) {
		return n, errReaderGone
	}
	return n, cannotWrite(w.path, err)
}

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	if path == "-" {
		path = "standard output"
	}
	return fileError{path, fmt.Errorf("cannot write: %w", withoutPath(err))}
}
