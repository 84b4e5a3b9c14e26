package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// fact is a line of a summary.
type fact struct{ Name, Value string }

// grid is a table of text.
type grid struct {
	Header []string
	Rows   [][]string
}

// head cuts a table short, and says so.
func (g grid) head(rows int) grid {
	if more := len(g.Rows) - rows; more > 0 {
		g.Rows = append(g.Rows[:rows:rows], []string{fmt.Sprintf("and %d more", more)})
	}
	return g
}

func listing(facts []fact) (table grid) {
	for _, f := range facts {
		table.Rows = append(table.Rows, []string{f.Name, f.Value})
	}
	return table
}

// Rows writes text in aligned columns, with nothing that would act on a terminal.
func Rows(w io.Writer, rows [][]string) error { return writeText(w, []grid{{Rows: rows}}) }

// writeText aligns each table's columns, and parts the tables by empty lines.
func writeText(w io.Writer, tables []grid) error {
	var text bytes.Buffer
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, table := range tables {
		if i > 0 {
			fmt.Fprintln(columns)
		}
		for _, row := range append([][]string{table.Header}, table.Rows...) {
			cells := make([]string, len(row))
			for j, cell := range row {
				cells[j] = printable(cell)
			}
			if len(cells) > 0 {
				fmt.Fprintln(columns, strings.TrimRight(strings.Join(cells, "\t"), " \t"))
			}
		}
	}
	if err := columns.Flush(); err != nil {
		return err
	}
	_, err := text.WriteTo(w)
	return err
}
