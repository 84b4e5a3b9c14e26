package table

import (
	"fmt"
	"math"
	"slices"
)

// Selection chooses the columns and rows of a training set.
type Selection struct {
	Target      string     // --target; by default the last column that is not ignored, the noise or the sizes
	Inputs      []string   // --inputs; by default all the others but row numbers, identifiers and remarks
	Ignore      []string   // --ignore
	Categorical []string   // --categorical: inputs whose cells are labels, even if they look like numbers
	Groups      []string   // --group: inputs of any number of labels, whose rows share an offset
	NoiseVar    string     // --noise-var
	NoiseSD     string     // --noise-sd
	Exposure    string     // --exposure
	Trials      string     // --trials
	ExactLevels bool       // --exact-levels: labels such as Aa and aa are meant to differ
	Holds       TargetKind // what --family says of the target
	DropMissing bool       // --drop-missing
}

// TargetKind is what a target is known to hold.
type TargetKind int

// The kinds of target.
const (
	NumbersOrClasses TargetKind = iota // classes, if it is all labels
	Numbers
	Classes // even if they are numbers
)

// role is what a Selection makes of a column, as an error names it.
type role string

const (
	noRole      role = ""
	ignoredRole role = "ignored"
	inputRole   role = "an input"
	noiseRole   role = "the noise"
	sizeRole    role = "the exposure or the trials"
	targetRole  role = "the target"
)

// assign gives the named columns a role among roles, and returns their positions.
func (d *decoder) assign(roles []role, r role, names ...string) (positions []int) {
	for _, name := range names {
		if name == "" {
			continue
		}
		found, err := d.indices(name)
		if r != ignoredRole { // several columns may share a name that is ignored
			_, err = d.Index(name)
		}
		d.faults.add(err)
		for _, j := range found {
			if roles[j] != noRole && roles[j] != r {
				d.faults.add(fmt.Errorf("column %s cannot be both %s and %s", quote(name), roles[j], r))
			}
			roles[j] = r
			if !slices.Contains(positions, j) {
				positions = append(positions, j)
			}
		}
	}
	return positions
}

// selectColumns gives d the columns to read, and returns the inputs among them.
// What is wrong with the selection is among d's faults.
func (t *Training) selectColumns(d *decoder, sel Selection) []*field {
	roles := make([]role, d.width)
	d.assign(roles, ignoredRole, sel.Ignore...)
	noise := d.assign(roles, noiseRole, sel.NoiseVar, sel.NoiseSD)
	size := d.assign(roles, sizeRole, sel.Exposure, sel.Trials)
	inputs := d.assign(roles, inputRole, slices.Concat(sel.Inputs, sel.Categorical, sel.Groups)...)
	categorical := d.assign(roles, inputRole, sel.Categorical...)
	group := d.assign(roles, inputRole, sel.Groups...)
	target := d.assign(roles, targetRole, sel.Target)
	var rest []int
	for j, r := range roles {
		if r == inputRole || r == noRole && !d.isFiller(j) {
			rest = append(rest, j)
		}
	}
	if sel.Target == "" && len(rest) > 0 {
		rest, target = rest[:len(rest)-1], rest[len(rest)-1:]
		if roles[target[0]] == inputRole {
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
		if slices.Contains(group, j) {
			d.addLabels(j, Column{Name: d.names[j], Group: true}, admitLevels(sel.ExactLevels, math.MaxInt))
		} else {
			t.addInput(d, j, roles[j] == inputRole, slices.Contains(categorical, j), sel.ExactLevels)
		}
	}
	// The only input of a series may be called its index.
	if len(d.fields) == 0 && len(inputs) == 1 && d.contentOf(inputs[0]) == numbers {
		t.Remarks = nil
		t.addInput(d, inputs[0], true, false, false)
	}
	fields := d.fields
	if len(fields) == 0 || len(target) == 0 {
		err := fmt.Errorf("a fit needs an input and a target, but the table has only %s; check --delimiter, --inputs and --ignore", list(d.names))
		if t.Remarks != nil {
			err = fmt.Errorf("%w; text that differs in most rows, as in %s, is an input only with --categorical", err, list(t.Remarks))
		}
		d.faults.add(err)
		return nil
	}
	for _, j := range size { // which goes with the inputs, as new points need it too
		fields = append(slices.Clip(fields), d.add(j, Column{Name: d.names[j], Size: true}, cellAdvice))
	}
	t.Target = d.names[target[0]]
	if d.holdsClasses(target[0], sel.Holds) {
		t.classes = d.addClasses(target[0], sel.ExactLevels)
	} else {
		d.addTarget(target[0], targetAdvice, sel.Holds != Classes)
	}
	if noise != nil {
		t.Noise, t.NoiseIsSD = d.names[noise[0]], sel.NoiseSD != ""
		d.addNoise(noise[0], t.NoiseIsSD)
	}
	for _, f := range d.fields {
		d.faults.add(d.checkName(f.at, roles[f.at] != noRole))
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
	first, text := d.head[0], holds == labels || holds == identifiers
	if text && !categorical && d.headless && !d.format.NoHeader && first.Cells[j] != "" &&
		!slices.ContainsFunc(d.head[1:], func(row Row) bool { return row.Cells[j] == first.Cells[j] }) {
		d.faults.add(fmt.Errorf("line %d is either data or column names, some of them numbers; pass --no-header or --header", first.Line))
	}
	switch {
	case !asked && (holds == identifiers || d.isKey(j)):
		t.Remarks = append(t.Remarks, column.Name)
	case !text:
		column.Date = holds == dates
		d.add(j, column, inputAdvice)
	default:
		d.addLabels(j, column, admitLevels(exact, MaxLevels))
		if !categorical {
			t.Labels = append(t.Labels, column.Name)
		}
	}
}
