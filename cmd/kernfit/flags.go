package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// formatFlags adds the flags that settle how a table is written.
func formatFlags(cmd *cobra.Command, f *table.Format) {
	word := func(dst *string, name, usage string, choices ...string) {
		parsedFlag(cmd, name, "WORD", usage+": "+strings.Join(choices, ", "), func(text string) error {
			*dst = text
			return nil
		}, choices...)
	}
	word(&f.Delimiter, "delimiter", "what separates the cells", "comma", "semicolon", "tab", "space", "pipe")
	word(&f.Decimal, "decimal", "the decimal mark", "point", "comma")
	word(&f.DateOrder, "date-order", "how to read 03/04/2021", "dmy", "mdy", "ymd")
	cmd.Flags().IntVar(&f.Skip, "skip", 0, "pass over the table's first `N` lines")
	completeWith(cmd, "skip", cobra.NoFileCompletions)
	cmd.Flags().StringArrayVar(&f.Missing, "missing", nil, "one more `VALUE` that means a missing value, such as -999 (repeatable)")
	completeWith(cmd, "missing", cobra.NoFileCompletions)
	cmd.Flags().BoolVar(&f.Header, "header", false, "the first row holds names, even if they are numbers")
	cmd.Flags().BoolVar(&f.NoHeader, "no-header", false, "the first row holds data")
	cmd.PreRunE = func(*cobra.Command, []string) error { return f.Validate() }
}

// modelFlags describe a training table, its model and the search for its parameters.
type modelFlags struct {
	adopted   gp.Record // of the model of --start-from, if that was chosen
	format    table.Format
	columns   table.Selection
	targets   []string
	options   gp.Options
	transform string
	startFrom string
	mixture   bool
	auto      bool // whether to choose what no flag states
	experts   experts.Options
}

// register adds the model flags and the format flags.
func (f *modelFlags) register(cmd *cobra.Command) {
	f.registerColumns(cmd)
	flags, o := cmd.Flags(), &f.options
	parsedFlag(cmd, "kernel", "EXPR", "se (the default), matern12, matern32, matern52, rq, periodic, linear, same or levels;\nsums and products such as 'se(a) + se*periodic(b)' or 'se*levels(mesh)';\nrotated(se), sphere(se(lon,lat)); or auto", func(text string) (err error) {
		o.Kernel, err = kernel.Parse(text)
		return err
	}, "se", "matern12", "matern32", "matern52", "rq", "periodic", "linear", "same", "auto")
	choiceFlag(cmd, &o.Trend, "mean", "the trend: zero, constant (the default) or linear", "zero", "constant", "linear")
	choiceFlag(cmd, &f.transform, "transform", "log, to model the target's logarithm", "log", "none")
	choiceFlag(cmd, &o.Family, "family", familyUsage(), append(observe.Names(), string(classesFamily))...)
	flags.StringSliceVar(&o.LogInputs, "log-inputs", nil, "inputs `A,B` whose logarithms the kernel sees")
	flags.BoolVar(&o.VaryingNoise, "varying-noise", false, "let the noise be a smooth function of the inputs")
	parsedFlag(cmd, "range", "LO:HI", "the target cannot leave this range; HI may be inf", func(text string) error {
		low, high, err := parsePair(text)
		o.Range = &objective.Bound{Low: low, High: high}
		return err
	})
	namedFlag(cmd, &o.Fix, "fix", "NAME=V", "hold a parameter at a value, in the data's units (repeatable)", parseNumber)
	namedFlag(cmd, &o.Start, "start", "NAME=V", "start a parameter at a value (repeatable)", parseNumber)
	namedFlag(cmd, &o.Bounds, "bound", "NAME=LO:HI", "keep a parameter in a range (repeatable)", func(text string) (objective.Bound, error) {
		low, high, err := parsePair(text)
		return objective.Bound{Low: low, High: high}, err
	})
	namedFlag(cmd, &o.Priors, "prior", "NAME=MEDIAN:LOGSD", "give a parameter a log-normal prior (repeatable)", func(text string) (objective.Prior, error) {
		median, logSD, err := parsePair(text)
		return objective.Prior{Median: median, LogSD: logSD}, err
	})
	flags.StringVar(&f.startFrom, "start-from", "", "start from the parameters of this `MODEL`")
	flags.BoolVar(&o.Restricted, "restricted", false, "use the restricted likelihood (REML)")
	flags.StringVar(&o.Time, "time", "", "input `COL` is time, whatever its name: new points come after the last row")
	flags.BoolVar(&o.AverageKernels, "average-kernels", false, "also average over the smoothness of the kernel's first term")
	flags.BoolVar(&o.PlugIn, "plug-in", false, "predict from the best hyperparameters alone")
	flags.BoolVar(&o.LeaveOneOut, "leave-one-out", false, "minimise the leave-one-out density in place of the likelihood")
	parsedFlag(cmd, "experts", "K", "fit a mixture of K experts, or auto", func(text string) (err error) {
		f.mixture, f.experts.Count = true, experts.Auto
		if text != "auto" {
			f.experts.Count, err = parseCount(text)
		}
		return err
	}, "auto")
	choiceFlag(cmd, &f.experts.Gate, "gate", "how to weigh experts: tree (the default), or centroid for Tresp's plain scheme", "tree", "centroid")
	countFlag(cmd, &o.Neighbors, "neighbors", "M", "use the nearest-neighbour likelihood, with M neighbours")
	flags.BoolVar(&o.Exact, "exact", false, fmt.Sprintf("use the exact likelihood, even past %d distinct rows", model.ExactFitLimit))
	cmd.MarkFlagsMutuallyExclusive("neighbors", "exact")
	formatFlags(cmd, &f.format)
}

func (f *modelFlags) registerColumns(cmd *cobra.Command) {
	flags, c := cmd.Flags(), &f.columns
	flags.StringArrayVar(&f.targets, "target", nil, "the column `COL` to model (default: the last); fit takes several, each with its own model")
	flags.StringSliceVar(&c.Inputs, "inputs", nil, "the input columns `A,B` (default: all the others)")
	flags.StringSliceVar(&c.Ignore, "ignore", nil, "columns `A,B` to leave out")
	flags.StringSliceVar(&c.Categorical, "categorical", nil, "inputs `A,B` whose cells are labels, even if they are numbers")
	flags.StringArrayVar(&c.Groups, "group", nil, "rows with one label in column `COL` belong together, and are left out together (repeatable)")
	flags.BoolVar(&c.ExactLevels, "exact-levels", false, "keep labels such as Aa and aa apart")
	flags.StringVar(&c.NoiseVar, "noise-var", "", "the column `COL` of each row's known noise variance")
	flags.StringVar(&c.NoiseSD, "noise-sd", "", "the column `COL` of each row's known noise standard deviation")
	flags.StringVar(&c.Exposure, "exposure", "", "the target is a count whose mean is proportional to column `COL`")
	flags.StringVar(&c.Trials, "trials", "", "the target is a number of successes out of column `COL`")
	flags.BoolVar(&f.options.LearnNoise, "learn-noise", false, "learn more noise on top of the known noise")
	flags.BoolVar(&c.DropMissing, "drop-missing", false, "leave out rows with a missing value")
	flags.BoolVar(&f.options.KeepCopies, "keep-copies", false, "count identical rows every time")
	flags.BoolVar(&f.options.AllLengths, "all-lengths", false, "fit a length for every input, however few the rows")
	cmd.MarkFlagsMutuallyExclusive("noise-var", "noise-sd")
	cmd.MarkFlagsMutuallyExclusive("exposure", "trials")
	for _, name := range []string{"target", "inputs", "ignore", "categorical", "group", "noise-var", "noise-sd", "exposure", "trials"} {
		completeWith(cmd, name, f.completeColumn)
	}
}

// registerSearch adds the search flags.
func (f *modelFlags) registerSearch(cmd *cobra.Command) {
	o := &f.options
	parsedFlag(cmd, "method", "NAME", "the optimiser: "+methodNames()[0]+" (the default), "+strings.Join(methodNames()[1:], ", "), func(text string) (err error) {
		o.Method, err = optim.MethodNamed(text)
		return err
	}, methodNames()...)
	countFlag(cmd, &o.Restarts, "restarts", "N", "run exactly N starts")
	seedFlag(cmd, &o.Seed)
	countFlag(cmd, &o.Workers, "workers", "W", "use at most W cores, which changes no result (default: all)")
	parsedFlag(cmd, "shard", "I/N", "run share I of N of the --restarts, for merge to join", func(text string) (err error) {
		o.Shard, err = parseShard(text)
		return err
	})
}

func familyUsage() string {
	usage := "the observations: gaussian"
	for _, family := range observe.Families[1:] {
		usage += fmt.Sprintf(", %s (%s)", family.About().Name, family.About().Words)
	}
	return usage + ", classes (two or more)"
}

func methodNames() []string {
	var names []string
	for _, m := range optim.Methods() {
		names = append(names, m.Name)
	}
	return names
}

func parseShard(text string) (restarts.Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, badIndex := parseCount(first)
	count, badCount := parseCount(second)
	if badIndex != nil || badCount != nil || index > count {
		return restarts.Shard{}, errors.New("write it as I/N, with I from 1 to N")
	}
	return restarts.Shard{Index: index, Count: count}, nil
}

// maxWorkers is past the cores of any machine, so a larger number is a slip.
const maxWorkers = 4096

// check finds flags that make no sense together.
func (f *modelFlags) check() error {
	switch o := f.options; {
	case f.experts.Gate != "" && !f.mixture:
		return errors.New("--gate needs --experts")
	case f.experts.Gate == experts.CentroidGate && f.experts.Count == experts.Auto:
		return errors.New("--gate centroid needs a number of experts in place of auto")
	case o.Restarts > restarts.MaxCount:
		return fmt.Errorf("--restarts can be at most %d", restarts.MaxCount)
	case o.Workers > maxWorkers:
		return fmt.Errorf("--workers can be at most %d", maxWorkers)
	case o.Shard.Count > o.Restarts:
		return fmt.Errorf("--shard needs --restarts, with at least one start for each of the %s", report.Plural(o.Shard.Count, "shard"))
	case o.Shard.Count > 0 && f.mixture:
		return errors.New("--shard divides the starts of one Gaussian process, and so does not go with --experts")
	}
	return nil
}

// requireOneLikelihood refuses the flags that stand for several likelihoods.
func (f *modelFlags) requireOneLikelihood(cmd *cobra.Command) error {
	switch {
	case f.mixture:
		return usageError{fmt.Errorf("%s works on one likelihood, and each expert has its own: leave out --experts", cmd.Name())}
	case kind.Of(f.options.Kernel) == kind.Auto:
		return usageError{fmt.Errorf("%s works on one likelihood: name a kernel in place of auto", cmd.Name())}
	}
	return nil
}

// completeColumn completes the last name of a list from the header of the first argument.
func (f *modelFlags) completeColumn(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) > 0 && statRegular(args[0], nil) != nil { // a pipe would block the shell
		before := typed[:strings.LastIndex(typed, ",")+1]
		if r, err := readInput(cmd, args[0], func(src io.Reader) (*table.Reader, error) { return table.Open(src, f.format) }); err == nil {
			for _, name := range r.Header() {
				if !strings.ContainsFunc(name, unicode.IsControl) { // the shell would show it raw
					names = append(names, before+name)
				}
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
