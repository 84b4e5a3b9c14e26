package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// Summary writes each fit as text, by column name.
func Summary(w io.Writer, subjects ...Subject) error {
	var blocks []grid
	for i, s := range subjects {
		if i > 0 {
			blocks = append(blocks, grid{Header: []string{strings.Repeat("-", 72)}})
		}
		blocks = append(blocks, newFit(s).summary()...)
	}
	return writeText(w, blocks)
}

func (f *fit) summary() []grid {
	blocks := []grid{listing(f.overview()), listing(f.choice())}
	if f.mixture != nil {
		blocks = append(blocks, f.regions())
	}
	blocks = append(blocks, f.hyperparameters())
	blocks = append(blocks, f.trend()...)
	if f.rankable() {
		blocks = append(blocks, f.relevanceBars())
	}
	blocks = append(blocks, f.sensitivity()...)
	blocks = append(blocks, listing(slices.Concat(f.validations(), f.scatter(), []fact{f.averaging(), {"Search", f.search()}})))
	blocks = append(blocks, f.ranking()...)
	findings := grid{Header: []string{"No findings."}}
	for _, finding := range f.findings() {
		findings.Header[0] = "Findings"
		findings.Rows = append(findings.Rows, []string{"  " + finding.Code + ": " + finding.Message})
	}
	return append(blocks, findings)
}

func (f *fit) relevanceBars() grid {
	table := grid{Header: []string{"Input", "Relevance"}}
	for _, r := range f.Relevance {
		bar := strings.Repeat("#", int(math.Round(30*r.Share)))
		table.Rows = append(table.Rows, []string{r.Column, fmt.Sprintf("%6s  %s", f.share(r), bar)})
	}
	return table
}
