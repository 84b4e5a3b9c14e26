package table

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/kernfit/kernfit/internal/memory"
)

// Selection chooses the columns and rows of a training set.
type Selection struct {
	Target      string   // --target; by default the last column that is neither ignored nor noise
	Inputs      []string // --inputs; by default all the others but row numbers, identifiers and remarks
	Ignore      []string // --ignore
	Categorical []string // --categorical: inputs whose cells are labels, even if they look like numbers
	NoiseVar    string   // --noise-var
	NoiseSD     string   // --noise-sd
	ExactLevels bool     // --exact-levels: labels such as Aa and aa are meant to differ
	Classes     bool     // whether the target may be two labels
	DropMissing bool     // --drop-missing
}

// Training is a whole training set. Levels are sorted, so that the order of the
// rows does not affect them.
type Training struct {
	Schema
	Data
	Dropped int      // rows left out for a missing value
	Labels  []string // inputs that were found to hold labels, without being declared
	Remarks []string // columns left out as identifiers or remarks

	classes *field // the target, if it holds labels
}

// ReadTraining reads a table of at least one complete row, one input and a target.
// Its error joins all the problems that it finds.
func ReadTraining(src io.Reader, f Format, sel Selection) (*Training, error) {
	const (
		batchCells = 1 << 18 // read between two looks at the memory
		cellBytes  = 56      // beyond the data: about what fitting and saving a large table take, for each cell and line number
	)
	if sel.NoiseVar != "" && sel.NoiseSD != "" {
		return nil, errors.New("give --noise-var or --noise-sd, not both")
	}
	named := slices.Concat([]string{sel.Target, sel.NoiseVar, sel.NoiseSD}, sel.Inputs, sel.Ignore, sel.Categorical)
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
	inputs := t.choose(d, sel)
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
		return nil, fmt.Errorf("each of the %d rows has a missing value", d.dropped)
	}
	t.Data, t.Dropped = d.data, d.dropped
	for k, f := range inputs {
		sorted := slices.Sorted(slices.Values(f.Levels))
		rank := make([]int, len(sorted))
		for i, label := range f.Levels {
			rank[i], _ = slices.BinarySearch(sorted, label)
		}
		for i := k; f.labels && i < len(t.X); i += len(inputs) {
			t.X[i] = float64(rank[int(t.X[i])])
		}
		t.Inputs = append(t.Inputs, Column{Name: f.Name, Date: f.Date, Levels: sorted})
	}
	if t.classes != nil {
		return t, t.numberClasses(t.classes.Levels, func(y float64) string { return t.classes.Levels[int(y)] })
	}
	return t, nil
}

// AsClasses turns a target of two numbers into 0 and 1, unless it is of classes already.
func (t *Training) AsClasses() error {
	if t.Classes != nil {
		return nil
	}
	var labels []string
	for _, y := range slices.Compact(slices.Sorted(slices.Values(t.Y))) {
		labels = append(labels, classLabel(y))
	}
	if slices.Equal(labels, []string{"0"}) || slices.Equal(labels, []string{"1"}) {
		labels = []string{"0", "1"}
	}
	return t.numberClasses(labels, classLabel)
}

// numberClasses makes the target 1 for the later of two labels, and 0 for the other.
func (t *Training) numberClasses(labels []string, labelOf func(y float64) string) error {
	t.Classes = slices.Clone(labels)
	if t.classes != nil {
		slices.Sort(t.Classes)
	}
	if len(labels) != 2 {
		err := fmt.Errorf("the target %s must hold numbers or exactly two classes, and has %s; choose another with --target or --ignore, or merge classes", quote(t.Target), list(t.Classes))
		seen := map[float64]bool{}
		for i, y := range t.Y {
			seen[y] = true
			if len(seen) > 2 {
				return fmt.Errorf("line %d: %w", t.Lines[i], err)
			}
		}
		return err
	}
	for i, y := range t.Y {
		t.Y[i] = float64(slices.Index(t.Classes, labelOf(y)))
	}
	return nil
}

// choose gives d the columns to read, and returns the inputs among them.
// What is wrong with the choice is among d's faults.
func (t *Training) choose(d *decoder, sel Selection) []*field {
	const ignored, input = "ignored", "an input"
	roles := make([]string, d.width)
	assign := func(role string, names ...string) (positions []int) {
		for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }) {
			found, err := d.indices(name)
			if role != ignored {
				_, err = d.Index(name)
			}
			d.faults.add(err)
			for _, j := range found {
				if roles[j] != "" && roles[j] != role {
					d.faults.add(fmt.Errorf("column %s cannot be both %s and %s", quote(name), roles[j], role))
				}
				roles[j] = role
				if !slices.Contains(positions, j) {
					positions = append(positions, j)
				}
			}
		}
		return positions
	}
	assign(ignored, sel.Ignore...)
	noise := assign("the noise", sel.NoiseVar, sel.NoiseSD)
	inputs := assign(input, slices.Concat(sel.Inputs, sel.Categorical)...)
	categorical := assign(input, sel.Categorical...)
	target := assign("the target", sel.Target)
	var rest []int
	for j, role := range roles {
		if role == input || role == "" && !d.isFiller(j) {
			rest = append(rest, j)
		}
	}
	if sel.Target == "" && len(rest) > 0 {
		rest, target = rest[:len(rest)-1], rest[len(rest)-1:]
		if roles[target[0]] == input {
			d.faults.add(fmt.Errorf("the last column, %s, is an input; name the target with --target", quote(d.names[target[0]])))
		}
	}
	if d.faults != nil { // the cells would be judged in the wrong roles
		return nil
	}
	if len(sel.Inputs) == 0 {
		inputs = rest
	}
	for _, j := range inputs {
		t.addInput(d, j, roles[j] == input, slices.Contains(categorical, j), sel.ExactLevels)
	}
	fields := d.fields
	if len(fields) == 0 || len(target) == 0 {
		err := fmt.Errorf("a fit needs an input and a target, but the table has only %s; check --delimiter, --inputs and --ignore", list(d.names))
		if t.Remarks != nil {
			err = fmt.Errorf("%w; text that differs in nearly every row, as in %s, is an input only with --categorical", err, list(t.Remarks))
		}
		d.faults.add(err)
		return nil
	}
	t.Target = d.names[target[0]]
	if holds := d.contentOf(target[0]); sel.Classes && holds == labels {
		t.classes = d.addClasses(target[0], sel.ExactLevels)
	} else {
		d.addTarget(target[0])
	}
	if noise != nil {
		t.Noise, t.NoiseIsSD = d.names[noise[0]], sel.NoiseSD != ""
		d.addNoise(noise[0], t.NoiseIsSD)
	}
	for _, f := range d.fields {
		d.faults.add(d.checkName(f.at, roles[f.at] != ""))
	}
	return fields
}

// addInput takes column j for what it holds. Only one that nobody asked for can be left out.
func (t *Training) addInput(d *decoder, j int, asked, categorical, exact bool) {
	column, holds := Column{Name: d.names[j]}, labels
	if !categorical {
		holds = d.contentOf(j)
	}
	// A header such as name,2020,2021 shows itself only by a word that never comes again.
	first, text := d.head[0], holds == labels || holds == remarks
	if text && !categorical && d.headless && !d.format.NoHeader && first.Cells[j] != "" &&
		!slices.ContainsFunc(d.head[1:], func(row Row) bool { return row.Cells[j] == first.Cells[j] }) {
		d.faults.add(fmt.Errorf("line %d is either data or column names, some of them numbers; pass --no-header or --header", first.Line))
	}
	switch {
	case !text:
		column.Date = holds == dates
		d.add(j, column, inputAdvice)
	case holds == remarks && !asked:
		t.Remarks = append(t.Remarks, column.Name)
	default:
		d.addLabels(j, column, admitLevels(categorical, exact))
		if !categorical {
			t.Labels = append(t.Labels, column.Name)
		}
	}
}
