package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit"
)

// heldChances returns the left-out chances of the second class, and 1 for each row that is of it.
func (f *fit) heldChances() (chances, outcomes []float64) {
	held := f.Validation.LeftOut
	first, second := f.codes()
	for i, y := range held.Y {
		chances, outcomes = append(chances, (held.Mean[i]-first)/(second-first)), append(outcomes, (y-first)/(second-first))
	}
	return chances, outcomes
}

// Classes is a column of three classes or more: each one's model against the rest, and their Joint diagnosis.
type Classes struct {
	Joint    *kernfit.ClassDiagnosis
	Subjects []Subject
}

func (c Classes) blocks() (func(int) []grid, bool) {
	const mainInputs = 3
	table := grid{Header: []string{"Class", "Rows", "Kernel", "Most relevant inputs"}}
	for _, s := range c.Subjects {
		f := newFit(s)
		var main []string
		for _, r := range f.Relevance[:min(len(f.Relevance), mainInputs)] {
			if f.rankable() && f.verdict(r) == "" {
				main = append(main, r.Column+" ("+share(r)+")")
			}
		}
		_, y, _ := s.Model.Data()
		table.Rows = append(table.Rows, []string{f.class(1), number(floats.Sum(y)), f.opts.Kernel.String(), strings.Join(main, ", ")})
	}
	first, score := newFit(c.Subjects[0]), c.Joint.Score
	return func(most int) []grid {
		facts := first.overview(most)[:3]
		facts[0].Value = fmt.Sprintf("%s, with %d classes, each modelled against the rest", first.opts.Source.ClassOf, len(c.Subjects))
		if score.Rows() > 0 {
			facts = append(facts, fact{"Leave-one-out", classScore(score.Accuracy(), score.NLPD(), score.Brier())})
		}
		return []grid{listing(facts), table.head(most), findingLines(c.Joint.Findings, most)}
	}, first.subject.Sensitivity != nil
}

func classScore(accuracy, logLoss, brier float64) string {
	return fmt.Sprintf("accuracy %s, log loss %s, Brier score %s", percent(accuracy), number(logLoss), number(brier))
}

// reliability compares the predicted chances with how often the class came up, in groups of like rows.
func (f *fit) reliability() figure {
	const maxGroups, minRows = 10, 10
	held, outcomes := f.heldChances()
	order := allIndices(len(held))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(held[a], held[b]) })
	groups := min(max(len(order)/minRows, 1), maxGroups)
	c := newChart("predicted chance of "+f.class(1), "share that were "+f.class(1))
	dashed(c.line([]float64{0, 1}, []float64{0, 1}, grey, 1))
	var chances, shares []float64
	for g := range groups {
		rows := order[g*len(order)/groups : (g+1)*len(order)/groups]
		var chance, share, variance float64
		for _, i := range rows {
			chance += held[i]
			share += outcomes[i]
			variance += max(0, held[i]*(1-held[i]))
		}
		n, reach := float64(len(rows)), normal95*math.Sqrt(variance)
		c.line([]float64{chance / n, chance / n}, []float64{max(0, (chance-reach)/n), min(1, (chance+reach)/n)}, tint(grey, 0.5), 3)
		chances, shares = append(chances, chance/n), append(shares, share/n)
	}
	c.dots(chances, shares, blue, 6)
	return c.figure(half, chartHeight, "Calibration. Each dot is a group of rows with like chances. Honest chances keep 19 of 20 dots on their grey bars.")
}

// separation draws how the predicted chances spread, for each class.
func (f *fit) separation() figure {
	const bins = 10
	held, outcomes := f.heldChances()
	var counts [2][bins]float64
	for i, y := range outcomes {
		counts[int(y)][min(int(bins*held[i]), bins-1)]++
	}
	c := newChart("predicted chance of "+f.class(1), "rows")
	c.Legend.Padding = 3
	for class := range counts {
		for bin, count := range counts[class] {
			left := (float64(bin) + 0.08 + 0.42*float64(class)) / bins
			c.band([]float64{left, left + 0.42/bins}, []float64{0, 0}, []float64{count, count}, hue(1-class))
		}
		c.Legend.Add(shorten(f.class(class), 20)+"\u2002", c.line(nil, nil, hue(1-class), 5))
	}
	c.X.Min, c.X.Max, c.Y.Max = 0, 1, 1.25*max(floats.Max(counts[0][:]), floats.Max(counts[1][:])) // with room for the legend
	return c.figure(half, chartHeight, "The chances given to the rows of each class. The less the two overlap, the better the inputs tell them apart.")
}
