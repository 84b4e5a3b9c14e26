package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/gp"
)

func findingLines(findings []gp.Finding, most int) grid {
	lines := grid{Header: []string{"No findings."}}
	for _, f := range byCode(findings, most) {
		lines.Header[0] = "Findings"
		lines.Rows = append(lines.Rows, []string{"  " + f.Code + ": " + f.Message})
	}
	return lines
}

// byCode returns findings for reading: with their flags, and one for each code. It names about so many columns.
func byCode(findings []gp.Finding, most int) (merged []gp.Finding) {
	const namesInMessage = 6 // which take about as much room
	for _, first := range findings {
		if slices.ContainsFunc(merged, func(g gp.Finding) bool { return g.Code == first.Code }) {
			continue
		}
		same := slices.DeleteFunc(slices.Clone(findings), func(g gp.Finding) bool { return g.Code != first.Code })
		var messages, said, columns, others []string
		for i, g := range WithFlags(same) {
			words := strings.Replace(same[i].Message, strconv.Quote(g.Column), "", 1)
			if columns = append(columns, g.Column); slices.Contains(said, words) || len(messages) > most/namesInMessage {
				others = append(others, g.Column)
			} else {
				messages, said = append(messages, g.Message), append(said, words)
			}
		}
		message := strings.Join(messages, " ")
		if first.Code == gp.IrrelevantInput && len(same) > 1 {
			message = irrelevant(columns, most)
		} else if len(others) > 0 {
			message += fmt.Sprintf(" So too for %s.", abridged(quoted(others), most))
		}
		merged = append(merged, gp.Finding{Code: first.Code, Message: message})
	}
	return merged
}

func irrelevant(columns []string, most int) string {
	flag := flagOf[gp.DropInput] + "; explain lists them"
	if len(columns) <= most {
		var items []string
		for _, name := range columns {
			items = append(items, listItem(name))
		}
		flag = flagOf[gp.DropInput] + " " + shellWord(strings.Join(items, ","))
	}
	return fmt.Sprintf("%s do not help to predict, and the rows rule out a large effect of any: you can leave them all out (%s).", abridged(quoted(columns), most), flag)
}

func quoted(names []string) (all []string) {
	for _, name := range names {
		all = append(all, strconv.Quote(name))
	}
	return all
}

func (f *fit) found(code, column string) bool {
	return slices.ContainsFunc(f.Findings, func(g gp.Finding) bool { return g.Code == code && g.Column == column })
}

// verdict says why an input has next to no relevance, or is empty.
func (f *fit) verdict(r gp.Relevance) string {
	switch {
	case f.found(gp.ConstantInput, r.Column):
		return "constant"
	case f.found(gp.IrrelevantInput, r.Column):
		return "little or no effect"
	case r.Undecided:
		return "the rows cannot tell"
	}
	return ""
}
