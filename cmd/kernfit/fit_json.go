package main

import (
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/report"
)

// fitJSON is the output of fit, merge and explain under --json, for one target.
type fitJSON struct {
	Target       string                     `json:"target"`
	Classes      []string                   `json:"classes,omitempty"`
	Inputs       []string                   `json:"inputs"`
	Rows         int                        `json:"rows"`
	Dropped      int                        `json:"dropped"`
	Copies       int                        `json:"copies"`
	Kernel       string                     `json:"kernel"`
	Flags        []string                   `json:"flags"`
	Chosen       []stepJSON                 `json:"chosen,omitzero"`
	Ranking      []rankJSON                 `json:"ranking,omitempty"`
	Experts      int                        `json:"experts,omitempty"`
	NLL          jsonFloat                  `json:"nll"`
	Estimate     bool                       `json:"nll_is_estimate"`
	Neighbors    int                        `json:"neighbors,omitempty"`
	Params       map[string]jsonFloat       `json:"params"`
	Intervals    map[string]*[2]jsonFloat   `json:"intervals,omitempty"`
	Trend        map[string]coefficientJSON `json:"trend,omitzero"`
	Sensitivity  map[string]indexJSON       `json:"sensitivity,omitempty"`
	Caveat       string                     `json:"sensitivity_caveat,omitempty"`
	Discounted   []int                      `json:"discounted,omitempty"`
	Relevance    map[string]jsonFloat       `json:"relevance,omitempty"`
	Undecided    []string                   `json:"undecided,omitempty"`
	Validation   *validationJSON            `json:"validation,omitempty"`
	Undiscounted *undiscountedJSON          `json:"without_discounted,omitempty"`
	LeaveOneOut  *scoreJSON                 `json:"leave_one_out,omitempty"`
	Starts       int                        `json:"starts,omitempty"`
	Agreed       int                        `json:"agreed,omitempty"`
	Evaluations  int                        `json:"evaluations"`
	Interrupted  bool                       `json:"interrupted,omitempty"`
	Findings     []findingJSON              `json:"findings"`
}

type findingJSON struct {
	gp.Finding
	Lines []int `json:"lines,omitempty"`
}

type validationJSON struct {
	Kind    string   `json:"kind"`
	Columns []string `json:"columns,omitempty"`
	Blocks  int      `json:"blocks"`
	*scoreJSON
	Levels []levelJSON `json:"levels,omitempty"`
}

type levelJSON struct {
	Column string `json:"column"`
	Level  string `json:"level"`
	*scoreJSON
}

// undiscountedJSON scores the rows that are not discounted.
type undiscountedJSON struct {
	Validation  *scoreJSON `json:"validation"`
	LeaveOneOut *scoreJSON `json:"leave_one_out"`
}

type stepJSON struct {
	Move   string    `json:"move"`
	Detail string    `json:"detail"`
	Gain   jsonFloat `json:"gain"`
}

type coefficientJSON struct {
	Value    jsonFloat    `json:"value"`
	Interval [2]jsonFloat `json:"interval"`
}

type indexJSON struct {
	First      jsonFloat `json:"first"`
	Total      jsonFloat `json:"total"`
	FirstError jsonFloat `json:"first_error"`
	TotalError jsonFloat `json:"total_error"`
}

type rankJSON struct {
	Kernel string    `json:"kernel"`
	NLL    jsonFloat `json:"nll"`
	Score  jsonFloat `json:"score"`
}

func describeFit(s report.Subject) fitJSON {
	model := s.Model
	o, record := model.Options(), model.Record()
	out := fitJSON{
		Target: o.Source.Target, Inputs: o.Names, Classes: o.Source.Classes, Dropped: s.Dropped, Copies: record.Copies, Kernel: o.Kernel.String(),
		NLL: jsonFloat(model.NLL()), Estimate: model.Inference().Terms > 0, Neighbors: model.Inference().Neighbors,
		Params: jsonParams(model.Params()), Evaluations: record.Evaluations, Interrupted: record.Interrupted,
	}
	out.Rows, _ = model.Dims()
	out.Flags = report.Flags(model)
	if record.Chosen {
		out.Chosen = []stepJSON{}
	}
	for _, step := range record.Steps {
		out.Chosen = append(out.Chosen, stepJSON{step.Move, step.Description, jsonFloat(step.Gain)})
	}
	if record.Auto {
		for _, search := range record.Searches {
			out.Ranking = append(out.Ranking, rankJSON{search.Kernel, jsonFloat(search.Optima()[0].Best.NLL), jsonFloat(search.Score)})
		}
	}
	if mixture, ok := model.(*experts.Mixture); ok {
		out.Experts = mixture.Count()
	}
	out.addDiagnosis(s.Diagnosis)
	out.addRows(s)
	out.addEffects(s)
	return out
}

func (out *fitJSON) addDiagnosis(d *gp.Diagnosis) {
	out.Starts, out.Agreed = d.Starts, d.Agreed
	out.Intervals, out.Relevance = map[string]*[2]jsonFloat{}, map[string]jsonFloat{}
	for name, interval := range d.Intervals {
		out.Intervals[name] = nil
		if interval.Identified {
			out.Intervals[name] = &[2]jsonFloat{jsonFloat(interval.Low), jsonFloat(interval.High)}
		}
	}
	for _, r := range d.Relevance {
		out.Relevance[r.Column] = jsonFloat(r.Share)
		if r.Undecided {
			out.Undecided = append(out.Undecided, r.Column)
		}
	}
	if v := d.Validation; v != nil && v.Score.Rows() > 0 {
		out.Validation = &validationJSON{v.Kind, v.Columns, v.Blocks, describeScore(v.Score), nil}
		for _, l := range v.Levels {
			out.Validation.Levels = append(out.Validation.Levels, levelJSON{l.Column, l.Level, describeScore(l.Score)})
		}
	}
	if d.Score.Rows() > 0 {
		out.LeaveOneOut = describeScore(d.Score)
		out.LeaveOneOut.R2 = new(jsonFloat(d.R2))
	}
}

// addRows adds what names rows, by their lines.
func (out *fitJSON) addRows(s report.Subject) {
	lines := func(rows []int) (lines []int) {
		for _, row := range rows {
			lines = append(lines, s.Line(row))
		}
		return lines
	}
	d := s.Diagnosis
	out.Findings, out.Discounted = []findingJSON{}, lines(d.Discounted)
	for _, f := range report.WithFlags(d.Findings) {
		out.Findings = append(out.Findings, findingJSON{f, lines(f.Rows)})
	}
	if len(d.Discounted) > 0 {
		out.Undiscounted = &undiscountedJSON{describeScore(s.Undiscounted(d.Validation.LeftOut)), describeScore(s.Undiscounted(d.LeftOut))}
	}
}

func (out *fitJSON) addEffects(s report.Subject) {
	out.Trend = map[string]coefficientJSON{}
	for _, c := range s.Trend {
		out.Trend[c.Name] = coefficientJSON{jsonFloat(c.Value), [2]jsonFloat{jsonFloat(c.Low), jsonFloat(c.High)}}
	}
	if s.Sensitivity != nil {
		out.Sensitivity, out.Caveat = map[string]indexJSON{}, s.Sensitivity.Caveat
		for _, i := range s.Sensitivity.Indices {
			out.Sensitivity[i.Column] = indexJSON{jsonFloat(i.First), jsonFloat(i.Total), jsonFloat(i.FirstError), jsonFloat(i.TotalError)}
		}
	}
}
