package tune

import (
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/gp"
)

// aligned is a model that takes the inputs of the optimised one.
type aligned struct {
	Model
	inputs []alignedInput
}

type alignedInput struct {
	column int
	levels []int // the model's own index, or −1, for each level of the column; nil if they are the same
}

func align(model Model, columns []Param) (aligned, error) {
	described, m := model.Options(), aligned{Model: model}
	for _, name := range described.Names {
		own := described.Levels[name]
		in := alignedInput{column: slices.IndexFunc(columns, func(p Param) bool { return p.Name == name })}
		if in.column < 0 || columns[in.column].categorical() != (len(own) > 0) {
			return m, fmt.Errorf("its input %q is not among those of the model that is optimised, or is of another kind", name)
		}
		for _, level := range columns[in.column].Levels {
			in.levels = append(in.levels, slices.Index(own, level))
		}
		m.inputs = append(m.inputs, in)
	}
	return m, nil
}

// knows reports whether the model can predict with that value in a column.
func (m aligned) knows(column int, v float64) bool {
	return !slices.ContainsFunc(m.inputs, func(in alignedInput) bool {
		return in.column == column && in.levels != nil && in.levels[int(v)] < 0
	})
}

// own turns the optimised model's inputs into this one's.
func (m aligned) own(x []float64) []float64 {
	own := make([]float64, len(m.inputs))
	for i, in := range m.inputs {
		own[i] = x[in.column]
		if in.levels != nil {
			own[i] = float64(in.levels[int(own[i])])
		}
	}
	return own
}

func (m aligned) predict(x []float64) (*gp.Prediction, error) {
	return m.Predict(matrix([][]float64{m.own(x)}))
}
