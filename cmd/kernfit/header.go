package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

// withResults joins two lists of columns. It renames the table's own where they clash,
// so that the results keep their names.
func withResults(cmd *cobra.Command, own, results []string) []string {
	header := slices.Concat(own, results)
	for j, name := range own {
		if slices.Contains(results, name) {
			renamed := name
			for slices.Contains(header, renamed) {
				renamed += "_input"
			}
			header[j] = renamed
			notef(cmd, "column %q has the name of a result, so it is written as %q", name, renamed)
		}
	}
	return header
}

// numbered names columns such as draw1, draw2 and so on.
func numbered(prefix string, count int) (names []string) {
	for k := range count {
		names = append(names, fmt.Sprint(prefix, k+1))
	}
	return names
}
