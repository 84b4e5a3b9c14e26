package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
)

// summarise turns the rows of measure into a Markdown table.
func summarise(in io.Reader, out io.Writer) error {
	reader := csv.NewReader(in)
	reader.FieldsPerRecord = 6
	rows, err := reader.ReadAll()
	if err != nil {
		return err
	}
	type run struct{ optimiser, problem string }
	figures := map[run][3][]float64{} // regret, that of the lowest value seen, seconds
	for _, row := range rows {
		columns := figures[run{row[0], row[1]}]
		for j, cell := range row[3:] {
			v, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				return err
			}
			columns[j] = append(columns[j], v)
		}
		figures[run{row[0], row[1]}] = columns
	}
	quantile := func(p float64, v []float64) float64 {
		return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(v)), nil)
	}
	fmt.Fprintln(out, "| Problem | Trials | Optimiser | Seeds | Median regret | Quartiles | At the lowest value seen | Median seconds |")
	fmt.Fprintln(out, "| --- | --- | --- | --- | --- | --- | --- | --- |")
	for _, p := range problems() {
		for _, name := range []string{"kernfit", "optuna"} {
			if f, ok := figures[run{name, p.name}]; ok {
				fmt.Fprintf(out, "| %s | %d | %s | %d | %.1e | %.1e, %.1e | %.1e | %.3f |\n", p.name, p.trials, name, len(f[0]),
					quantile(0.5, f[0]), quantile(0.25, f[0]), quantile(0.75, f[0]), quantile(0.5, f[1]), quantile(0.5, f[2]))
			}
		}
	}
	return nil
}
