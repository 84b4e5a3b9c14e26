package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/internal/diagnose"
)

type predictFlags struct {
	points               pointFlags
	statistics           statistics
	output               string
	components, showGate bool
}

func predictCommand() *cobra.Command {
	f := predictFlags{points: pointFlags{options: table.PointOptions{Cells: true}}}
	cmd := &cobra.Command{
		Use:   "predict MODEL NEW",
		Short: "Predict at the rows of a table",
		Long: `Predict at the rows of a table.

The model's inputs are found by name. The output is CSV: the columns of NEW, then
mean and sd of the function, and sd_obs, lower and upper (95%) of a new
observation. Levels, quantiles and chances describe a new observation too. NEW is
streamed, so it can have any number of rows.

For classes it has p.LABEL for each, class for the likeliest and, if the labels are
numbers, mean.`,
		Example: `  kernfit predict model.json new.csv -o predicted.csv
  kernfit predict model.json new.csv --level 0.9 --quantile 0.5 --above 400
  printf 'dose,age\n2.5,40\n' | kernfit predict model.json -`,
		Args: operands("MODEL", "NEW"),
		RunE: f.run,
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write the predictions to `TABLE` (default: standard output)")
	f.statistics.register(cmd)
	cmd.Flags().BoolVar(&f.components, "components", false, "add the parts that sum to the mean: trend, then term1, term2, ... of the kernel")
	cmd.Flags().BoolVar(&f.showGate, "show-gate", false, "add each expert's weight, as gate1, gate2, ...")
	f.points.register(cmd)
	return cmd
}

func (f *predictFlags) run(cmd *cobra.Command, args []string) error {
	output := cmp.Or(f.output, "-")
	if err := checkOutput(output, args...); err != nil {
		return err
	}
	f.points.functionOnly = f.statistics.meanOnly
	return f.points.read(cmd, args[0], args[1], func(p points) error {
		var out predictions
		names, err := f.layOut(cmd, &out, p)
		if err != nil {
			return inFile(args[0], err)
		}
		header := withResults(cmd, p.Header(), names)
		err = writeOutput(cmd, output, func(w io.Writer) error { return out.write(cmd.Context(), w, header, p) })
		if outside := int(out.outside.Load()); outside > 0 && err == nil {
			notef(cmd, "no training row is near %s, so the model extrapolates there", report.Plural(outside, "point"))
		}
		return err
	})
}

// layOut says what out is to compute, and returns the names of its columns. Those of classes come last.
func (f *predictFlags) layOut(cmd *cobra.Command, out *predictions, p points) ([]string, error) {
	var names, classNames []string
	models := p.models
	for _, o := range p.outcomes {
		own := models[:len(o.targets)]
		models = models[len(own):]
		if !o.isQuantity() && slices.ContainsFunc([]string{"level", "quantile", "above"}, cmd.Flags().Changed) && len(p.outcomes) == 1 {
			return nil, fmt.Errorf("the classes of %q have no order, so --level, --quantile and --above do not apply", o.name)
		}
		for k, model := range own {
			columns, err := f.columnsOf(cmd, model)
			if err != nil {
				return nil, err
			}
			if o.isQuantity() {
				columns.statistics = &f.statistics
			}
			if justMean := o.isQuantity() && f.statistics.meanOnly; k == 0 && o.classifier != nil && !justMean {
				columns.classes = &o
				if len(p.outcomes) == 1 {
					model.prefix = ""
				} else {
					model.prefix = o.name + "."
				}
				classNames = append(classNames, model.columns(o.classColumns())...)
			}
			out.targets, names = append(out.targets, columns), append(names, columns.names()...)
		}
	}
	return append(names, classNames...), nil
}

// targetColumns are the results that predict writes for one target.
type targetColumns struct {
	model      predictor
	statistics *statistics      // unless its target is no quantity
	classes    *outcome         // if it is the first model of some
	components []string         // if they are shown
	mixture    *experts.Mixture // if its weights are shown
	support    *diagnose.Support
}

func (f *predictFlags) columnsOf(cmd *cobra.Command, model predictor) (targetColumns, error) {
	c := targetColumns{model: model, support: report.SupportOf(model)}
	if f.showGate {
		mixture, ok := model.Model.(*experts.Mixture)
		if !ok {
			return c, errors.New("--show-gate needs a mixture, and this model was fitted without --experts")
		}
		c.mixture = mixture
	}
	if f.components {
		c.components = nameComponents(cmd, model)
	}
	return c, nil
}

// nameComponents returns their columns, and says which kernel each is.
func nameComponents(cmd *cobra.Command, model predictor) []string {
	kernels := model.Options().ComponentNames()[1:]
	columns := numbered("term", len(kernels))
	for k := range kernels {
		kernels[k] = model.prefix + columns[k] + " is " + kernels[k]
	}
	notef(cmd, "%s", strings.Join(kernels, "; "))
	return append([]string{"trend"}, columns...)
}

func (c targetColumns) names() []string {
	var names []string
	if c.statistics != nil {
		names = c.statistics.names()
	}
	names = append(names, c.components...)
	if c.mixture != nil {
		names = append(names, numbered("gate", c.mixture.Count())...)
	}
	return c.model.columns(names)
}

// values returns matrices that, side by side, have a column for each of the names.
func (c targetColumns) values(x *mat.Dense, noiseVar []float64) ([]*mat.Dense, error) {
	var all []*mat.Dense
	if c.statistics != nil {
		statistics, err := c.statistics.compute(c.model, x, noiseVar)
		if err != nil {
			return nil, err
		}
		all = append(all, statistics)
	}
	if c.components != nil {
		parts, err := c.model.Components(x)
		if err != nil {
			return nil, err
		}
		all = append(all, parts)
	}
	if c.mixture == nil {
		return all, nil
	}
	weights, err := c.mixture.Weights(x)
	return append(all, weights), err
}

// predictions is the table that predict writes.
type predictions struct {
	targets []targetColumns
	outside atomic.Int64 // counts the points at which any model extrapolates
}

func (p *predictions) write(ctx context.Context, w io.Writer, header []string, rows points) error {
	// The header waits for the first rows, so that a table that fails at once prints nothing.
	top := table.AppendHeader(nil, header)
	write := func(text []byte) error {
		_, headerErr := w.Write(top)
		_, err := w.Write(text)
		top = nil
		return cmp.Or(headerErr, err)
	}
	if err := eachBatch(ctx, rows, p.format, write); err != nil {
		return err
	}
	return write(nil)
}

// format predicts at a batch, and returns its lines.
func (p *predictions) format(b *batch) (text []byte, err error) {
	var results []*mat.Dense
	outside, classCells := make([]bool, len(b.Cells)), make([][]string, len(b.Cells))
	for _, target := range p.targets {
		x := target.model.pick(b.x)
		values, err := target.values(x, b.NoiseVar)
		if err != nil {
			return nil, err
		}
		results = append(results, values...)
		if target.classes != nil {
			if err := target.classes.classCells(classCells, x); err != nil {
				return nil, err
			}
		}
		for i, gap := range target.support.Gaps(x.RawMatrix().Data) {
			outside[i] = outside[i] || gap > 1
		}
	}
	var numbers []float64
	for i, cells := range b.Cells {
		if outside[i] {
			p.outside.Add(1)
		}
		numbers = numbers[:0]
		for _, m := range results {
			numbers = append(numbers, m.RawRowView(i)...)
		}
		text = table.ExtendRow(table.AppendRow(text, cells, numbers...), classCells[i])
		if i == 0 {
			text = slices.Grow(text, len(text)*len(b.Cells)*9/8) // the rest are about as long, give or take an eighth
		}
	}
	return text, nil
}
