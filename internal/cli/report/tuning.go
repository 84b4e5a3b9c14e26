package report

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/internal/cli/trials"
	"github.com/kernfit/kernfit/tune"
)

const (
	maxTrialRows = 50   // of a table of trials
	maxTrialDots = 1000 // of one kind in a chart
	maxSlices    = 24   // for one objective
)

// Tuning is a study and what it came to.
type Tuning struct {
	Study   *tune.Study
	Params  []tune.Param
	Outputs []tune.Output // named even if there is only one
	Trials  []tune.Trial  // in the order that they finished
	// A study with any result has a Best or, with several objectives, a Front.
	Best  *tune.Result
	Front []tune.Trial
}

// output returns a trial's output j, or its mean if it has one. It is NaN if the trial failed.
func (Tuning) output(t tune.Trial, j int) float64 {
	if t.Means != nil {
		return t.Means[j]
	}
	if t.Outputs == nil || math.IsNaN(t.Value) {
		return t.Value
	}
	return t.Outputs[j]
}

// Rows returns a header, and then each trial's outputs and parameters.
func (s Tuning) Rows(list []tune.Trial) [][]string {
	rows, columns := [][]string{append(trials.OutputNames(s.Outputs), trials.Names(s.Params)...)}, trials.Columns(s.Params)
	for _, t := range list {
		var cells []string
		for j := range s.Outputs {
			cells = append(cells, table.FormatNumber(s.output(t, j)))
		}
		rows = append(rows, append(cells, trials.Cells(columns, t.X)...))
	}
	return rows
}

func (s Tuning) table(list []tune.Trial) grid {
	rows := s.Rows(list)
	return grid{Header: rows[0], Rows: rows[1:]}.head(maxTrialRows)
}

// tuningView is a Tuning with its trials sorted by what became of them.
type tuningView struct {
	Tuning
	feasible, infeasible, failed []int // indices of Trials
}

// TuningPage writes a study as one HTML page that needs no other file.
func TuningPage(ctx context.Context, w io.Writer, s Tuning) error {
	v := tuningView{Tuning: s}
	for i, t := range s.Trials {
		switch {
		case math.IsNaN(t.Value) || t.Partial: // a chart has no place for it
			v.failed = append(v.failed, i)
		case t.Feasible:
			v.feasible = append(v.feasible, i)
		default:
			v.infeasible = append(v.infeasible, i)
		}
	}
	effects, err := s.Study.Effects(ctx)
	if err != nil {
		return err
	}
	doc := document{Title: "Tuning " + v.goal(), Lead: v.lead(), Facts: v.headlines(), Findings: v.findings()}
	doc.Sections = append(v.result(), v.progress())
	for _, j := range s.Study.Objectives() {
		if own := slices.DeleteFunc(slices.Clone(effects), func(e tune.Effect) bool { return e.Output != j }); len(own) > 0 {
			doc.Sections = append(doc.Sections, v.effects(own))
		}
	}
	doc.Sections = append(doc.Sections, v.failures())
	return doc.write(w)
}

func (v tuningView) goal() string {
	var names []string
	for _, j := range v.Study.Objectives() {
		if o := v.Outputs[j]; o.Maximize {
			names = append(names, "the highest "+o.Name)
		} else {
			names = append(names, "the lowest "+o.Name)
		}
	}
	return "for " + inWords(names)
}

func (v tuningView) lead() string {
	return fmt.Sprintf("%s of %s. Blue dots are trials that could be recommended, and grey ones break a constraint or lie outside the ranges. Orange ones failed.",
		Plural(len(v.Trials), "trial"), Plural(len(v.Params), "parameter"))
}

func (v tuningView) headlines() []fact {
	facts := []fact{{"Trials", strconv.Itoa(len(v.Trials))}, {"Failed", strconv.Itoa(len(v.failed))}}
	if len(v.infeasible) > 0 {
		facts = append(facts, fact{"Not feasible", strconv.Itoa(len(v.infeasible))})
	}
	if len(v.Front) > 0 {
		facts = append(facts, fact{"On the front", strconv.Itoa(len(v.Front))})
	}
	if v.Best != nil {
		facts = append(facts, fact{"Best seen", number(v.Best.Seen.Value)})
	}
	if v.Best != nil && v.Best.Noisy {
		facts = append(facts, fact{"Best mean", number(v.Best.Mean) + " ± " + number(v.Best.SD)})
	}
	return facts
}

func (v tuningView) findings() (found []gp.Finding) {
	if v.Best == nil && len(v.Front) == 0 {
		found = append(found, gp.Finding{Code: "no-result", Message: "No trial within the ranges and the constraints has succeeded."})
	}
	for k, p := range v.Params {
		if p.WantsLog() {
			found = append(found, gp.Finding{Code: gp.TryLog, Message: p.Name + " spans several orders of magnitude, and a linear search hardly tries its small values. Add :log to its range."})
		}
		if v.Best != nil && p.Low < p.High && (v.Best.X[k] == p.Low || v.Best.X[k] == p.High) {
			found = append(found, gp.Finding{Code: gp.AtBound, Message: p.Name + " is at an end of its range, so a better point may lie beyond it."})
		}
	}
	return found
}

func (v tuningView) result() []section {
	switch {
	case len(v.Front) > 0:
		return []section{{
			Title: "The front", Note: "No other trial matches one of these, the larger black dots, in every objective and beats it in one. Where a repeated trial showed noise, their figures are modelled means.",
			Figures: v.frontCharts(), Tables: []grid{v.table(v.Front)},
		}}
	case v.Best == nil:
		return nil
	case v.Best.Noisy:
		return []section{{
			Title: "The recommended trial", Note: "The values are noisy. The first trial has the best mean, and the second the best value seen.",
			Tables: []grid{v.table([]tune.Trial{v.Best.Trial, v.Best.Seen})},
		}}
	}
	return []section{{Title: "The best trial", Tables: []grid{v.table([]tune.Trial{v.Best.Trial})}}}
}

func (v tuningView) failures() section {
	if len(v.failed) == 0 {
		return section{Title: "Failures", Note: "No trial failed."}
	}
	list, columns := grid{Header: append([]string{"Finished as"}, trials.Names(v.Params)...)}, trials.Columns(v.Params)
	for _, i := range v.failed {
		list.Rows = append(list.Rows, append([]string{strconv.Itoa(i + 1)}, trials.Cells(columns, v.Trials[i].X)...))
	}
	return section{Title: "Failures", Note: Plural(len(v.failed), "trial") + " gave no result.", Tables: []grid{list.head(maxTrialRows)}}
}
