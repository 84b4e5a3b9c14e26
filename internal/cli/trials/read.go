package trials

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/tune"
)

// Optuna's trials_dataframe puts this before each parameter's name, and tells a
// failed trial from a running one only in a column of its own.
const (
	optunaPrefix = "params_"
	optunaState  = "state"
)

// absent is the position of a column that a table lacks.
const absent = -1

// A reader matches a table to a study's parameters and outputs.
type reader struct {
	*table.Reader
	Table
	columns       []int // of the parameters
	outputs       []int // none if there are no results, so that every row is pending
	number, state int
	hasBlank      []bool // for each column, whether any trial leaves it empty
}

// Read reads the trials of a table. If no outputs are named, the results are in
// ValueColumn, or else in the last column. An empty file holds no trials.
func Read(src io.Reader, format table.Format, params []tune.Param, outputs []string, notef Notef) (*Table, error) {
	names := outputs
	if len(names) == 0 {
		names = []string{ValueColumn}
	}
	r, err := open(src, format, params, names)
	if errors.Is(err, table.ErrEmpty) {
		return &Table{Params: params}, nil
	}
	if err != nil {
		return nil, err
	}
	err = r.findOutputs(names)
	switch {
	case len(outputs) == 0 && (errors.Is(err, table.ErrNoColumn) || errors.Is(err, errTwoRoles)):
		err = r.readWithLast(notef)
	case errors.Is(err, table.ErrNoColumn) && len(r.unused()) == 0 && len(outputs) > 1:
		r.outputs = nil // earlier suggestions, as they were printed
		err = r.readRows()
	case err == nil:
		err = r.readRows()
	}
	if err != nil {
		return nil, err
	}
	return &r.Table, nil
}

// open finds the parameters' columns.
func open(src io.Reader, format table.Format, params []tune.Param, outputs []string) (*reader, error) {
	expected := slices.Concat(Names(params), outputs)
	for _, p := range params {
		expected = append(expected, optunaPrefix+p.Name)
	}
	rows, err := table.Open(src, format, expected...)
	if err != nil {
		return nil, err
	}
	r := &reader{Reader: rows, Table: Table{Params: slices.Clone(params)}, number: absent, state: absent, hasBlank: make([]bool, len(rows.Header()))}
	for _, p := range params {
		j, err := r.Index(p.Name)
		if exported := slices.Index(r.Header(), optunaPrefix+p.Name); exported != absent && !slices.Contains(Names(params), optunaPrefix+p.Name) {
			j, err = exported, nil
		}
		if err != nil {
			return nil, err
		}
		if slices.Contains(r.columns, j) {
			return nil, fmt.Errorf("two parameters would share the column %q", r.Header()[j])
		}
		r.columns = append(r.columns, j)
	}
	if strings.HasPrefix(r.Header()[r.columns[0]], optunaPrefix) {
		r.state = r.spare(optunaState)
	}
	return r, nil
}

// spare returns the column of that name, unless it is a parameter or an output.
func (r *reader) spare(name string) int {
	if j := slices.Index(r.Header(), name); !slices.Contains(r.columns, j) && !slices.Contains(r.outputs, j) {
		return j
	}
	return absent
}

var errTwoRoles = errors.New("cannot be a result and also a parameter or another result")

func (r *reader) findOutputs(names []string) error {
	for _, name := range names {
		j, err := r.Index(name)
		if err != nil {
			return err
		}
		if slices.Contains(r.columns, j) || slices.Contains(r.outputs, j) {
			return fmt.Errorf("the column %q %w", r.Header()[j], errTwoRoles)
		}
		r.outputs = append(r.outputs, j)
	}
	return nil
}

// unused lists the named columns that are not parameters.
func (r *reader) unused() (names []string) {
	for j, name := range r.Header() {
		if name != "" && !slices.Contains(r.columns, j) {
			names = append(names, name)
		}
	}
	return names
}

// readWithLast takes the results from the last column, unless that is in doubt.
func (r *reader) readWithLast(notef Notef) error {
	others, last := r.unused(), len(r.Header())-1
	unclear := fmt.Errorf("name the column of results with --target: the table has %q besides the parameters", others)
	if !slices.Contains(r.columns, last) {
		r.outputs = []int{last}
	} else if len(others) > 0 {
		return unclear
	}
	err := r.readRows()
	counts := r.Counts()
	switch cell, badCell := errors.AsType[*table.CellError](err); {
	case len(others) < 2:
	case err == nil && counts.Pending > 0 && counts.Succeeded == 0, badCell && cell.Column == r.Header()[last]:
		return errors.Join(err, unclear)
	case err == nil:
		notef("taking the results from the last column, %q; --target names another", r.Header()[last])
	}
	return err
}

func (r *reader) readRows() error {
	for {
		row, err := r.Next()
		if errors.Is(err, io.EOF) {
			r.LastNumber = max(r.LastNumber, len(r.Rows))
			return nil
		}
		if err != nil {
			return err
		}
		if err := r.readRow(row); err != nil {
			return err
		}
	}
}

func (r *reader) readRow(row table.Row) (err error) {
	if !slices.ContainsFunc(slices.Concat(r.columns, r.outputs), func(j int) bool { return row.Cells[j] != "" }) {
		return nil // only a remark, or a run number written out in advance
	}
	if len(r.Rows) >= Max {
		return fmt.Errorf("line %d: there are more than the limit of %d trials", row.Line, Max)
	}
	for j, cell := range row.Cells {
		r.hasBlank[j] = r.hasBlank[j] || cell == ""
	}
	trial := Row{Line: row.Line}
	trial.X, err = r.point(row)
	if err != nil {
		return err
	}
	trial.State, trial.Values, err = r.result(row)
	if err != nil {
		return err
	}
	if r.state != absent {
		state := strings.TrimPrefix(row.Cells[r.state], "TrialState.")
		trial.cutShort = state != "COMPLETE"
		if state == "FAIL" || state == "PRUNED" { // a pruned trial's value is not its last
			trial.State, trial.Values = Failed, nil
		}
	}
	if r.number != absent {
		number, _ := strconv.ParseInt(row.Cells[r.number], 10, 32) // a row added by hand may have none
		r.LastNumber = max(r.LastNumber, int(number))
	}
	r.Rows = append(r.Rows, trial)
	return nil
}

// NoteDropped names the levels that are not listed, since one may be mistyped.
func NoteDropped(params []tune.Param, notef Notef) {
	const shown = 10
	for _, p := range params {
		if len(p.Dropped) > 0 {
			notef("--param %s does not list %.80q: trials there inform the model, but no more are chosen, and none is recommended",
				p.Name, p.Dropped[:min(len(p.Dropped), shown)])
		}
	}
}
