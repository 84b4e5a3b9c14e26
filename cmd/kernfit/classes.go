package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/classes"
	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

// classesFamily is the word of --family for any number of classes. Each of its models is binary.
const classesFamily gp.Family = "classes"

// parts returns the models that a table's target needs: one, unless it has three classes or more.
func (f *modelFlags) parts(t *table.Training) ([]classes.Part, error) {
	o := f.options
	o.Trials = f.columns.Trials
	o = t.Options(o)
	if at := indexOfName(o.Names, o.Time); at >= 0 {
		o.Time = o.Names[at]
	}
	switch {
	case o.Family == gp.Binary && len(t.Classes) > 2:
		return nil, fmt.Errorf("the target %q has %d classes, and --family binary takes two: pass --family classes", t.Target, len(t.Classes))
	case len(t.Classes) > 2 && o.Shard.Count > 0:
		return nil, errors.New("--shard divides the starts of one model, and each class has its own")
	case o.Family == classesFamily || len(t.Classes) > 2:
		return classes.Split(t.Y, o)
	case t.Classes != nil:
		o.Family = gp.Binary
	case f.mayBeCoded(o) && t.AsCodedPair():
		o.Source.Classes = t.Classes
		return classes.Split(t.Y, o)
	}
	return []classes.Part{{Y: t.Y, Options: o}}, nil
}

// mayBeCoded reports whether nothing says that the target is a quantity.
func (f *modelFlags) mayBeCoded(o gp.Options) bool {
	if !f.auto || f.mixture || o.Family != "" || f.transform != "" {
		return false
	}
	_, fixed := o.Fix["noise"]
	_, started := o.Start["noise"]
	_, bounded := o.Bounds["noise"]
	_, hasPrior := o.Priors["noise"]
	o.Family = gp.Binary
	return !fixed && !started && !bounded && !hasPrior && model.SpecOf(o).CheckFamily(sample.Rows{NoiseVar: o.NoiseVar, Censored: o.Censored}) == nil
}

// outcome is one target column: its models, and their Classifier under --family classes.
type outcome struct {
	name       string
	targets    []kernfit.Target
	classifier *kernfit.Classifier
}

// outcomesOf gathers the models of each column's classes.
func outcomesOf(targets []kernfit.Target) (all []outcome) {
	for len(targets) > 0 {
		source := targets[0].Model.Options().Source
		next := outcome{name: source.Target, targets: targets[:1]}
		if c, err := kernfit.ClassifierOf(targets, source.ClassOf); err == nil {
			next = outcome{source.ClassOf, c.Targets(), c}
		}
		all, targets = append(all, next), targets[len(next.targets):]
	}
	return all
}

// isQuantity reports whether one model predicts the column in its own units.
func (o outcome) isQuantity() bool {
	return o.classifier == nil || len(o.targets) == 1 && o.classifier.Codes() != nil
}

// hasMeanCode reports whether the expected code has to come from the chances.
func (o outcome) hasMeanCode() bool { return !o.isQuantity() && o.classifier.Codes() != nil }

// classColumns names what classCells returns.
func (o outcome) classColumns() (names []string) {
	for _, label := range o.classifier.Classes() {
		names = append(names, "p."+label)
	}
	if names = append(names, "class"); o.hasMeanCode() {
		names = append(names, "mean")
	}
	return names
}

// classCells appends to each of rows what the classifier predicts at that row of x.
func (o outcome) classCells(rows [][]string, x *mat.Dense) error {
	chances, err := o.classifier.Probabilities(x)
	if err != nil {
		return err
	}
	labels, codes, hasMean := o.classifier.Classes(), o.classifier.Codes(), o.hasMeanCode()
	for i := range rows {
		row := chances.RawRowView(i)
		for _, chance := range row {
			rows[i] = append(rows[i], table.FormatNumber(chance))
		}
		if rows[i] = append(rows[i], labels[floats.MaxIdx(row)]); hasMean {
			rows[i] = append(rows[i], table.FormatNumber(floats.Dot(row, codes)))
		}
	}
	return nil
}

// classesJSON is the output of fit and explain under --json, for three classes or more.
type classesJSON struct {
	Target      string       `json:"target"`
	Classes     []string     `json:"classes"`
	Inputs      []string     `json:"inputs"`
	Rows        int          `json:"rows"`
	Dropped     int          `json:"dropped"`
	LeaveOneOut *scoreJSON   `json:"leave_one_out,omitempty"`
	Findings    []gp.Finding `json:"findings"`
	Models      []fitJSON    `json:"models"` // of each class against the rest
}

// examined is a column's subjects. Those of several classes are checked together too.
type examined struct {
	outcome
	subjects []report.Subject
	joint    *kernfit.ClassDiagnosis
}

// examineClasses leaves each class only those findings that hold for the classifier, since advice
// to drop an input that one class does not need would harm the others.
func (e *examined) examineClasses(ctx context.Context) (err error) {
	if e.joint, err = e.classifier.Diagnose(ctx); err != nil {
		return err
	}
	e.joint.Findings = append(e.joint.Findings, e.targets[0].Findings...)
	joint := e.joint.Findings
	for k, s := range e.subjects {
		s.Diagnosis.Findings = slices.DeleteFunc(s.Diagnosis.Findings, func(own gp.Finding) bool {
			at := slices.IndexFunc(joint, func(f gp.Finding) bool {
				return f.Code == own.Code && (f.Column == own.Column || f.Column == e.name && own.Column == e.targets[k].Name())
			})
			if at >= 0 && len(own.Rows) > 0 && slices.Equal(own.Rows, joint[at].Rows) {
				joint[at].Message = own.Message // which names the lines
			}
			return at < 0
		})
	}
	return nil
}

func (e examined) classesJSON() classesJSON {
	out := classesJSON{Target: e.name, Classes: e.classifier.Classes(), Findings: report.WithFlags(e.joint.Findings)}
	for _, s := range e.subjects {
		out.Models = append(out.Models, describeFit(s))
	}
	out.Inputs, out.Rows, out.Dropped = out.Models[0].Inputs, out.Models[0].Rows, out.Models[0].Dropped
	if e.joint.Score.Rows() > 0 {
		out.LeaveOneOut = describeClassScore(e.joint.Score)
	}
	return out
}
