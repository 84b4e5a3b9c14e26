// Kernfit fits Gaussian processes to tables, and predicts from them.
//
//	kernfit fit train.csv -o model.json
//	kernfit predict model.json new.csv
//
// Run kernfit --help for the commands. The exit status is 0 when done, 1 on
// failure and 2 for wrong usage.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// version is set by scripts/release.
var version string

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills

	cmd, err := rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = failure{errInterrupted}
	}
	notef(cmd, "%v", err)
	if errors.As(err, &failure{}) && !errors.As(err, &usageError{}) {
		return exitFailure
	}
	cmd.PrintErrf("Run '%s --help' for usage.\n", cmd.CommandPath())
	return exitUsage
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "kernfit",
		Short: "Fit Gaussian processes to tables, and predict from them",
		Long: `Fit Gaussian processes to tables, and predict from them.

A file named - is standard input. Results go to standard output, and messages
to standard error. The exit status is 0 when done, 1 on failure and 2 for wrong
usage.`,
		Example: `  kernfit fit train.csv -o model.json --report fit.html
  kernfit predict model.json new.csv`,
		Version:           buildVersion(),
		PersistentPreRunE: refuseEmptyFlags,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	cobra.EnableCommandSorting = false
	root.AddCommand(fitCommand(), predictCommand(), scoreCommand(), gradcheckCommand(), mergeCommand(),
		compareCommand(), optimumCommand(), suggestCommand(), tuneCommand())
	for _, cmd := range root.Commands() {
		cmd.Flags().SortFlags = false
		cmd.RunE = markFailures(cmd.RunE)
	}
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

var errInterrupted = errors.New("interrupted")

// failure is an error from a command's work. Any other comes from cobra's
// reading of the command line, and so is wrong usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func markFailures(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := run(cmd, args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// usageError is wrong usage that a command finds for itself.
type usageError struct{ error }

// refuseEmptyFlags catches an unset shell variable, as in -o "$out", which would
// otherwise pass for a flag that was not given.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if value := flag.Value.String(); value == "" || value == "[]" && flag.Name == "inputs" {
			err = fmt.Errorf("--%s is given an empty value", flag.Name)
		}
	})
	return err
}

// operands requires one argument for each name.
func operands(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("missing the argument %s", names[len(args)])
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// notef writes one message to standard error.
func notef(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrf("kernfit: "+format+"\n", args...)
}

// notesOf is notef, for a package that knows nothing of commands.
func notesOf(cmd *cobra.Command) func(string, ...any) {
	return func(format string, args ...any) { notef(cmd, format, args...) }
}
