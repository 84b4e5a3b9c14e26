package main

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/table"
)

func predictCommand() *cobra.Command {
	flags := pointFlags{options: table.PointOptions{Cells: true}}
	var output string
	cmd := &cobra.Command{
		Use:   "predict MODEL NEW",
		Short: "Predict at the rows of a table",
		Long: `Predict at the rows of a table.

The model's inputs are found by name. The output is CSV: the columns of NEW, then
mean and sd of the function, and sd_obs, lower and upper (95%) of a new
observation. NEW is streamed, so it can have any number of rows.`,
		Example: `  kernfit predict model.json new.csv -o predicted.csv
  printf 'dose,age\n2.5,40\n' | kernfit predict model.json -`,
		Args: operands("MODEL", "NEW"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkOutput(output, args...); err != nil {
				return err
			}
			return flags.read(cmd, args[0], args[1], func(p points) error {
				header := predictionHeader(cmd, p.Header(), []string{"mean", "sd", "sd_obs", "lower", "upper"})
				return writeOutput(cmd, cmp.Or(output, "-"), func(w io.Writer) error { return writePredictions(cmd, w, p, header) })
			})
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the predictions to `TABLE` (default: standard output)")
	flags.register(cmd)
	return cmd
}

// predictionHeader renames NEW's columns where they clash, so that the results keep their names.
func predictionHeader(cmd *cobra.Command, columns, results []string) []string {
	header := slices.Concat(columns, results)
	for j, name := range columns {
		if slices.Contains(results, name) {
			renamed := name
			for slices.Contains(header, renamed) {
				renamed += "_input"
			}
			header[j] = renamed
			notef(cmd, "column %q has the name of a result, so it is written as %q", name, renamed)
		}
	}
	return header
}

func writePredictions(cmd *cobra.Command, w io.Writer, p points, header []string) error {
	// The header waits for the first rows, so that a table that fails at once prints nothing.
	top := table.NewWriter(w)
	top.Header(header)
	err := eachBatch(cmd.Context(), p, formatPredictions, func(text []byte) error {
		if err := top.Flush(); err != nil {
			return err
		}
		_, err := w.Write(text)
		return err
	})
	if err != nil {
		return err
	}
	return top.Flush()
}

func formatPredictions(b *batch) ([]byte, error) {
	var text bytes.Buffer
	w := table.NewWriter(&text)
	for i, cells := range b.Cells {
		w.Row(cells, b.Mean[i], b.SD[i], b.SDObs[i], b.Quantile(i, 0.025), b.Quantile(i, 0.975))
	}
	err := w.Flush()
	return text.Bytes(), err
}
