package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/trials"
	"github.com/kernfit/kernfit/tune"
	"github.com/kernfit/kernfit/tune/triallog"
)

type tuneFlags struct {
	studyFlags
	trials         int
	path, page     string
	timeout        time.Duration
	tries, ignored []string
	json           bool
}

func tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune --param RANGE... --trials N --log TRIALS [flags] -- COMMAND {NAME}...",
		Short: "Run a command again and again to find its best parameters",
		Long: `Run a command again and again to find its best parameters.

Each {NAME} in the command is replaced by that parameter's value, and {trial} by
the trial's number. No shell is involved. The last line of the command's output
holds the trial's value, or its --outputs. A trial that exits with an error,
times out or prints no finite number is logged as NaN, and the run goes on,
unless the whole starting design fails. To resume or extend a run, repeat it
with the same log.`,
		Example: `  kernfit tune --param rate=1e-5:1:log --param depth=2:12:int --trials 60 --log trials.csv \
      -- python train.py --rate {rate} --depth {depth}`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || cmd.ArgsLenAtDash() != 0 {
				return errors.New("put the command to run, and nothing else, after --")
			}
			return nil
		},
		RunE: f.run,
	}
	f.register(cmd)
	countFlag(cmd, &f.trials, "trials", "N", "run until the log holds N finished trials")
	cmd.Flags().StringVar(&f.path, "log", "", "the CSV file `TRIALS` that trials are added to, and resumed from")
	listFlag(cmd, &f.tries, "try", "A=1,B=2", "a trial to run first (repeatable)")
	countFlag(cmd, &f.options.Jobs, "jobs", "J", "run J trials at once (default 1)")
	durationFlag(cmd, &f.timeout, "timeout", "fail a trial that takes longer than this, such as 90s or 2h30m")
	durationFlag(cmd, &f.options.TimeLimit, "time-limit", "start no trial after this much time")
	cmd.Flags().StringSliceVar(&f.ignored, "ignore", nil, "columns `A,B` of the log that are not parameters")
	reportFlag(cmd, &f.page)
	jsonFlag(cmd, &f.json)
	return cmd
}

func (f *tuneFlags) run(cmd *cobra.Command, command []string) (err error) {
	fresh, err := f.resolve(cmd, trials.ValueColumn)
	if err != nil {
		return err
	}
	if err := cmp.Or(f.check(cmd, command), f.enqueue(fresh)); err != nil {
		return err
	}
	r := &tuningRun{tuneFlags: f, cmd: cmd, command: command}
	r.log, err = triallog.Open(f.path, f.params, triallog.Options{
		Study: f.options, Trials: f.trials, Numbered: mentions(command, trials.NumberColumn), Ignore: f.ignored,
		Note: func(message string) { notef(cmd, "%s", message) },
	})
	if err != nil {
		return inFile(f.path, err)
	}
	defer func() { err = cmp.Or(err, r.log.Close()) }()
	f.params = r.log.Params
	// The page is checked again, now that the log surely exists.
	if err := cmp.Or(f.checkPage(), f.enqueue(r.log.Study)); err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(cmd.Context(), slices.DeleteFunc(slices.Clone(trials.StopSignals), signal.Ignored)...)
	err = r.log.Study.RunOutputs(ctx, r.evaluate, r.log.Remaining())
	stop()
	switch {
	case errors.Is(err, context.Canceled):
		err = fmt.Errorf("%w: %s holds %s, and the same command resumes the run", errInterrupted, f.path, report.Plural(len(r.log.Trials()), "trial"))
	case errors.Is(err, tune.ErrAllFailed):
		err = fmt.Errorf("stopped, since %w; the last: %v. Mend the command and run this again: these failures will not count. "+
			"If only the settings are at fault, narrow the ranges, or give one that works with --try", err, r.lastFailure)
	case errors.Is(err, triallog.ErrWrite):
		err = errors.New("stopped, since trials cannot be logged")
	case err == nil && f.trials > 0 && r.log.Remaining() > 0:
		notef(cmd, "the time limit was reached after %d of %s; the same command resumes the run", f.trials-r.log.Remaining(), report.Plural(f.trials, "trial"))
	}
	return cmp.Or(err, r.conclude(context.WithoutCancel(ctx)))
}

func (f *tuneFlags) check(cmd *cobra.Command, command []string) error {
	switch {
	case f.trials == 0 && f.options.TimeLimit == 0 || f.path == "":
		return usageError{errors.New("give --log, and --trials or --time-limit")}
	case isStream(f.path):
		return usageError{errors.New("--log must be a file of its own, so that the run can be resumed")}
	case f.trials > trials.Max || f.options.Jobs > maxBatch:
		return usageError{fmt.Errorf("--trials can be at most %d, and --jobs at most %d", trials.Max, maxBatch)}
	}
	for _, p := range f.params {
		if !mentions(command, p.Name) {
			notef(cmd, "the command has no {%s}, so that parameter changes nothing", p.Name)
		}
	}
	return f.checkPage()
}

func (f *tuneFlags) checkPage() error {
	switch {
	case f.page == "":
		return nil
	case f.json && isStdout(f.page):
		return usageError{errors.New("only one of --report and --json can go to standard output")}
	case sameFile(f.page, f.path):
		return usageError{errors.New("--log and --report name the same file")}
	}
	return checkOutput(f.page)
}

func mentions(command []string, name string) bool {
	return slices.ContainsFunc(command, func(arg string) bool { return strings.Contains(arg, "{"+name+"}") })
}

// enqueue hands the study each --try.
func (f *tuneFlags) enqueue(study *tune.Study) error {
	for _, text := range f.tries {
		x, err := f.parsePoint(text)
		if err == nil {
			err = study.Try(x)
		}
		if err != nil {
			return usageError{fmt.Errorf("--try %q: %w", text, err)}
		}
	}
	return nil
}

// parsePoint reads A=1,B=2. A parameter that it does not name is NaN.
func (f *tuneFlags) parsePoint(text string) (x []float64, err error) {
	names, columns := trials.Names(f.params), trials.Columns(f.params)
	x = slices.Repeat([]float64{math.NaN()}, len(names))
	for setting := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(setting, "=")
		k := slices.Index(names, strings.TrimSpace(name))
		if k < 0 || !math.IsNaN(x[k]) {
			return nil, fmt.Errorf("write it as A=1,B=2, naming each of %q once", names)
		}
		x[k], err = columns[k].Parse(value)
		if err != nil {
			return nil, err
		}
	}
	return x, nil
}
