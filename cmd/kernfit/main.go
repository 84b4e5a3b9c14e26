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
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernfit/kernfit/internal/memory"
)

// version is set by scripts/release.
var version string

const (
	exitFailure = 1
	exitUsage   = 2
	exitPipe    = 128 + 13 // as a shell reports a death by SIGPIPE
)

func main() { os.Exit(run()) }

func run() int {
	debug.SetMemoryLimit(min(memory.Ceiling(), debug.SetMemoryLimit(-1)))
	ctx := untilStopped()
	cmd, err := rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = failure{errInterrupted}
	}
	return reportError(cmd, err)
}

// reportError writes an error's messages, and returns the exit status.
func reportError(cmd *cobra.Command, err error) int {
	all := messages(err)
	if len(all) == 0 {
		return exitPipe
	}
	described := describeError(err)
	for _, text := range all {
		described.Text = text
		described.write(cmd)
	}
	if described.Code != codeUsage {
		return exitFailure
	}
	if !wantsJSONMessages(cmd) {
		cmd.PrintErrf("Run '%s --help' for usage.\n", cmd.CommandPath())
	}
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
	root.AddCommand(fitCommand(), predictCommand(), sampleCommand(), scoreCommand(), explainCommand(), effectCommand(), gradcheckCommand(),
		mergeCommand(), compareCommand(), optimumCommand(), suggestCommand(), tuneCommand(), serveCommand())
	root.PersistentFlags().Bool(jsonMessagesFlag, false, "write each message as a line of JSON, for the Python package")
	root.PersistentFlags().Lookup(jsonMessagesFlag).Hidden = true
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
