package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"
)

// addClasses takes column j as a target of labels. NA and its like are missing there, or
// else they would pass for a class.
func (d *decoder) addClasses(j int, exact bool) *field {
	admit := admitLevels(true, exact, MaxLevels)
	f := d.addLabels(j, Column{}, func(label string) error {
		if Missing(label) {
			return errMissing
		}
		return admit(label)
	})
	f.dst, f.labels = &d.data.Y, false
	return f
}

// classLabel spells a class that is a number.
func classLabel(v float64) string {
	if v == 0 { // or −0
		return "0"
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// takeClasses makes a target's field read two labels as 0 and 1. Labels that are numbers
// match however they are spelled.
func (f *field) takeClasses(classes []string) {
	number := f.parse
	f.parse = func(cell string) (float64, error) {
		label := norm.NFC.String(cell)
		v, err := number(cell)
		if err == nil && !slices.Contains(classes, label) {
			label = classLabel(v)
		}
		if class := slices.Index(classes, label); class >= 0 {
			return float64(class), nil
		}
		if errors.Is(err, errMissing) {
			return 0, err
		}
		return 0, fmt.Errorf("is not one of the model's classes: %s", list(classes))
	}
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
