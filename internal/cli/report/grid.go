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

// head cuts a list short, and ends it with an item that says so.
func head[T any](items []T, most int, note func(more string) T) []T {
	if more := len(items) - most; more > 1 { // the note takes a place too
		return append(items[:most:most], note(fmt.Sprintf("and %d more", more)))
	}
	return items
}

func (g grid) head(rows int) grid {
	g.Rows = head(g.Rows, rows, func(more string) []string { return []string{more} })
	return g
}

func (g grid) isEmpty() bool { return len(g.Header)+len(g.Rows) == 0 }

// height is the number of lines that writeText takes.
func height(tables []grid) int {
	lines := len(tables) - 1
	for _, g := range tables {
		lines += min(len(g.Header), 1) + len(g.Rows)
	}
	return lines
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
