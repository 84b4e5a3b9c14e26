package main

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/nullable"
)

// printRows writes a result to standard output, in aligned columns.
func printRows(cmd *cobra.Command, rows [][]string) error {
	return writeOutput(cmd, "-", func(w io.Writer) error { return report.Rows(w, rows) })
}

// printJSON writes a result to standard output. Use jsonFloat for its numbers.
func printJSON[T any](cmd *cobra.Command, result T) error {
	return writeOutput(cmd, "-", func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	})
}

// marshalPlain is json.Marshal, but leaves <, > and & as printJSON does.
func marshalPlain[T any](v T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return text.Bytes(), err
}

// printEach writes the JSON of one target, or a list of those of several.
func printEach[T any](cmd *cobra.Command, results []T) error {
	if len(results) == 1 {
		return printJSON(cmd, results[0])
	}
	return printJSON(cmd, map[string][]T{"targets": results})
}

// jsonFloat is null where JSON has no number: for NaN and the infinities.
type jsonFloat = nullable.Float

func jsonFlag(cmd *cobra.Command, dst *bool) {
	cmd.Flags().BoolVar(dst, "json", false, "print the result as JSON")
}

func jsonParams(params gp.Params) map[string]jsonFloat {
	out := make(map[string]jsonFloat, len(params))
	for name, v := range params {
		out[name] = jsonFloat(v)
	}
	return out
}
