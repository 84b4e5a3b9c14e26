package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
)

func mergeCommand() *cobra.Command {
	var result resultFlags
	cmd := &cobra.Command{
		Use:   "merge MODEL... -o MODEL",
		Short: "Join the shards of a fit that ran on several machines",
		Long: `Join the shards of a fit that ran on several machines.

The result is the model that the fit gives without --shard. Shards of other data
or settings are refused, and missing ones are named.`,
		Example: `  kernfit fit train.csv --restarts 64 --shard 1/2 -o shard1.json
  kernfit fit train.csv --restarts 64 --shard 2/2 -o shard2.json
  kernfit merge shard1.json shard2.json -o model.json`,
		RunE: func(cmd *cobra.Command, shards []string) error {
			if len(shards) == 0 || result.model == "" {
				return usageError{errors.New("merge needs the shards' files, and -o for the result")}
			}
			if err := errors.Join(oneStdin(shards...), result.check(shards...)); err != nil {
				return err
			}
			bar := startProgress(cmd, "shards")
			defer bar.stop()
			var merger gp.Merger
			var merged kernfit.Target
			for i, path := range shards {
				bar.set(i, len(shards))
				if err := addShard(cmd, &merger, &merged, path); err != nil {
					return inFile(path, err)
				}
			}
			model, err := interruptible(cmd.Context(), merger.Model)
			if err != nil {
				return err
			}
			merged.Model = model
			return result.finish(cmd, bar, merged)
		},
	}
	result.register(cmd)
	return cmd
}

// addShard also sets what the shard knows of the table.
func addShard(cmd *cobra.Command, merger *gp.Merger, merged *kernfit.Target, path string) error {
	targets, err := loadTargets(cmd, path)
	if err != nil {
		return err
	}
	if len(targets) > 1 {
		return errors.New("the file has several targets, and is not a shard of a fit")
	}
	*merged = targets[0]
	shard, ok := merged.Model.(*gp.Model)
	if !ok {
		return errors.New("the model is a mixture, not a shard of a fit")
	}
	return merger.Add(shard)
}
