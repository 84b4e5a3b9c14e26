package trials

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/tune"
)

// Log is a CSV file with a line for each finished trial. A line counts only
// once its line end is there, and lines are only ever added.
type Log struct {
	path   string
	layout Layout
	notef  Notef

	file    *os.File
	width   int
	columns []int // of the parameters, and then of the outputs
	number  int   // the column of the trials' numbers, or absent
	// opening is what the file lacks of its header. It is written with the first
	// trial, so that a run which finishes none leaves the file free for any other.
	opening []byte
	broken  error // a write that failed, and may have left part of a line
}

// Layout says what a log holds.
type Layout struct {
	Params  []tune.Param
	Outputs []string
	// Numbered gives a new log a NumberColumn.
	Numbered bool
	// Ignored are columns of an existing log that are not parameters.
	Ignored []string
}

// NewLayout refuses names and levels that would not read back from a line of a log.
func NewLayout(params []tune.Param, outputs []tune.Output, numbered bool, ignored []string) (Layout, error) {
	l := Layout{Params: params, Outputs: OutputNames(outputs), Ignored: ignored}
	if len(outputs) == 0 {
		l.Outputs = []string{ValueColumn}
	}
	words := l.header()
	l.Numbered = numbered && !slices.Contains(words, NumberColumn)
	for _, p := range params {
		if slices.Contains(l.Outputs, p.Name) {
			return l, fmt.Errorf("%q is the column of results, so a parameter needs another name", p.Name)
		}
		words = slices.Concat(words, p.Levels, p.Dropped)
	}
	for _, word := range words {
		if word == "" || word != strings.TrimSpace(word) || strings.ContainsAny(word, "\r\n\x00") {
			return l, fmt.Errorf("a log cannot hold %q: a name or level must be one line, not empty, with no space at either end", word)
		}
	}
	return l, nil
}

func (l Layout) header() []string {
	names := slices.Concat(Names(l.Params), l.Outputs)
	if l.Numbered {
		return slices.Insert(names, 0, NumberColumn)
	}
	return names
}

var errLogInUse = errors.New("another kernfit tune is using this log; wait for it, or give this run a log of its own")

// OpenLog creates the log if need be, and holds it until it is closed.
func OpenLog(path string, layout Layout, notef Notef) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot write: %w", errors.Unwrap(err))
	}
	if err := lockFile(file); errors.Is(err, errLogInUse) {
		return nil, errors.Join(err, file.Close())
	} else if err != nil {
		notef("%s cannot be locked (%v), so a second run on it would not be noticed", path, err)
	}
	l := &Log{path: path, layout: layout, notef: notef, file: file, width: len(layout.header()), number: absent}
	for j := range l.width {
		l.columns = append(l.columns, j)
	}
	if layout.Numbered {
		l.number, l.columns = 0, l.columns[1:]
	}
	return l, nil
}

// Close lets another run take the log.
func (l *Log) Close() error { return l.file.Close() }

// IsNumbered reports whether the log records the trials' numbers.
func (l *Log) IsNumbered() bool { return l.number != absent }

// Resume hands the log's trials to accept. It changes nothing in a file that it
// refuses, or that accept does.
func (l *Log) Resume(accept func(*Table) error) error {
	const limit = 1 << 28
	content, err := io.ReadAll(io.LimitReader(l.file, limit))
	if err != nil {
		return err
	}
	if len(content) == limit {
		return fmt.Errorf("it has reached the limit of %d MiB for a log", limit>>20)
	}
	header := table.AppendHeader(nil, l.layout.header())
	empty := &Table{Params: l.layout.Params}
	if rest, ok := bytes.CutPrefix(header, content); ok {
		l.opening = rest
		return accept(empty)
	}
	whole := bytes.LastIndexAny(content, "\r\n") + 1
	if whole == 0 { // only a header, which is no trial and so cannot be mistaken for one
		whole, l.opening = len(content), []byte("\n")
	}
	tail := content[whole:]
	unfinished := len(bytes.TrimSpace(tail)) > 0
	t, err := l.read(content[:whole])
	if errors.Is(err, table.ErrEmpty) && !unfinished {
		l.opening = append(l.opening, header...)
		return accept(empty)
	}
	if err != nil {
		return err
	}
	NoteDropped(t.Params, l.notef)
	if err := accept(t); err != nil || !unfinished {
		return err
	}
	if err := l.setAside(tail, whole); err != nil {
		return err
	}
	l.notef("%s: the last line, %.200q, has no line end, so it may be cut short and does not count. It is now in %s; if it is complete, move it back with its line end",
		l.path, tail, l.asidePath())
	return nil
}

// read takes in complete lines, if more like them can safely be added.
func (l *Log) read(content []byte) (*Table, error) {
	advice := "a log is comma-separated UTF-8, with a column for each --param and for " + strings.Join(l.layout.Outputs, ", ")
	if bytes.IndexByte(content, 0) >= 0 {
		return nil, errors.New("it has zero bytes, as a workbook or UTF-16 does; " + advice)
	}
	r, err := open(bytes.NewReader(content), table.Format{Delimiter: "comma", Decimal: "point", Header: true}, l.layout.Params, l.layout.Outputs)
	if err == nil {
		err = r.findOutputs(l.layout.Outputs)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, advice)
	}
	if hasShortHeader(content, r.Header(), r.outputs[0]) {
		return nil, errors.New("its header has no cell above the row names, so lines cannot be added to it; in R, save it with write.csv, or with row.names = FALSE")
	}
	if !slices.Contains(l.layout.Ignored, NumberColumn) {
		r.number = r.spare(NumberColumn)
	}
	if err := r.readRows(); err != nil {
		return nil, err
	}
	for j, name := range r.Header()[:slices.Min(r.outputs)] {
		// An earlier run's parameter would be filled in on every line.
		if name != "" && !r.hasBlank[j] && j != r.number && !slices.Contains(r.columns, j) && !slices.Contains(l.layout.Ignored, name) {
			return nil, fmt.Errorf("its column %q looks like a parameter that this run lacks; give it as a --param, or use another log, or pass --ignore with its name if it is no parameter", name)
		}
	}
	l.width, l.columns, l.number = len(r.Header()), slices.Concat(r.columns, r.outputs), r.number
	return &r.Table, nil
}

// hasShortHeader reports whether the line that names column j has fewer cells
// than the table has columns, as R's write.table leaves it.
func hasShortHeader(content []byte, header []string, j int) bool {
	lines := csv.NewReader(bytes.NewReader(content))
	lines.FieldsPerRecord, lines.LazyQuotes, lines.TrimLeadingSpace = -1, true, true
	for header[0] == "" {
		cells, err := lines.Read()
		if err != nil {
			break
		}
		if len(cells) == len(header)-1 && strings.TrimSpace(cells[j-1]) == header[j] {
			return true
		}
	}
	return false
}

func (l *Log) asidePath() string { return l.path + ".unfinished" }

// setAside moves the log's tail, which begins at offset, to a file beside it.
func (l *Log) setAside(tail []byte, offset int) error {
	aside, err := os.OpenFile(l.asidePath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		err = errors.Join(appendDurably(aside, slices.Concat(tail, []byte("\n"))), aside.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot move its unfinished last line to %s: %w", l.asidePath(), err)
	}
	return os.Truncate(l.path, int64(offset)) // Windows truncates no file that is open for appending
}

// Add returns once the trial is on disk. If it cannot be, the error quotes it.
// The params must list every level of the trial. It is not safe for concurrent calls.
func (l *Log) Add(params []tune.Param, number int, t tune.Trial) error {
	own, values := Cells(Columns(params), t.X), t.Outputs
	if values == nil {
		values = []float64{t.Value}
	}
	for _, v := range values {
		if t.Partial && math.IsNaN(v) {
			own = append(own, "")
		} else {
			own = append(own, table.FormatNumber(v))
		}
	}
	cells := make([]string, l.width)
	for k, cell := range own {
		cells[l.columns[k]] = cell
	}
	if l.IsNumbered() {
		cells[l.number] = strconv.Itoa(number)
	}
	line := table.AppendRow(nil, cells)
	if l.broken == nil {
		l.broken = appendDurably(l.file, append(l.opening, line...))
	}
	l.opening = nil
	if l.broken == nil && !l.isInPlace() {
		l.broken = errors.New("it was moved or replaced during the run")
	}
	if l.broken != nil {
		return fmt.Errorf("%s: %w; add this trial by hand: %s", l.path, l.broken, strings.TrimSpace(string(line)))
	}
	return nil
}

func (l *Log) isInPlace() bool {
	named, errNamed := os.Stat(l.path)
	open, errOpen := l.file.Stat()
	return errNamed == nil && errOpen == nil && os.SameFile(named, open)
}

// appendDurably syncs the file and its name, which may be new.
func appendDurably(file *os.File, data []byte) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	path, _ := filepath.EvalSymlinks(file.Name()) // a file that is gone has no name to sync
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_, _ = dir.Sync(), dir.Close() // not every system can sync a directory
	}
	return nil
}
