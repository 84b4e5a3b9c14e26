package table

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/kernfit/kernfit/internal/classes"
)

// holdsClasses reports whether a target is to be read as labels. Among numbers, text is a slip unless a flag says otherwise.
func (d *decoder) holdsClasses(j int, kind TargetKind) bool {
	c := d.censusOf(j)
	if kind == Classes {
		return len(c.texts) > 0 && !isQuantity(c.numbers, c.texts)
	}
	return kind == NumbersOrClasses && len(c.numbers) == 0 && d.contentOf(j) == labels
}

// addClasses takes column j as a target of labels. NA and its like are missing there, or
// else they would pass for a class.
func (d *decoder) addClasses(j int, exact bool) *field {
	f := d.addLabels(j, Column{}, admitLevels(exact, MaxLevels))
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

// takeClasses makes a target's field read labels as their indices. Labels that are numbers
// match however they are spelled. Of three classes or more, a rare one may have missed the
// training rows, and reads as the index past them.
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
		if len(classes) > 2 {
			f.known = len(classes)
			return float64(f.known), nil
		}
		return 0, fmt.Errorf("is not one of the model's classes: %s", list(classes))
	}
}

// AsClasses takes a target of numbers as the codes of classes.
func (t *Training) AsClasses() error { return t.numberClasses(classLabel) }

// AsCodedPair takes a target of just two numbers, each of them repeated, as classes. It reports whether it did.
func (t *Training) AsCodedPair() bool {
	counts := map[float64]int{}
	for _, y := range t.Y {
		if counts[y]++; len(counts) > 2 {
			return false
		}
	}
	return len(counts) == 2 && slices.Min(slices.Collect(maps.Values(counts))) > 1 && t.AsClasses() == nil
}

// numberClasses sets the Classes, and makes the target an index into them.
func (t *Training) numberClasses(labelOf func(y float64) string) error {
	labels := map[float64]string{}
	for i, y := range t.Y {
		if _, seen := labels[y]; !seen {
			labels[y] = labelOf(y)
		}
		if len(labels) > classes.Most {
			return fmt.Errorf("line %d: the target %s passes the limit of %d classes; choose another with --target or --ignore, or merge classes", t.Lines[i], quote(t.Target), classes.Most)
		}
	}
	t.Classes = classes.Sorted(slices.Collect(maps.Values(labels)))
	if slices.Equal(t.Classes, []string{"0"}) || slices.Equal(t.Classes, []string{"1"}) {
		t.Classes = []string{"0", "1"}
	}
	if len(t.Classes) < 2 {
		return fmt.Errorf("the target %s must hold numbers or at least two classes, and has only %s; choose another with --target or --ignore", quote(t.Target), list(t.Classes))
	}
	for i, y := range t.Y {
		t.Y[i] = float64(slices.Index(t.Classes, labels[y]))
	}
	return nil
}
