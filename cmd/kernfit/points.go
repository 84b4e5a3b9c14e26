package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/table"
)

// The most that is predicted together. Neither depends on the number of cores,
// so that changes no result.
const (
	batchRows  = 4096
	batchCells = 1 << 19
)

// pointFlags say how to read a table of points for a fitted model.
type pointFlags struct {
	format  table.Format
	options table.PointOptions
	target  string

	functionOnly bool   // whether a new observation's noise is of no concern
	scoring      string // the target that is being scored, if it is one of several
}

func (f *pointFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.options.DropMissing, "drop-missing", false, "leave out rows with a missing value")
	formatFlags(cmd, &f.format)
}

// points is an open table of points, and the models to predict them with.
type points struct {
	*table.Points
	models   []predictor
	outcomes []outcome // the same models, by column
}

// read loads a model file, and hands the table at path to use.
func (f *pointFlags) read(cmd *cobra.Command, modelPath, path string, use func(points) error) error {
	return openBoth(cmd, modelPath, path, func(targets []kernfit.Target, src io.Reader) error { return f.readFor(cmd, targets, src, path, use) })
}

// openBoth finds a missing table before it spends time on the model.
func openBoth(cmd *cobra.Command, modelPath, path string, use func([]kernfit.Target, io.Reader) error) error {
	if err := oneStdin(modelPath, path); err != nil {
		return err
	}
	src, err := interruptible(cmd.Context(), func() (io.ReadCloser, error) { return openInput(cmd, path) })
	if err != nil {
		return inFile(path, err)
	}
	defer func() { _ = src.Close() }() // it was only read
	targets, err := loadTargets(cmd, modelPath)
	if err != nil {
		return err
	}
	return use(targets, src)
}

func (f *pointFlags) readFor(cmd *cobra.Command, targets []kernfit.Target, src io.Reader, path string, use func(points) error) error {
	models, schema := predictorsOf(targets)
	if first := outcomesOf(targets)[0]; len(first.targets) > 1 {
		schema.Target, schema.Classes = first.name, first.classifier.Classes()
	}
	schema.Target = cmp.Or(f.target, schema.Target, "y")
	rows, err := interruptible(cmd.Context(), func() (*table.Points, error) {
		return table.OpenPoints(src, f.format, schema, f.options)
	})
	if err != nil {
		return inFile(path, err)
	}
	switch {
	case f.functionOnly:
	case schema.Noise != "" && !rows.HasNoise():
		notef(cmd, "%s has no column %q, so a new observation is given the mean training variance", inputName(path), schema.Noise)
	case schema.Noise == "" && slices.ContainsFunc(models, hasKnownNoise):
		notef(cmd, "the model names no noise column, so a new observation is given the mean training variance")
	}
	if err := use(points{rows, models, outcomesOf(targets)}); err != nil {
		return inFile(path, err)
	}
	noteRows(cmd, path, rows.Notes(), f.scoring)
	if f.options.Cells && rows.Trailing() > 0 {
		notef(cmd, "%s: no prediction for %s of empty cells at the end", inputName(path), report.Plural(rows.Trailing(), "row"))
	}
	return nil
}

func hasKnownNoise(model predictor) bool {
	_, _, noiseVar := model.Data()
	return noiseVar != nil
}

// batch is some rows of a table.
type batch struct {
	*table.Batch
	x *mat.Dense // its X
}

// eachBatch calls prepare with batches of the table on every core, and calls consume
// with the results in the table's order. It holds only a few batches at a time.
func eachBatch[T any](ctx context.Context, p points, prepare func(*batch) (T, error), consume func(T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		value T
		err   error
	}
	queue := make(chan chan result, runtime.GOMAXPROCS(0))
	go func() {
		for more := true; more; {
			place := make(chan result, 1)
			select {
			case queue <- place:
			case <-ctx.Done():
				return
			}
			b, err := p.next()
			more = err == nil
			go func() {
				if err != nil {
					place <- result{err: err}
					return
				}
				value, err := prepare(b)
				place <- result{value, atLines(b.Lines, err)}
			}()
		}
	}()
	for {
		r, err := interruptible(ctx, func() (result, error) { return <-<-queue, nil })
		err = cmp.Or(err, r.err)
		if err == nil {
			err = consume(r.value)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (p points) next() (*batch, error) {
	read, err := p.Next(min(batchRows, batchCells/len(p.Header())))
	if err != nil {
		return nil, err
	}
	rows := len(read.Lines)
	return &batch{Batch: read, x: mat.NewDense(rows, len(read.X)/rows, read.X)}, nil
}
