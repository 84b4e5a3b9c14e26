package report

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/benchmarks"
	"github.com/kernfit/kernfit/optim"
)

// Comparison writes a comparison of optimisers as text.
func Comparison(w io.Writer, r benchmarks.Result) error {
	paragraphs := []grid{{Header: []string{comparisonLead(r)}}}
	for _, t := range comparisonTables(r) {
		var notes grid
		for _, note := range t.notes {
			notes.Rows = append(notes.Rows, []string{note})
		}
		paragraphs = append(paragraphs, t.grid, notes)
	}
	return writeText(w, paragraphs)
}

// scoreTable is a table with its title and explanation.
type scoreTable struct {
	grid
	title string
	notes []string
}

func comparisonLead(r benchmarks.Result) string {
	p := r.Problems[0]
	searches := 0
	for _, o := range p.Methods {
		searches = max(searches, len(o.Starts))
	}
	if len(r.Problems) > 1 {
		return fmt.Sprintf("%d problems, %s each, seed %d. A hit is within at most %g of the best value known.",
			len(r.Problems), Plural(searches, "start"), r.Options.Seed, r.Options.Tolerance)
	}
	return fmt.Sprintf("%s: %s, seed %d. A hit is within %.3g of the best value known, %.3f.",
		p.Name, Plural(searches, "start"), r.Options.Seed, p.Target-p.Best, p.Best)
}

func comparisonTables(r benchmarks.Result) []scoreTable {
	if len(r.Problems) == 1 {
		return []scoreTable{methodTable(r)}
	}
	return []scoreTable{methodTable(r), problemTable(r)}
}

func methodTable(r benchmarks.Result) scoreTable {
	heading, cell := "best", func(s benchmarks.Summary) string { return fmt.Sprintf("%.3f", s.Best) }
	if len(r.Problems) > 1 {
		heading, cell = "problems", func(s benchmarks.Summary) string { return strconv.Itoa(s.Problems) }
	}
	t := scoreTable{
		title: "The methods",
		grid:  grid{Header: []string{"method", heading, "hits, %", "calls to a hit", "values", "gradients", "Hessians", "seconds"}},
		notes: []string{"Calls to a hit: the values, gradients and Hessians expected before the first hit, misses included.", "Brackets hold 95% intervals over starts. The other figures are totals."},
	}
	var unsettled []string
	for i, s := range r.Overall() {
		if s.Searches == 0 {
			t.Rows = append(t.Rows, append([]string{s.Method}, slices.Repeat([]string{"n/a"}, len(t.Header)-1)...))
			t.notes = append(t.notes, fmt.Sprintf("%s cannot run here: %v.", s.Method, r.Problems[0].Methods[i].Skipped))
			continue
		}
		t.Rows = append(t.Rows, []string{
			s.Method, cell(s), withInterval(s.HitRate, 100), withInterval(s.CallsToHit, 1),
			strconv.Itoa(s.Cost.Values), strconv.Itoa(s.Cost.Gradients), strconv.Itoa(s.Cost.Hessians),
			fmt.Sprintf("%.3f", s.Time.Seconds()),
		})
		if stops := unconverged(s.Stops); stops != "" {
			unsettled = append(unsettled, s.Method+" "+stops)
		}
	}
	if len(unsettled) > 0 {
		t.notes = append(t.notes, "Not converged: "+strings.Join(unsettled, "; ")+".")
	}
	return t
}

func problemTable(r benchmarks.Result) scoreTable {
	t := scoreTable{
		title: "Problem by problem",
		grid:  grid{Header: []string{"problem"}},
		notes: []string{"Each cell is the calls to a hit, and the number of hits. n/a: the method needs a Hessian that the problem lacks, or has no traces of it."},
	}
	for _, o := range r.Problems[0].Methods {
		t.Header = append(t.Header, o.Method)
	}
	for _, p := range r.Problems {
		row := []string{p.Name}
		for _, o := range p.Methods {
			switch {
			case o.Skipped != nil:
				row = append(row, "n/a")
			case o.Hits == 0:
				row = append(row, "no hit")
			default:
				row = append(row, fmt.Sprintf("%.0f (%d)", o.CallsToHit.Value, o.Hits))
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func withInterval(e benchmarks.Estimate, scale float64) string {
	if math.IsInf(e.Value, 1) {
		return "no hit"
	}
	return strings.ReplaceAll(fmt.Sprintf("%.0f [%.0f, %.0f]", scale*e.Value, scale*e.Low, scale*e.High), "+Inf", "∞")
}

// unconverged counts the starts that ended in each other way.
func unconverged(stops map[optim.Stop]int) string {
	var parts []string
	for _, stop := range slices.Sorted(maps.Keys(stops)) {
		if stop != optim.Converged {
			parts = append(parts, fmt.Sprint(stops[stop], " ", stop))
		}
	}
	return strings.Join(parts, ", ")
}
