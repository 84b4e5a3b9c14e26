package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/gp"
)

// statingFlags say what the model or its search is. The others only describe the data.
var statingFlags = []string{
	"kernel", "mean", "fix", "start", "start-from", "bound", "prior", "restricted", "leave-one-out", "all-lengths",
	"experts", "gate", "neighbors", "exact", "method", "restarts", "shard",
}

func statesModel(cmd *cobra.Command) bool {
	return slices.ContainsFunc(statingFlags, cmd.Flags().Changed)
}

// withStructure gives o the parts of a chosen model that no given flag states.
func withStructure(o, chosen gp.Options, given func(flag string) bool) gp.Options {
	if !given("kernel") {
		fix := gp.Params{}
		maps.Copy(fix, chosen.Fix)
		maps.Copy(fix, o.Fix)
		o.Kernel, o.Fix, o.AverageKernels = chosen.Kernel, fix, chosen.AverageKernels
	}
	if !given("mean") {
		o.Trend = chosen.Trend
	}
	if !given("log-inputs") {
		o.LogInputs = chosen.LogInputs
	}
	if !slices.ContainsFunc([]string{"transform", "family", "range", "varying-noise"}, given) {
		o.LogTarget, o.Family, o.Range, o.VaryingNoise = chosen.LogTarget, chosen.Family, chosen.Range, chosen.VaryingNoise
	}
	return o
}
