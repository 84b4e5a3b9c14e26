package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cli/table"
)

const maxDraws = 1_000_000

func sampleCommand() *cobra.Command {
	flags := pointFlags{options: table.PointOptions{Cells: true}, functionOnly: true}
	var output string
	var seed uint64
	count := 1
	cmd := &cobra.Command{
		Use:   "sample MODEL NEW",
		Short: "Draw plausible functions at the rows of a table",
		Long: `Draw plausible functions at the rows of a table.

The output is CSV: the columns of NEW, then draw1, draw2, ... Each is one function
that agrees with the training rows, drawn jointly at all the rows, without noise.`,
		Example: `  kernfit sample model.json grid.csv --count 100 --seed 1 -o draws.csv`,
		Args:    operands("MODEL", "NEW"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if count > maxDraws {
				return usageError{fmt.Errorf("--count can be at most %d draws, since each is a column", maxDraws)}
			}
			output := cmp.Or(output, "-")
			if err := checkOutput(output, args...); err != nil {
				return err
			}
			return flags.read(cmd, args[0], args[1], func(p points) error {
				d, err := interruptible(cmd.Context(), func() (*draws, error) { return p.draw(count, seed) })
				if err != nil {
					return err
				}
				var results []string
				for _, model := range p.models {
					results = append(results, model.columns(numbered("draw", count))...)
				}
				header := withResults(cmd, p.Header(), results)
				return writeOutput(cmd, output, func(w io.Writer) error { return d.write(cmd.Context(), w, header) })
			})
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the draws to `TABLE` (default: standard output)")
	countFlag(cmd, &count, "count", "N", "the number of draws (default 1)")
	seedFlag(cmd, &seed)
	flags.register(cmd)
	return cmd
}

// draws is the table that sample writes.
type draws struct {
	cells  [][]string
	values []*mat.Dense // of each model, a draw to a row
}

// draw reads the whole table, since the draws are joint.
func (p points) draw(count int, seed uint64) (*draws, error) {
	var d draws
	var x []float64
	var lines []int
	for {
		b, err := p.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		d.cells = append(d.cells, b.Cells...)
		x = append(x, b.X...)
		lines = append(lines, b.Lines...)
	}
	if len(lines) == 0 {
		return &d, nil
	}
	all := mat.NewDense(len(lines), len(x)/len(lines), x)
	for k, model := range p.models {
		values, err := model.Sample(model.pick(all), count, seed+uint64(k)<<32) // apart from those of the next seed
		if err != nil {
			return nil, atLines(lines, err)
		}
		d.values = append(d.values, values)
	}
	return &d, nil
}

func (d *draws) write(ctx context.Context, w io.Writer, header []string) error {
	text := table.AppendHeader(nil, header)
	_, err := w.Write(text)
	var numbers []float64
	for i := 0; i < len(d.cells) && err == nil; i++ {
		numbers = numbers[:0]
		for _, values := range d.values {
			numbers = append(numbers, mat.Col(nil, i, values)...)
		}
		text = table.AppendRow(text[:0], d.cells[i], numbers...)
		_, err = w.Write(text)
		err = cmp.Or(err, ctx.Err())
	}
	return err
}
