package main

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/internal/diagnose"
)

// servedModel is a model file, with what every prediction from it needs.
type servedModel struct {
	targets    []servedTarget
	schema     table.Schema
	knownNoise bool
}

// servedTarget is one target column. The models of its classes share their rows and inputs, so the first stands for all.
type servedTarget struct {
	outcome
	first   predictor
	support *diagnose.Support
}

func newServedModel(targets []kernfit.Target) *servedModel {
	models, schema := predictorsOf(targets)
	m := &servedModel{schema: schema, knownNoise: slices.ContainsFunc(models, hasKnownNoise)}
	for _, o := range outcomesOf(targets) {
		m.targets = append(m.targets, servedTarget{o, models[0], report.SupportOf(models[0])})
		models = models[len(o.targets):]
	}
	return m
}

// modelLayout is the reply to loading a model.
type modelLayout struct {
	Targets int `json:"targets"`
	// Inputs has the name of each that may come as numbers, and "" if only the table reader knows its values.
	Inputs []string `json:"inputs"`
}

func (m *servedModel) layout() modelLayout {
	inputs := make([]string, len(m.schema.Inputs))
	for j, column := range m.schema.Inputs {
		if len(column.Levels) == 0 && !column.Date && len(m.schema.Missing) == 0 {
			inputs[j] = column.Name
		}
	}
	return modelLayout{len(m.targets), inputs}
}

// compute returns the output of each target, one after another.
func (m *servedModel) compute(cmd *cobra.Command, r request, asked frame) (values [][]float64, err error) {
	all, err := m.points(cmd, r, asked)
	if err != nil {
		return nil, err
	}
	outside := map[int]bool{}
	for _, target := range m.targets {
		if (len(target.targets) > 1) != (r.Output == "chances") {
			return nil, fmt.Errorf("the target %q has no %s: three classes or more have chances, and nothing else", target.name, r.Output)
		}
		x := target.first.pick(all.x)
		own, err := outputs[r.Output](query{r, target.first.Model, target.classifier, x, all.NoiseVar, all.Lines})
		if err != nil {
			return nil, atLines(all.Lines, err)
		}
		values = append(values, own...)
		r.Seed += 1 << 32 // as sample does, so that the targets' draws are independent
		for i, gap := range target.support.Gaps(x.RawMatrix().Data) {
			if gap > 1 {
				outside[i] = true
			}
		}
	}
	if m.knownNoise && all.NoiseVar == nil && (r.Output == "sd_obs" || r.Output == "interval") {
		notef(cmd, "a new observation is given the mean training variance")
	}
	if len(outside) > 0 && r.Output != "draws" {
		notef(cmd, "no training row is near %s, so the model extrapolates there", report.Plural(len(outside), "point"))
	}
	return values, nil
}

// points joins a request's numbers to its table, which is read as predict reads one.
func (m *servedModel) points(cmd *cobra.Command, r request, asked frame) (*batch, error) {
	numbers, inputs := asked.numbers[0], len(m.schema.Inputs)
	rows := len(numbers) / inputs
	if rows == 0 || rows*inputs != len(numbers) {
		return nil, fmt.Errorf("%d numbers are not rows of %d inputs", len(numbers), inputs)
	}
	all := &batch{Batch: &table.Batch{}, x: mat.NewDense(rows, inputs, numbers)}
	if len(asked.text) == 0 {
		all.Lines = make([]int, rows)
		for i := range all.Lines {
			all.Lines[i] = i + 2 // as below a header
		}
		return all, nil
	}
	schema := m.schema
	schema.Inputs = nil
	for _, j := range r.FromTable {
		if j < 0 || j >= inputs {
			return nil, fmt.Errorf("the model has no input %d", j)
		}
		schema.Inputs = append(schema.Inputs, m.schema.Inputs[j])
	}
	format := table.Format{Header: true, Delimiter: "comma", Decimal: "point"}
	reader, err := table.OpenPoints(bytes.NewReader(asked.text), format, schema, table.PointOptions{})
	if err != nil {
		return nil, err
	}
	if all.Batch, err = reader.Next(rows); err != nil {
		return nil, err
	}
	if len(all.Lines) != rows {
		return nil, fmt.Errorf("the table has %d rows, and the numbers have %d", len(all.Lines), rows)
	}
	noteRows(cmd, "X", reader.Notes(), "")
	for at, v := range all.X {
		all.x.Set(at/len(r.FromTable), r.FromTable[at%len(r.FromTable)], v)
	}
	return all, nil
}
