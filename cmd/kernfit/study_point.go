package main

import (
	"encoding/json"
	"math"

	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/internal/cli/trials"
)

// pointRows lists the parameters that exist at a point.
func pointRows(columns []table.Column, x []float64) [][]string {
	rows := [][]string{{"at"}}
	for k, cell := range trials.Cells(columns, x) {
		if !math.IsNaN(x[k]) {
			rows = append(rows, []string{"  " + columns[k].Name, cell})
		}
	}
	return rows
}

// cellJSON is a number, the text of a level or a date, or null for a parameter
// that does not exist.
type cellJSON struct {
	column table.Column
	value  float64
}

func (c cellJSON) MarshalJSON() ([]byte, error) {
	if !math.IsNaN(c.value) && (c.column.Date || len(c.column.Levels) > 0) {
		return json.Marshal(c.column.Format(c.value))
	}
	return json.Marshal(jsonFloat(c.value))
}

func pointJSON(columns []table.Column, x []float64) map[string]cellJSON {
	out := make(map[string]cellJSON, len(x))
	for k, v := range x {
		out[columns[k].Name] = cellJSON{columns[k], v}
	}
	return out
}
