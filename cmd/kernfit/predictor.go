package main

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/objective"
)

// predictor is one target's model, and where its inputs are in a table that serves every target.
type predictor struct {
	kernfit.Model
	name   string
	prefix string // of its columns: empty, unless there are several targets
	inputs []source
}

// source is where an input comes from.
type source struct {
	column int
	own    table.Column
	levels []string       // of the column, which may have more than the model knows
	index  map[string]int // of the model's own levels
}

// predictorsOf also returns the schema that has the inputs and levels of all the targets.
func predictorsOf(targets []kernfit.Target) ([]predictor, table.Schema) {
	schema := schemaOf(targets[0].Model.Options())
	if len(targets) == 1 {
		return []predictor{{Model: targets[0].Model, name: schema.Target}}, schema
	}
	predictors := make([]predictor, len(targets))
	for k, t := range targets {
		p := predictor{Model: t.Model, name: t.Name(), prefix: t.Name() + "."}
		for _, own := range schemaOf(t.Model.Options()).Inputs {
			at := slices.IndexFunc(schema.Inputs, func(c table.Column) bool { return c.Name == own.Name })
			if at < 0 {
				at = len(schema.Inputs)
				schema.Inputs = append(schema.Inputs, own)
			}
			shared := &schema.Inputs[at]
			shared.Levels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(shared.Levels, own.Levels))))
			s := source{column: at, own: own, index: map[string]int{}}
			for i, level := range own.Levels {
				s.index[level] = i
			}
			p.inputs = append(p.inputs, s)
		}
		predictors[k] = p
	}
	for _, p := range predictors {
		for k, s := range p.inputs {
			p.inputs[k].levels = schema.Inputs[s.column].Levels
		}
	}
	return predictors, schema
}

// pick returns the model's inputs, from rows of the shared schema.
func (p predictor) pick(all *mat.Dense) (*mat.Dense, error) {
	if p.inputs == nil {
		return all, nil
	}
	rows, _ := all.Dims()
	x := mat.NewDense(rows, len(p.inputs), nil)
	for i := range rows {
		for k, s := range p.inputs {
			v, known := s.renumber(all.At(i, s.column))
			if !known {
				return nil, &objective.RowError{Rows: []int{i}, Cause: fmt.Sprintf("the model of %q has no row where %q is %q", p.name, s.own.Name, s.levels[int(v)])}
			}
			x.Set(i, k, v)
		}
	}
	return x, nil
}

// renumber turns a shared level into the model's own. A new group gets a number past those.
func (s source) renumber(v float64) (own float64, known bool) {
	if len(s.levels) == 0 {
		return v, true
	}
	if int(v) < len(s.levels) {
		if at, ok := s.index[s.levels[int(v)]]; ok {
			return float64(at), true
		}
	}
	if s.own.Open {
		return v + float64(len(s.own.Levels)), true
	}
	return v, false
}

func (p predictor) columns(names []string) (prefixed []string) {
	for _, name := range names {
		prefixed = append(prefixed, p.prefix+name)
	}
	return prefixed
}
