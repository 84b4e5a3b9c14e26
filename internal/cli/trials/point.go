package trials

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/tune"
)

// Names lists the parameters' names.
func Names(params []tune.Param) []string {
	names := make([]string, len(params))
	for k, p := range params {
		names[k] = p.Name
	}
	return names
}

// OutputNames lists the outputs' names.
func OutputNames(outputs []tune.Output) (names []string) {
	for _, o := range outputs {
		names = append(names, o.Name)
	}
	return names
}

// Columns describes each parameter as a column.
func Columns(params []tune.Param) []table.Column {
	columns := make([]table.Column, len(params))
	for k, p := range params {
		columns[k] = table.Column{Name: p.Name, Levels: slices.Concat(p.Levels, p.Dropped)}
	}
	return columns
}

// Cells spells each value of a point. A parameter that does not exist is blank.
func Cells(columns []table.Column, x []float64) []string {
	cells := make([]string, len(x))
	for k, v := range x {
		if !math.IsNaN(v) {
			cells[k] = columns[k].Format(v)
		}
	}
	return cells
}
