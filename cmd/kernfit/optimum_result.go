package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/tune"
)

// estimateJSON is a model's prediction at the optimum.
type estimateJSON struct {
	Mean   jsonFloat `json:"mean"`
	SD     jsonFloat `json:"sd"`
	Median jsonFloat `json:"median"`
}

// rows lists the estimate, with its median if that is what the search went by.
func (e estimateJSON) rows(prefix string, model tune.Model) (rows [][]string) {
	if model.Options().LogTarget {
		rows = append(rows, []string{prefix + "median", fmt.Sprintf("%.10g", e.Median)})
	}
	return append(rows, []string{prefix + "mean", fmt.Sprintf("%.10g", e.Mean)}, []string{prefix + "sd", fmt.Sprintf("%.3g", e.SD)})
}

func (f *optimumFlags) print(cmd *cobra.Command, model tune.Model, inputs []table.Column, best *tune.Extremum) error {
	relations := noteRelations(cmd, best.Relations)
	own, outputs := estimateJSON{jsonFloat(best.Mean), jsonFloat(best.SD), jsonFloat(best.Median)}, map[string]estimateJSON{}
	for name, p := range best.Outputs {
		outputs[name] = estimateJSON{jsonFloat(p.Mean[0]), jsonFloat(p.SD[0]), jsonFloat(p.Quantile(0, 0.5))}
	}
	if f.json {
		return printJSON(cmd, struct {
			X map[string]cellJSON `json:"x"`
			estimateJSON
			Outputs   map[string]estimateJSON `json:"outputs,omitempty"`
			Relations []string                `json:"relations"`
			Findings  []gp.Finding            `json:"findings"`
		}{pointJSON(inputs, best.X), own, outputs, relations, append([]gp.Finding{}, best.Findings...)})
	}
	rows := own.rows("", model)
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		rows = append(rows, outputs[name].rows(name+".", f.options.Outputs[name])...)
	}
	rows = append(rows, pointRows(inputs, best.X)...)
	for _, finding := range best.Findings {
		rows = append(rows, []string{""}, []string{finding.Code + ": " + finding.Message})
	}
	return printRows(cmd, rows)
}
