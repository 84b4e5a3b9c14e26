package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// screenLines is the height of a summary, and its lists keep from leastListed to mostListed items to fit that.
const screenLines, leastListed, mostListed = 50, 2, 16

// Summarised is a Subject or Classes.
type Summarised interface {
	// blocks returns what lays it out with lists of about so many items, and whether they must be whole.
	blocks() (layout func(most int) []grid, whole bool)
}

func (s Subject) blocks() (func(int) []grid, bool) { return newFit(s).summary, s.Sensitivity != nil }

// Summary writes each fit as text, by column name. It fits one screen, unless the
// subject has its Sensitivity, and then lists everything.
func Summary(w io.Writer, subjects ...Summarised) error {
	var blocks []grid
	for i, s := range subjects {
		if i > 0 {
			blocks = append(blocks, grid{Header: []string{strings.Repeat("-", 72)}})
		}
		layout, whole := s.blocks()
		most := math.MaxInt
		if !whole {
			for most = mostListed; most > leastListed && height(layout(most)) > screenLines; {
				most--
			}
		}
		blocks = append(blocks, layout(most)...)
	}
	return writeText(w, blocks)
}

// summary says what the model is, how well it predicts, what matters and what to do, and then the rest.
func (f *fit) summary(most int) []grid {
	blocks := []grid{listing(f.overview(most)), listing(f.choice(most)), listing(slices.Concat(f.validations(most), f.scatter()))}
	if f.rankable() {
		blocks = append(blocks, f.relevanceBars().head(most))
	}
	blocks = append(blocks, findingLines(f.Findings, most))
	if f.mixture != nil {
		blocks = append(blocks, f.regions().head(most))
	}
	blocks = append(blocks, f.hyperparameters(most), f.trend().head(most))
	if f.subject.Sensitivity != nil {
		blocks = append(blocks, f.indexTable(), listing(f.caveat()), f.ranking())
	}
	blocks = append(blocks, listing([]fact{f.averaging(), {"Search", f.search()}}))
	return slices.DeleteFunc(blocks, grid.isEmpty)
}

func (f *fit) relevanceBars() grid {
	table := grid{Header: []string{"Input", "Relevance"}}
	for _, r := range f.Relevance {
		bar := f.verdict(r)
		if bar == "" {
			bar = strings.Repeat("#", int(math.Round(30*r.Share)))
		}
		table.Rows = append(table.Rows, []string{r.Column, fmt.Sprintf("%6s  %s", share(r), bar)})
	}
	return table
}
