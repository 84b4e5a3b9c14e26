package gp

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/sample"
)

// exam is one call of Assess.
type exam struct {
	*Diagnosis
	model  Fitted
	parts  []*Model
	opts   Options
	record Record
	rows   sample.Rows
	order  []int32 // canonical

	// The target's standard deviation, and the left-out rows' root mean squared
	// error, both on the scale that is modelled.
	spread, rmse float64
}

func newExam(model Fitted, held *LeftOut, parts []*Model) *exam {
	x, y, noiseVar := model.Data()
	data, _, _, _ := sample.Flatten(x)
	e := &exam{
		Diagnosis: &Diagnosis{LeftOut: held}, model: model, parts: parts,
		opts: model.Options(), record: model.Record(), rows: sample.Rows{X: data, Y: y, NoiseVar: noiseVar},
	}
	e.order = e.rows.Order()
	e.Score.Add(&held.Prediction, held.Y)
	for _, m := range parts {
		if searches := m.record.Searches; len(searches) > 0 {
			e.Starts, e.Agreed = e.Starts+len(searches[0].Starts), e.Agreed+searches[0].Optima()[0].Count
		}
	}
	if constant(y) {
		return e
	}
	// Errors on a sample of the rows are set against that sample's own spread.
	if len(held.Y) >= 100 && !constant(held.Y) {
		y = held.Y
	}
	modelled := slices.Clone(y)
	for i, v := range y {
		modelled[i] = e.modelled(v)
	}
	e.spread = stat.PopStdDev(modelled, nil)
	for i, v := range held.Y {
		e.rmse += square(e.modelled(v)-held.centre(i)) / float64(len(held.Y))
	}
	if e.rmse = math.Sqrt(e.rmse); len(held.Y) > 0 {
		e.R2 = 1 - square(e.Score.RMSE()/stat.PopStdDev(y, nil))
	}
	return e
}

func (e *exam) check(ctx context.Context) (err error) {
	if e.spread > 0 {
		err = e.checkFit(ctx)
	} else {
		e.Relevance = rank(e.opts.Names, make([]float64, len(e.opts.Names)))
		e.note(ConstantTarget, e.opts.Source.Target,
			"%s is %g in every row, so there is nothing to learn: choose another column with --target, or add rows where it differs.",
			e.target(), e.rows.Y[0])
	}
	e.checkMethod()
	return err
}

// checkFit leaves out what would only repeat an earlier finding: without a
// signal, every input is irrelevant and every optimum as good as another.
func (e *exam) checkFit(ctx context.Context) error {
	if err := e.measureRelevance(ctx); err != nil {
		return err
	}
	// Skew and outliers can both hide a signal, so they come first.
	if err := e.checkLog(ctx); err != nil {
		return err
	}
	e.checkOutlier()
	e.checkOffset()
	signal := e.checkSignal()
	if e.checkPooled(); signal {
		e.checkRowCount()
	}
	e.checkInputs(signal)
	e.checkCoverage()
	e.checkConvergence()
	e.checkBounds(signal)
	if signal {
		return e.checkRivals(ctx)
	}
	return nil
}

// note adds a finding, unless there is one of that code for that column.
func (e *exam) note(code, column, format string, args ...any) {
	if !e.found(code, column) {
		e.Findings = append(e.Findings, Finding{code, column, fmt.Sprintf(format, args...)})
	}
}

func (e *exam) found(code, column string) bool {
	return slices.ContainsFunc(e.Findings, func(f Finding) bool { return f.Code == code && f.Column == column })
}

// target is the target's name, as a message gives it.
func (e *exam) target() string {
	if e.opts.Source.Target == "" {
		return `"y"`
	}
	return strconv.Quote(e.opts.Source.Target)
}

// modelled puts a target on the scale that is modelled.
func (e *exam) modelled(y float64) float64 {
	if e.opts.LogTarget {
		return math.Log(y)
	}
	return y
}

// centre is the mean at point i on the scale that is modelled.
func (p *Prediction) centre(i int) (mean float64) {
	for _, c := range p.at(i) {
		mean += c.weight * c.mean
	}
	return mean
}

// constant reports whether values differ by no more than rounding.
func constant(values []float64) bool {
	return sample.Alike(slices.Min(values), slices.Max(values))
}

func square(x float64) float64 { return x * x }
