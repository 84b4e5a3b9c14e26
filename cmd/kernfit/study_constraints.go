package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/cli/trials"
	"github.com/kernfit/kernfit/tune"
)

func parseRequired(required, names []string) (all []tune.Constraint, err error) {
	for _, text := range required {
		constraints, err := trials.ParseConstraints(text, names)
		if err != nil {
			return nil, usageError{fmt.Errorf("--require %q: %w", text, err)}
		}
		all = append(all, constraints...)
	}
	return all, nil
}

const relationsHint = "--ignore-relations lifts that"

func relationsFlag(cmd *cobra.Command, dst *bool) {
	cmd.Flags().BoolVar(dst, "ignore-relations", false, "do not keep a linear relation that every row obeys, such as shares that sum to 1")
}

// noteRelations says which relations are kept, and returns them as text.
func noteRelations(cmd *cobra.Command, relations []tune.Constraint) []string {
	texts := []string{}
	for _, c := range relations {
		texts = append(texts, c.String())
		notef(cmd, "keeping %q, as every row does; %s", c, relationsHint)
	}
	return texts
}
