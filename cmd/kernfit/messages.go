package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/cli/report"
)

// message is a note or an error. Programs get it whole, and people only its text.
type message struct {
	Text   string `json:"text"`
	Code   string `json:"code,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column string `json:"column,omitempty"`

	laidOut bool // in lines, as an error in the command line is, which quotes no file
}

// The codes of messages, by which the Python package knows them.
const (
	codeUsage      = "usage"
	codeData       = "data"
	codeAllPending = "all-pending"
	codeFailure    = "failure"
	codeLabels     = "labels" // a note that text was taken as labels
)

const jsonMessagesFlag = "json-messages"

func wantsJSONMessages(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool(jsonMessagesFlag) // false, if the flags were not parsed
	return wanted
}

// write sends a message to standard error. If that fails, there is nowhere else to say so.
func (m message) write(cmd *cobra.Command) {
	lines := []string{m.Text}
	if m.laidOut {
		lines = strings.Split(strings.ReplaceAll(m.Text, "\t", "  "), "\n")
	}
	var text strings.Builder // which reaches a terminal, even by way of JSON
	for _, line := range lines {
		_ = writeLine(&text, line)
	}
	m.Text = strings.TrimSuffix(text.String(), "\n")
	if wantsJSONMessages(cmd) {
		_ = json.NewEncoder(cmd.ErrOrStderr()).Encode(m)
	} else {
		fmt.Fprintln(cmd.ErrOrStderr(), "kernfit: "+m.Text)
	}
}

// notef writes a message that has no code.
func notef(cmd *cobra.Command, format string, args ...any) {
	message{Text: fmt.Sprintf(format, args...)}.write(cmd)
}

// notesOf is notef, for a package that knows nothing of commands.
func notesOf(cmd *cobra.Command) func(string, ...any) {
	return func(format string, args ...any) { notef(cmd, format, args...) }
}

// writeLine spells out whatever in text would act on a terminal, a newline too.
func writeLine(w io.Writer, text string) error { return report.Rows(w, [][]string{{text}}) }

// messages returns a message for each error that err joins, behind whatever wraps
// them all, such as a file's name. A reader that has gone, as head does, needs none.
func messages(err error) (all []string) {
	text := err.Error()
	if joined, ok := err.(interface{ Unwrap() []error }); ok && text == errors.Join(joined.Unwrap()...).Error() {
		for _, part := range joined.Unwrap() {
			all = append(all, messages(part)...)
		}
		return all
	}
	inner := errors.Unwrap(err)
	switch {
	case inner == nil && errors.Is(err, errReaderGone):
		return nil
	case inner == nil || !strings.HasSuffix(text, inner.Error()):
		return []string{text}
	}
	for _, message := range messages(inner) {
		all = append(all, strings.TrimSuffix(text, inner.Error())+message)
	}
	return all
}

// terminalWriter passes whole lines through writeLine. A table or JSON keeps its
// exact text in a file or a pipe, but must not act on a terminal.
type terminalWriter struct {
	terminal io.Writer
	partial  []byte
}

func (w *terminalWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		text, whole := bytes.CutSuffix(piece, []byte("\n"))
		w.partial = append(w.partial, text...)
		if !whole {
			break
		}
		if err := w.flush(); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (w *terminalWriter) flush() error {
	line := string(w.partial)
	w.partial = w.partial[:0]
	return writeLine(w.terminal, line)
}

// Close writes a last line that has no end.
func (w *terminalWriter) Close() error {
	if len(w.partial) == 0 {
		return nil
	}
	return w.flush()
}
