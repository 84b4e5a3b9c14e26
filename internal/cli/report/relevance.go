package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/objective"
)

// trend lists the coefficients. A constant alone is left to the fuller account.
func (f *fit) trend() grid {
	if len(f.subject.Trend) == 0 || f.opts.Trend != objective.LinearTrend && f.subject.Sensitivity == nil {
		return grid{}
	}
	table := grid{Header: []string{"Trend", "Value", "95% interval"}}
	if scale := f.about().Link; scale != "" {
		table.Header[0] += " (" + scale + " scale)"
	}
	for _, c := range f.subject.Trend {
		width := c.High - c.Low
		value := numberWithin(c.Value, width)
		if slices.ContainsFunc(f.opts.Source.Dates, func(name string) bool { return c.Name == "slope."+name }) {
			value += " a day"
		}
		table.Rows = append(table.Rows, []string{c.Name, value, numberWithin(c.Low, width) + " to " + numberWithin(c.High, width)})
	}
	return table
}

// indices lists Sobol's, the largest total first.
func (f *fit) indices() []gp.Index {
	return slices.SortedStableFunc(slices.Values(f.subject.Sensitivity.Indices), func(a, b gp.Index) int { return cmp.Compare(b.Total, a.Total) })
}

func (f *fit) indexTable() grid {
	table := grid{Header: []string{"Sobol's index", "First order", "Total"}}
	for _, i := range f.indices() {
		table.Rows = append(table.Rows, []string{i.Column, fmt.Sprintf("%.3f ± %.3f", i.First, i.FirstError), fmt.Sprintf("%.3f ± %.3f", i.Total, i.TotalError)})
	}
	return table
}

func (f *fit) caveat() []fact {
	if f.subject.Sensitivity.Caveat == "" {
		return nil
	}
	return []fact{{"Caution", f.subject.Sensitivity.Caveat}}
}

func (f *fit) sensitivitySection() section {
	c, indices := newChart("share of the prediction's variance", ""), f.indices()
	var labels []string
	for k, i := range indices[:min(len(indices), maxInputs)] {
		at := -float64(k)
		c.bar(k, i.Total, tint(blue, 0.35))
		c.bar(k, i.First, blue)
		c.line([]float64{max(0, i.Total-i.TotalError), min(1, i.Total+i.TotalError)}, []float64{at, at}, ink, 1)
		labels = append(labels, shorten(i.Column, maxBarName))
	}
	height := c.nameBars(labels)
	return section{
		Title: "Which inputs matter", Note: f.subject.Sensitivity.Caveat, Tables: []grid{f.indexTable().head(maxTableRows)},
		Figures: []figure{c.wide(height, "Sobol's indices, as the inputs vary independently, each as it does in the table. "+
			"The dark part is an input's alone, and the light part is shared with others. The line is the total's standard error.")},
	}
}

// relevanceInWords is empty if the inputs cannot be ranked.
func (f *fit) relevanceInWords(r gp.Relevance) string {
	if !f.rankable() {
		return ""
	}
	return strings.TrimSuffix("Relevance "+share(r)+": "+f.verdict(r), ": ") + "."
}
