package main

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/cli/table"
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
	levels []string       // of the column, which may have more than the model knows
	index  map[string]int // of the model's own levels
}

// predictorsOf also returns the schema that has the inputs and levels of all the targets.
func predictorsOf(targets []kernfit.Target) ([]predictor, table.Schema) {
	schema := table.SchemaOf(targets[0].Model.Options())
	if len(targets) == 1 {
		return []predictor{{Model: targets[0].Model, name: schema.Target}}, schema
	}
	predictors := make([]predictor, len(targets))
	for k, t := range targets {
		p := predictor{Model: t.Model, name: t.Name(), prefix: t.Name() + "."}
		for _, own := range table.SchemaOf(t.Model.Options()).Inputs {
			at := slices.IndexFunc(schema.Inputs, func(c table.Column) bool { return c.Name == own.Name })
			if at < 0 {
				at = len(schema.Inputs)
				schema.Inputs = append(schema.Inputs, own)
			}
			shared := &schema.Inputs[at]
			shared.Levels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(shared.Levels, own.Levels))))
			s := source{column: at, index: map[string]int{}}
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
func (p predictor) pick(all *mat.Dense) *mat.Dense {
	if p.inputs == nil {
		return all
	}
	rows, _ := all.Dims()
	x := mat.NewDense(rows, len(p.inputs), nil)
	for i := range rows {
		for k, s := range p.inputs {
			x.Set(i, k, s.renumber(all.At(i, s.column)))
		}
	}
	return x
}

// renumber turns a shared level into the model's own. One that it lacks gets a number past those.
func (s source) renumber(v float64) float64 {
	if len(s.levels) == 0 {
		return v
	}
	if int(v) < len(s.levels) {
		if at, ok := s.index[s.levels[int(v)]]; ok {
			return float64(at)
		}
	}
	return v + float64(len(s.index))
}

func (p predictor) columns(names []string) (prefixed []string) {
	for _, name := range names {
		prefixed = append(prefixed, p.prefix+name)
	}
	return prefixed
}
