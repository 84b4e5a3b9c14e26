package table

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/kernfit/kernfit/internal/memory"
)

// Training is a whole training set. Levels are sorted, so that the order of the
// rows does not affect them.
type Training struct {
	Schema
	Data
	Notes
	Labels  []string // inputs that were found to hold labels, without being declared
	Remarks []string // columns left out as identifiers, remarks or empty

	classes *field // the target, if it holds labels
}

// ReadTraining reads a table of at least one row, one input and a target.
// Its error joins all the problems that it finds.
func ReadTraining(src io.Reader, f Format, sel Selection) (*Training, error) {
	const (
		batchCells = 1 << 18 // read between two looks at the memory
		cellBytes  = 56      // beyond the data: about what fitting and saving a large table take, for each cell and line number
	)
	if sel.NoiseVar != "" && sel.NoiseSD != "" {
		return nil, errors.New("give --noise-var or --noise-sd, not both")
	}
	named := slices.Concat([]string{sel.Target, sel.NoiseVar, sel.NoiseSD, sel.Exposure, sel.Trials}, sel.Groups, sel.Inputs, sel.Ignore, sel.Categorical)
	r, err := Open(src, f, named...)
	switch {
	case err != nil:
		return nil, err
	case len(r.head) == 0 && errors.Is(r.headErr, io.EOF):
		return nil, errors.New("the table has a header but no rows")
	case len(r.head) == 0:
		return nil, r.headErr
	}
	d, t := &decoder{Reader: r, dropMissing: sel.DropMissing}, &Training{Schema: Schema{Missing: f.Missing}}
	inputs := t.selectColumns(d, sel)
	for err == nil {
		err = d.read(batchCells/r.width, func(Row, bool) {})
		rows := len(d.data.Lines)
		need := cellBytes * uint64(rows) * uint64(len(d.fields)+1)
		if tooLarge := memory.Require(need, fmt.Sprintf("a fit of %d rows or more", rows)); tooLarge != nil {
			return nil, tooLarge
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(d.data.Y) == 0 {
		return nil, fmt.Errorf("each of the %d rows has a missing value", d.notes.Dropped.Count)
	}
	t.Data, t.Notes = d.data, d.notes
	t.setInputs(inputs)
	switch {
	case t.classes != nil:
		return t, t.numberClasses(func(y float64) string { return t.classes.Levels[int(y)] })
	case sel.Holds == Classes:
		return t, t.AsClasses()
	}
	return t, nil
}

// setInputs describes the inputs, and renumbers their labels in sorted order.
func (t *Training) setInputs(inputs []*field) {
	for k, f := range inputs {
		sorted := slices.Sorted(slices.Values(f.Levels))
		t.Inputs = append(t.Inputs, Column{Name: f.Name, Date: f.Date, Levels: sorted, Group: f.Group, Size: f.Size})
		if !f.labels {
			continue
		}
		rank := make([]int, len(sorted))
		for i, label := range f.Levels {
			rank[i], _ = slices.BinarySearch(sorted, label)
		}
		for i := k; i < len(t.X); i += len(inputs) {
			t.X[i] = float64(rank[int(t.X[i])])
		}
	}
}
