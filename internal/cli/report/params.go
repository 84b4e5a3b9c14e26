package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// paramNames keeps about so many: those of no one input, and then those of the most relevant inputs.
func (f *fit) paramNames(names []string, most int) (kept []string, more int) {
	if len(names)-1 <= most {
		return names, 0
	}
	ranks := map[string]int{}
	for i, r := range f.Relevance {
		ranks[r.Column] = 1 + i
	}
	rank := func(name string) int {
		_, _, column := model.SplitName(name)
		return ranks[column]
	}
	first := slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return rank(a) - rank(b) })[:most]
	return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(first, name) }), len(names) - most
}

func (f *fit) hyperparameters(most int) grid {
	if f.mixture != nil {
		return f.expertParams(most).head(most)
	}
	table, params := grid{Header: []string{"Hyperparameter", "Value", "95% interval"}}, f.model.Params()
	names, more := f.paramNames(f.model.ParamNames(), most)
	for _, name := range names {
		interval, free := f.Intervals[name]
		var text string
		switch {
		case f.inference.Pooled[name] > 0:
			text = "pooled: too few rows"
		case params[name] >= objective.Unused:
			text = "the input is constant"
		case interval.Identified:
			text = number(interval.Low) + " to " + number(interval.High)
		case slices.Contains(f.record.AtLower, name):
			text = "at its lower limit"
		case slices.Contains(f.record.AtUpper, name):
			text = "at its upper limit"
		case free || f.Intervals == nil:
			text = "not identified"
		default:
			text = "fixed"
		}
		table.Rows = append(table.Rows, []string{name, f.value(params, name), text})
	}
	if more > 0 {
		table.Rows = append(table.Rows, []string{fmt.Sprintf("and %d more", more)})
	}
	return table
}

// value gives a parameter, with its unit if the table does not tell it.
func (f *fit) value(params gp.Params, name string) string {
	v := params[name]
	if v >= objective.Unused {
		return "unused"
	}
	position, role, column := model.SplitName(name)
	// A periodic kernel's length has no unit.
	_, periodic := params[position+"period."+column]
	if slices.Contains(f.opts.Source.Dates, column) && (role == "period" || role == "length" && !periodic) {
		return number(v) + " days"
	}
	if role == "length" && !periodic && slices.Contains(f.opts.LogInputs, column) {
		return number(v) + " on the log scale"
	}
	if role == "length" && column == "" && kind.Of(f.leafAt(position)) == kind.Sphere {
		return number(v) + " km"
	}
	return number(v)
}

// leafAt returns the kernel whose parameters begin with a position such as "k2.", or with none.
func (f *fit) leafAt(position string) kernel.Kernel {
	all := leaves(f.opts.Kernel)
	at, _ := strconv.Atoi(strings.Trim(position, "k."))
	return all[min(max(at, 1), len(all))-1]
}

// leaves lists the kernels that k is made of, in the order of their parameters.
func leaves(k kernel.Kernel) (all []kernel.Kernel) {
	if len(k.Parts()) == 0 {
		return []kernel.Kernel{k}
	}
	for _, part := range k.Parts() {
		all = append(all, leaves(part)...)
	}
	return all
}

// expertParams has a row for each expert, and a column for each of the main parameters of any.
func (f *fit) expertParams(most int) grid {
	var names []string
	listed := map[string]bool{}
	for _, e := range f.experts {
		for _, name := range e.Model.ParamNames() {
			if !listed[name] {
				names, listed[name] = append(names, name), true
			}
		}
	}
	names, _ = f.paramNames(names, most)
	table, chosen := grid{Header: append([]string{"Expert"}, names...)}, kind.Of(f.opts.Kernel) == kind.Auto
	if chosen {
		table.Header = append(table.Header, "Kernel")
	}
	for k, e := range f.experts {
		row, params := []string{strconv.Itoa(k + 1)}, e.Model.Params()
		atUpper := e.Model.Record().AtUpper
		for _, name := range names {
			_, has := params[name]
			switch _, role, column := model.SplitName(name); {
			case !has:
				row = append(row, "-")
			case role == "length" && slices.Contains(atUpper, name) && f.found(gp.IrrelevantInput, column):
				row = append(row, "unused")
			default:
				row = append(row, f.value(params, name))
			}
		}
		if chosen {
			row = append(row, e.Model.Options().Kernel.String())
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
