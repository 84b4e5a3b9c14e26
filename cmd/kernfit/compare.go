package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernfit/kernfit/benchmarks"
	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/optim"
)

type compareFlags struct {
	model   modelFlags
	options benchmarks.Options
	result  resultFlags
	suite   bool
	outsideFlags
	// ofTable names the flags that describe a table or its model.
	ofTable []string
}

func compareCommand() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare [DATA]",
		Short: "Compare optimisers on a table's likelihood, or on a built-in suite",
		Long: fmt.Sprintf(`Compare optimisers on a table's likelihood, or on a built-in suite.

Every method gets the same starts (%d, or --restarts), bounds, budget and
stopping rule, and every start runs to its end. Without DATA, the problems are
those of the suite. Ctrl-C shows the methods that had finished.

An outside optimiser joins in three steps, with the same DATA and flags in each:
--tasks lists its searches, --serve evaluates the problems for it, and --traces
reads what it found.`, benchmarks.DefaultStarts),
		Example: `  kernfit compare train.csv --methods bfgs,lbfgs,newton --restarts 32
  kernfit compare --suite --report optimisers.html`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	f.model.register(cmd)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { f.ofTable = append(f.ofTable, flag.Name) })
	f.model.registerSearch(cmd)
	f.register(cmd)
	return cmd
}

func (f *compareFlags) register(cmd *cobra.Command) {
	parsedFlag(cmd, "methods", "A,B", "the optimisers to compare (default: all)", func(text string) error {
		for name := range strings.SplitSeq(text, ",") {
			method, err := optim.MethodNamed(strings.TrimSpace(name))
			if err != nil {
				return err
			}
			f.add(method)
		}
		return nil
	}, methodNames()...)
	countFlag(cmd, &f.options.Budget, "budget", "N", "allow each start N values (default: 200 for each coordinate, plus 200)")
	cmd.Flags().BoolVar(&f.options.BudgetOnly, "budget-only", false, "use no stopping rule: each start ends at its budget, or when the method gives up")
	parsedFlag(cmd, "tolerance", "T", fmt.Sprintf("a hit is within T of the best value (default %g)", benchmarks.DefaultTolerance), func(text string) error {
		tolerance, err := parseNumber(text)
		if err == nil && !(0 < tolerance && tolerance < math.Inf(1)) {
			return errors.New("it must be a number above 0")
		}
		f.options.Tolerance = tolerance
		return err
	})
	cmd.Flags().BoolVar(&f.suite, "suite", false, "use the built-in problems (the default without DATA)")
	reportFlag(cmd, &f.result.page)
	jsonFlag(cmd, &f.result.json)
	f.registerOutside(cmd)
}

func (f *compareFlags) add(method optim.Method) {
	if !slices.ContainsFunc(f.options.Methods, func(m optim.Method) bool { return m.Name == method.Name }) {
		f.options.Methods = append(f.options.Methods, method)
	}
}

func (f *compareFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd, args); err != nil {
		return err
	}
	search := f.model.options
	if search.Method.New != nil {
		f.add(search.Method)
	}
	f.options.Starts, f.options.Shard, f.options.Seed, f.options.Workers = search.Restarts, search.Shard, search.Seed, search.Workers
	if err := f.readTraces(); err != nil {
		return err
	}
	problems, err := f.problems(cmd, args)
	switch {
	case err != nil:
		return err
	case f.tasks:
		return f.printTasks(cmd, problems)
	case f.serve:
		return serve(cmd, problems)
	}
	return f.compare(cmd, problems)
}

func (f *compareFlags) compare(cmd *cobra.Command, problems []benchmarks.Problem) error {
	bar := startProgress(cmd, "starts")
	f.options.Progress = bar.set
	result, err := benchmarks.Compare(cmd.Context(), problems, f.options)
	bar.stop()
	if len(result.Problems) == 0 {
		return err
	}
	if err == nil && f.result.page != "" { // a partial comparison replaces no page
		err = writeOutput(cmd, f.result.page, func(w io.Writer) error { return report.ComparisonPage(w, result) })
	}
	if f.result.json {
		return errors.Join(err, printComparisonJSON(cmd, result))
	}
	return errors.Join(err, f.result.printText(cmd, func(w io.Writer) error { return report.Comparison(w, result) }))
}

func (f *compareFlags) check(cmd *cobra.Command, args []string) error {
	if f.suite && len(args) > 0 {
		return usageError{errors.New("give DATA or --suite, not both")}
	}
	if err := f.checkOutside(args); err != nil {
		return usageError{err}
	}
	at := slices.IndexFunc(f.ofTable, cmd.Flags().Changed)
	if at >= 0 && len(args) == 0 {
		return usageError{fmt.Errorf("--%s needs DATA: the suite has its own tables and models", f.ofTable[at])}
	}
	if err := f.model.check(); err != nil {
		return usageError{err}
	}
	if err := f.model.requireOneLikelihood(cmd); err != nil {
		return err
	}
	return f.result.check(slices.Concat([]string{f.model.startFrom}, f.traces, args)...)
}

func (f *compareFlags) problems(cmd *cobra.Command, args []string) ([]benchmarks.Problem, error) {
	if len(args) == 0 {
		return benchmarks.Suite(cmd.Context())
	}
	t, err := f.model.read(cmd, args[0])
	if err != nil {
		return nil, err
	}
	problem, err := benchmarks.Likelihood(cmd.Context(), filepath.Base(inputName(args[0])), t.x, t.y, t.options)
	if err == nil && len(problem.Lower) == 0 {
		err = errors.New("no parameter is left to search for, so there is nothing to compare")
	}
	if err != nil {
		return nil, t.locate(err)
	}
	return []benchmarks.Problem{problem}, nil
}
