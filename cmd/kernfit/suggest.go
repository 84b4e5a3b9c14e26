package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/internal/cli/trials"
	"github.com/kernfit/kernfit/tune"
)

// maxBatch is the most points that are suggested, or run, at once.
const maxBatch = 1000

type suggestFlags struct {
	studyFlags
	format                         table.Format
	target                         string
	held                           []string
	count                          int
	explore, ignoreRelations, json bool
}

func suggestCommand() *cobra.Command {
	f := suggestFlags{count: 1}
	cmd := &cobra.Command{
		Use:   "suggest TRIALS --param RANGE...",
		Short: "Suggest the next trials, from a table of those so far",
		Long: `Suggest the next trials, from a table of those so far.

TRIALS has a column for each parameter and each result, and may be empty.
A blank or NA result is pending, NaN or Inf is failed, and other columns are
ignored. The suggestions are printed as CSV, and TRIALS is not changed.`,
		Example: `  kernfit suggest trials.csv --param heat=150:300 --param flux=borax,soda --target yield --maximize --count 4
  kernfit suggest runs.csv --param mass=30:60 --param spring=1000:5000 --explore --count 20`,
		Args: operands("TRIALS"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.register(cmd)
	cmd.Flags().StringVar(&f.target, "target", "", "the column `COL` of results (default: value, or else the last)")
	completeWith(cmd, "target", cobra.NoFileCompletions)
	cmd.MarkFlagsMutuallyExclusive("target", "outputs")
	listFlag(cmd, &f.held, "at", "COL=V", "a column that is modelled but not chosen, such as the batch, and its value from now on (repeatable)")
	countFlag(cmd, &f.count, "count", "Q", "suggest Q points, to be tried side by side (default 1)")
	cmd.Flags().BoolVar(&f.explore, "explore", false, "suggest the runs that most improve a model everywhere, and not the most promising")
	relationsFlag(cmd, &f.ignoreRelations)
	jsonFlag(cmd, &f.json)
	formatFlags(cmd, &f.format)
	return cmd
}

func (f *suggestFlags) run(cmd *cobra.Command, path string) error {
	if f.count > maxBatch {
		return usageError{fmt.Errorf("--count can be at most %d", maxBatch)}
	}
	chosen := len(f.params)
	if err := f.addHeld(); err != nil {
		return usageError{err}
	}
	if _, err := f.resolve(cmd, f.target); err != nil {
		return err
	}
	outputs := trials.OutputNames(f.options.Outputs)
	if f.target != "" {
		outputs = []string{f.target}
	}
	earlier, err := readInput(cmd, path, func(src io.Reader) (*trials.Table, error) {
		return trials.Read(src, f.format, f.params, outputs, notesOf(cmd))
	})
	if err != nil {
		return err
	}
	trials.NoteDropped(earlier.Params[:chosen], notesOf(cmd))
	for k := chosen; k < len(f.params); k++ {
		widen(&earlier.Params[k], k, earlier.Rows)
	}
	var relations []tune.Constraint
	if !f.ignoreRelations {
		relations = tune.Relations(earlier.Params, earlier.Points(), f.options.Constraints)
	}
	kept := noteRelations(cmd, relations)
	f.options.Constraints = append(f.options.Constraints, relations...)
	study, err := tune.NewStudy(earlier.Params, f.options)
	if err == nil {
		err = earlier.Tell(study)
	}
	if err != nil {
		return inFile(path, err)
	}
	if len(earlier.Rows) > 0 {
		notef(cmd, "trials: %v", earlier.Counts())
	}
	points, err := f.suggest(cmd, study)
	if errors.Is(err, tune.ErrAllPending) && len(points) > 0 {
		notef(cmd, "only %s can be suggested: every other is pending", report.Plural(len(points), "point"))
	} else if err != nil {
		return err
	}
	return f.print(cmd, points, earlier.Counts(), kept)
}

// addHeld reads each --at. A column that no --param describes becomes a further
// parameter: a number if its value is one, and otherwise a label.
func (f *suggestFlags) addHeld() (err error) {
	f.options.At = map[string]float64{}
	for _, text := range f.held {
		name, value, _ := strings.Cut(text, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if _, twice := f.options.At[name]; twice || name == "" || value == "" {
			return fmt.Errorf("--at %q: write it as COL=V, once for each column", text)
		}
		if !slices.Contains(trials.Names(f.params), name) {
			p := tune.Param{Name: name, Levels: []string{value}}
			if v, err := parseNumber(value); err == nil {
				p = tune.Param{Name: name, Low: v, High: v}
			}
			f.params = append(f.params, p)
		}
		column := trials.Columns(f.params)[slices.Index(trials.Names(f.params), name)]
		if f.options.At[name], err = column.Parse(value); err != nil {
			return fmt.Errorf("--at: %w", err)
		}
	}
	return nil
}

// widen makes the range of parameter k, if it is a number, span the rows.
func widen(p *tune.Param, k int, rows []trials.Row) {
	for _, row := range rows {
		if v := row.X[k]; p.Levels == nil && !math.IsNaN(v) {
			p.Low, p.High = min(p.Low, v), max(p.High, v)
		}
	}
}

func (f *suggestFlags) suggest(cmd *cobra.Command, study *tune.Study) (points [][]float64, err error) {
	if f.explore {
		return study.Explore(cmd.Context(), f.count)
	}
	bar := startProgress(cmd, "points")
	defer bar.stop()
	for len(points) < f.count {
		x, err := study.Ask(cmd.Context())
		if err != nil {
			return points, err
		}
		points = append(points, x)
		bar.set(len(points), f.count)
	}
	return points, nil
}

func (f *suggestFlags) print(cmd *cobra.Command, points [][]float64, counts trials.Counts, relations []string) error {
	columns := trials.Columns(f.params)
	if f.json {
		result := struct {
			Points []map[string]cellJSON `json:"points"`
			trials.Counts
			Relations []string `json:"relations"`
		}{Counts: counts, Relations: relations}
		for _, x := range points {
			result.Points = append(result.Points, pointJSON(columns, x))
		}
		return printJSON(cmd, result)
	}
	text := table.AppendHeader(nil, trials.Names(f.params))
	for _, x := range points {
		text = table.AppendRow(text, trials.Cells(columns, x))
	}
	return writeOutput(cmd, "-", func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}
