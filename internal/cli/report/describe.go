// Package report presents a fit to people: as text for a terminal, and as one
// self-contained web page.
package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/objective"
)

// fit is a model and its diagnosis, to be put into words and pictures.
type fit struct {
	*gp.Diagnosis
	subject   Subject
	model     kernfit.Model
	opts      gp.Options
	record    gp.Record
	inference gp.Inference
	scale     axisScale // on which the target is modelled

	mixture *experts.Mixture // nil for one Gaussian process
	experts []experts.Expert
}

func newFit(s Subject) *fit {
	m, d := s.Model, s.Diagnosis
	f := &fit{Diagnosis: d, subject: s, model: m}
	if mixture, ok := m.(*experts.Mixture); ok && mixture.Count() == 1 {
		f.experts = mixture.Experts()
		f.model = f.experts[0].Model
	} else if ok {
		f.mixture, f.experts = mixture, mixture.Experts()
	}
	f.opts, f.record, f.inference = f.model.Options(), f.model.Record(), f.model.Inference()
	f.scale = axisScale(mirror.Inside(f.first()).Law.Form() == observe.Exponential)
	f.record.Copies, f.record.Evaluations = m.Record().Copies, m.Record().Evaluations
	return f
}

// first is one of the Gaussian processes, for what they have in common.
func (f *fit) first() *gp.Model {
	if one, ok := f.model.(*gp.Model); ok {
		return one
	}
	return f.experts[0].Model
}

func (f *fit) target() string { return cmp.Or(f.opts.Source.Target, "y") }

// overview says what was fitted to what.
func (f *fit) overview(most int) []fact {
	target, inputs := f.target(), slices.Clone(f.opts.Names)
	if f.scale == logarithmic {
		target += " (modelled on the log scale)"
	}
	if f.predictsChance() {
		target += fmt.Sprintf(" (the mean is the chance of %q, against %q)", f.class(1), f.class(0))
	}
	for k, name := range inputs {
		if levels := len(f.opts.Levels[name]); levels > 0 {
			inputs[k] += " (" + Plural(levels, "level") + ")"
		}
		switch name {
		case f.opts.Exposure:
			inputs[k] += " (the exposure)"
		case f.opts.Trials:
			inputs[k] += " (the trials)"
		}
	}
	inputs = head(inputs, most, func(more string) string { return more })
	count, _ := f.model.Dims()
	rows := strconv.Itoa(count)
	if f.record.Copies > 0 {
		rows += fmt.Sprintf(", not counting %d identical to another", f.record.Copies)
	}
	model := fmt.Sprintf("%s kernel, %s mean", f.opts.Kernel, cmp.Or(f.opts.Trend, objective.ConstantTrend))
	if len(f.experts) > 0 {
		model = f.expertsInWords() + ", " + model
	}
	if observations := f.about().Words; observations != "" {
		model += ", " + observations
	}
	for _, group := range f.opts.AllGroups() {
		model += ", an offset for each " + group
	}
	if f.opts.Source.Noise != "" {
		model += ", known noise from " + f.opts.Source.Noise
	}
	return []fact{{"Target", target}, {"Inputs", strings.Join(inputs, ", ")}, {"Rows", rows}, {"Model", model}, {"nll", f.nll()}}
}

func (f *fit) nll() string {
	text := fmt.Sprintf("%.2f", f.model.NLL())
	if f.opts.Restricted {
		text += ", restricted"
	}
	if f.inference.Neighbors > 0 {
		text += ", approximate"
	}
	if f.inference.Terms > 0 {
		text += fmt.Sprintf(" (an estimate from %d rows)", f.inference.Terms)
	}
	return text
}

// rankable reports whether there are several inputs, and they predict anything.
func (f *fit) rankable() bool {
	return len(f.Relevance) > 1 &&
		!slices.ContainsFunc(f.Findings, func(g gp.Finding) bool { return g.Code == gp.ConstantTarget || g.Code == gp.NoSignal })
}

func share(r gp.Relevance) string {
	if r.Share < 0.001 {
		return "<0.1%"
	}
	return percent(r.Share)
}

// validations leads with the blocks, and adds single rows if those differ.
func (f *fit) validations(most int) []fact {
	v := f.Validation
	single := []fact{{"Leave-one-out", f.leaveOneOut()}}
	var levels []fact
	for _, l := range v.Levels {
		levels = append(levels, fact{"", fmt.Sprintf("%s = %s (%s): %s", l.Column, l.Level, Plural(l.Score.Rows(), "row"), f.score(l.Score, ""))})
	}
	levels = head(levels, most, func(more string) fact { return fact{"", more} })
	if v.Kind == profile.Rows || v.Score.Rows() == 0 {
		return append(single, levels...)
	}
	return slices.Concat([]fact{{"Validation", f.blockScore()}, {"", "when " + f.leftOut()}}, levels, single)
}

func (f *fit) blockScore() string { return f.score(f.Validation.Score, "") }

func (f *fit) leftOut() string {
	v := f.Validation
	if v.Blocks == 1 || v.Kind == profile.Rows {
		return v.Describe()
	}
	return fmt.Sprintf("%s (in %s)", v.Describe(), Plural(v.Blocks, "fold"))
}

func (f *fit) leaveOneOut() string {
	if f.Score.Rows() == 0 {
		return "too few rows"
	}
	text := f.score(f.Score, r2(f.R2))
	if rows, _ := f.model.Dims(); f.Score.Rows() < rows {
		text += fmt.Sprintf(" (on %s)", Plural(f.Score.Rows(), "row"))
	}
	return text
}

// averaging says whether predictions allow for the uncertainty of the hyperparameters.
func (f *fit) averaging() fact {
	const name = "Predictions"
	var models []*gp.Model
	for _, e := range f.experts {
		models = append(models, e.Model)
	}
	if one, ok := f.model.(*gp.Model); ok {
		models = []*gp.Model{one}
	}
	averaged, most, share := 0, 0, 0.0
	for _, m := range models {
		if draws, weight, err := m.Draws(context.Background()); err == nil && draws > 0 { // the diagnosis has drawn them
			averaged++
			most, share = max(most, draws), weight
		}
	}
	switch {
	case averaged == 0:
		return fact{name, "from these hyperparameters alone, not averaged"}
	case f.mixture != nil:
		return fact{name, fmt.Sprintf("averaged in %d of %s, over up to %s of the hyperparameters", averaged, Plural(len(models), "expert"), Plural(most, "draw"))}
	case share < 1:
		return fact{name, fmt.Sprintf("averaged over the best hyperparameters and %s of them, with %s of the weight", Plural(most, "draw"), percent(share))}
	}
	return fact{name, fmt.Sprintf("averaged over %s of the hyperparameters", Plural(most, "draw"))}
}

func (f *fit) search() string {
	if f.Starts == 0 {
		return "none: the hyperparameters were given"
	}
	best := "the best optimum"
	if f.mixture != nil {
		best = "their expert's best optimum"
	}
	text := fmt.Sprintf("%d of %s agreed on %s, in %s", f.Agreed, Plural(f.Starts, "start"), best, Plural(f.record.Evaluations, "evaluation"))
	if short := slices.DeleteFunc(f.starts(), func(s start) bool { return s.outcome != cutShort }); len(short) > 0 {
		text += fmt.Sprintf(" (%d cut short)", len(short))
	}
	return text
}

// ranking lists the kernels that were tried, if there were several.
func (f *fit) ranking() grid {
	if len(f.record.Searches) < 2 {
		return grid{}
	}
	table := grid{Header: []string{"Kernel", "nll", "Behind the best, with 1 added for each parameter"}}
	if f.inference.Neighbors > 0 {
		table.Header[1] = "Estimated nll"
	}
	for i, s := range f.record.Searches {
		behind := fmt.Sprintf("%.2f", s.Score-f.record.Searches[0].Score)
		if i == 0 {
			behind = "chosen"
		}
		table.Rows = append(table.Rows, []string{s.Kernel, fmt.Sprintf("%.2f", s.Optima()[0].Best.NLL), behind})
	}
	return table
}
