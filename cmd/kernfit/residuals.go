package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/objective"
)

// residualTable is the layout of a table with a line for each training row of each target.
type residualTable struct {
	inputs               []string
	hasTarget, hasMarker bool // whether it has a column for the target's name, and one for discounted rows
	hasSide              bool // and one for censored rows
}

func writeResiduals(cmd *cobra.Command, w io.Writer, subjects []report.Subject) error {
	t := residualTable{
		inputs:    subjects[0].Model.Options().Names,
		hasSide:   slices.ContainsFunc(subjects, func(s report.Subject) bool { return s.Model.Options().Censored != nil }),
		hasTarget: len(subjects) > 1,
		hasMarker: slices.ContainsFunc(subjects, func(s report.Subject) bool { return s.Model.Options().Family == objective.Student }),
	}
	results := []string{"line", "observed", "mean", "sd_obs", "lower", "upper", "error"}
	if subjects[0].Lines == nil {
		results[0] = "row"
		notef(cmd, "the model file has no lines, so rows are numbered from 1")
	}
	if t.hasTarget {
		results = slices.Insert(results, 0, "target")
	}
	if t.hasSide {
		results = append(results, "censored")
	}
	if t.hasMarker {
		results = append(results, "discounted")
	}
	if _, err := w.Write(table.AppendHeader(nil, withResults(cmd, t.inputs, results))); err != nil {
		return err
	}
	for _, s := range subjects {
		if err := t.writeRows(cmd, w, s); err != nil {
			return err
		}
	}
	return nil
}

func (t residualTable) writeRows(cmd *cobra.Command, w io.Writer, s report.Subject) error {
	held := s.Diagnosis.LeftOut
	x, y, _ := s.Model.Data()
	if len(held.Rows) < len(y) {
		notef(cmd, "the residuals cover %d of %s: a large table is sampled, and a row that the trend needs cannot be left out", len(held.Rows), report.Plural(len(y), "row"))
	}
	schema := table.SchemaOf(s.Model.Options())
	sides := append(s.Model.Options().Censored, make([]int, len(y))...)
	var text []byte
	for i, row := range held.Rows {
		lower, upper := held.Interval(i, defaultLevel)
		numbers := []float64{float64(s.Line(row)), held.Y[i], held.Mean[i], held.SDObs[i], lower, upper, held.Y[i] - held.Mean[i]}
		if t.hasSide {
			numbers = append(numbers, float64(sides[row]))
		}
		if s.IsDiscounted(row) {
			numbers = append(numbers, 1)
		} else if t.hasMarker {
			numbers = append(numbers, 0)
		}
		text = table.AppendRow(text[:0], t.cells(schema, x.RawRowView(row)), numbers...)
		_, err := w.Write(text)
		if err := cmp.Or(err, cmd.Context().Err()); err != nil {
			return err
		}
	}
	return nil
}

// cells spells a row's inputs as a table would.
func (t residualTable) cells(schema table.Schema, x []float64) []string {
	cells := make([]string, len(t.inputs))
	for k, column := range schema.Inputs {
		if at := slices.Index(t.inputs, column.Name); at >= 0 {
			cells[at] = column.Format(x[k])
		}
	}
	if t.hasTarget {
		return slices.Concat(cells, []string{schema.Target})
	}
	return cells
}
