package main

import (
	"encoding/json"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/benchmarks"
)

// printComparisonJSON prints the result's own fields, and those that describe this run.
func printComparisonJSON(cmd *cobra.Command, r benchmarks.Result) error {
	own, err := json.Marshal(r)
	if err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(own, &fields); err != nil {
		return err
	}
	fields["versions"], err = json.Marshal(versions())
	if err != nil {
		return err
	}
	if cmd.Context().Err() != nil {
		fields["interrupted"] = json.RawMessage("true")
	}
	return printJSON(cmd, fields)
}

// versions names what a comparison's figures depend on.
func versions() map[string]string {
	all := map[string]string{"kernfit": buildVersion(), "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "gonum.org/v1/gonum" {
				all["gonum"] = module.Version
			}
		}
	}
	return all
}
