// Package classes splits a target of classes into targets of two, each class against the rest.
package classes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/gp"
)

// Most is the limit on classes, each of which costs a fit.
const Most = 100

// Codes returns the numbers that labels spell, or nil unless each is a different one.
func Codes(labels []string) []float64 {
	var codes []float64
	for _, label := range labels {
		code, err := strconv.ParseFloat(label, 64)
		if err != nil || math.IsNaN(code) || math.IsInf(code, 0) || slices.Contains(codes, code) {
			return nil
		}
		codes = append(codes, code)
	}
	return codes
}

// Sorted returns the distinct labels, in the order of their codes if they have them.
func Sorted(labels []string) []string {
	sorted := slices.Compact(slices.Sorted(slices.Values(labels)))
	if len(sorted) <= Most && Codes(sorted) != nil {
		slices.SortFunc(sorted, func(a, b string) int {
			pair := Codes([]string{a, b})
			return cmp.Compare(pair[0], pair[1])
		})
	}
	return sorted
}

// Values returns the targets that stand for the two classes of a model that Split described.
func Values(source gp.Source) []float64 {
	if codes := Codes(source.Classes); codes != nil {
		return codes
	}
	return []float64{0, 1}
}

// Part is the target and the options of one model.
type Part struct {
	Y       []float64
	Options gp.Options
}

// Split takes targets that are indices into opts.Source.Classes. Two classes need only one part,
// whose target is in their codes if they have them.
func Split(y []float64, opts gp.Options) ([]Part, error) {
	name, labels := cmp.Or(opts.Source.Target, "y"), opts.Source.Classes
	if len(labels) < 2 || len(labels) > Most {
		return nil, fmt.Errorf("the target %q must have from 2 to %d classes, and has %d", name, Most, len(labels))
	}
	opts.Family, opts.Source.Target, opts.Source.ClassOf = "binary", name, name
	against := func(class int, opts gp.Options) Part {
		values, own := Values(opts.Source), make([]float64, len(y))
		for i, v := range y {
			own[i] = values[0]
			if int(v) == class {
				own[i] = values[1]
			}
		}
		return Part{own, opts}
	}
	if len(labels) == 2 {
		return []Part{against(1, opts)}, nil
	}
	parts := make([]Part, len(labels))
	for class, label := range labels {
		opts.Source.Target, opts.Source.Classes = name+"="+label, []string{"not " + label, label}
		parts[class] = against(class, opts)
	}
	return parts, nil
}
