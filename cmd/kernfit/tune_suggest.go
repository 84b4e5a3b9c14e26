package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/table"
	"github.com/kernfit/kernfit/tune"
)

// maxBatch is the most points that are suggested, or run, at once.
const maxBatch = 1000

type suggestFlags struct {
	studyFlags
	format table.Format
	target string
	count  int
}

func suggestCommand() *cobra.Command {
	f := suggestFlags{count: 1}
	cmd := &cobra.Command{
		Use:   "suggest TRIALS --param RANGE...",
		Short: "Suggest the next trials, from a table of those so far",
		Long: `Suggest the next trials, from a table of those so far.

TRIALS has a column for each parameter and one of results, and may be empty.
A blank result is pending, NaN is failed, and other columns are ignored. The
suggestions are printed as CSV, and TRIALS is not changed.`,
		Example: "  kernfit suggest trials.csv --param heat=150:300 --param flux=borax,soda --target yield --maximize --count 4",
		Args:    operands("TRIALS"),
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.register(cmd)
	cmd.Flags().StringVar(&f.target, "target", "", "the column `COL` of results (default: value, or else the last)")
	completeWith(cmd, "target", cobra.NoFileCompletions)
	countFlag(cmd, &f.count, "count", "Q", "suggest Q points, to be tried side by side (default 1)")
	formatFlags(cmd, &f.format)
	return cmd
}

func (f *suggestFlags) run(cmd *cobra.Command, path string) error {
	if f.count > maxBatch {
		return usageError{fmt.Errorf("--count can be at most %d", maxBatch)}
	}
	study, err := f.study(f.target)
	if err != nil {
		return err
	}
	_, err = readInput(cmd, path, func(src io.Reader) (*trialTable, error) { return f.read(cmd, src, study) })
	if err != nil && !errors.Is(err, table.ErrEmpty) {
		return err
	}
	bar := startProgress(cmd, "points")
	var points [][]float64
	for err = nil; err == nil && len(points) < f.count; {
		var x []float64
		if x, err = study.Ask(cmd.Context()); err == nil {
			points = append(points, x)
			bar.set(len(points), f.count)
		}
	}
	if bar.stop(); errors.Is(err, tune.ErrAllPending) && len(points) > 0 {
		notef(cmd, "only %s can be suggested: every other is pending", counted(len(points), "point"))
	} else if err != nil {
		return err
	}
	text, columns := table.AppendHeader(nil, paramNames(f.params)), paramColumns(f.params)
	for _, x := range points {
		text = table.AppendRow(text, pointCells(columns, x))
	}
	return writeOutput(cmd, "-", func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

// read tells the study the trials of a table.
func (f *suggestFlags) read(cmd *cobra.Command, src io.Reader, study *tune.Study) (*trialTable, error) {
	name := cmp.Or(f.target, valueColumn)
	t, err := openTrials(src, f.format, f.params, name)
	if err != nil {
		return nil, err
	}
	t.target, err = t.Index(name)
	if f.target == "" && (errors.Is(err, table.ErrNoColumn) || err == nil && slices.Contains(t.columns, t.target)) {
		return t, t.tellLast(cmd, study)
	} else if err != nil {
		return nil, err
	}
	return t, t.tell(study)
}

// tellLast takes the results from the last column, unless that is in doubt.
func (t *trialTable) tellLast(cmd *cobra.Command, study *tune.Study) error {
	var others []string
	header := t.Header()
	for j, name := range header {
		if name != "" && !slices.Contains(t.columns, j) {
			others = append(others, name)
		}
	}
	unclear := fmt.Errorf("name the column of results with --target: the table has %q besides the parameters", others)
	if t.target = len(header) - 1; slices.Contains(t.columns, t.target) {
		if t.target = -1; len(others) > 0 {
			return unclear
		}
	}
	err := t.tell(study)
	switch cell := new(table.CellError); {
	case len(others) < 2:
	case err == nil && t.pending > 0 && t.succeeded == 0, errors.As(err, &cell) && cell.Column == header[t.target]:
		return errors.Join(err, unclear)
	case err == nil:
		notef(cmd, "taking the results from the last column, %q; --target names another", header[t.target])
	}
	return err
}
