package model

import (
	"errors"
	"fmt"

	"github.com/kernfit/kernfit/internal/sample"
)

// CompileShared lays a model out for independent tables, each with its own trend
// coefficients. It also returns how many rows it left out as copies.
func CompileShared(spec Spec, tables []sample.Rows) (c *Compiled, copies int, err error) {
	if len(tables) == 0 {
		return nil, 0, errors.New("there are no tables")
	}
	var all sample.Rows
	var kept []sample.Rows
	for i, rows := range tables {
		if rows.Dim() != tables[0].Dim() || (rows.NoiseVar == nil) != (tables[0].NoiseVar == nil) {
			return nil, 0, fmt.Errorf("table %d differs from table 0 in its number of inputs, or in having known noise", i)
		}
		part, err := Compile(spec, rows)
		left := 0
		if err == nil {
			part, left, err = part.WithoutCopies()
		}
		if err != nil {
			return nil, 0, fmt.Errorf("table %d: %w", i, err)
		}
		rows = part.Set.Rows
		kept, copies = append(kept, rows), copies+left
		all = sample.Rows{X: append(all.X, rows.X...), Y: append(all.Y, rows.Y...), NoiseVar: append(all.NoiseVar, rows.NoiseVar...)}
	}
	spec = spec.withDefaults(all.Dim())
	c = &Compiled{Set: sample.New(all, spec.Layout())}
	spec.Scales = c.Set.AllScales()
	for _, rows := range kept {
		c.Parts = append(c.Parts, sample.New(rows, spec.Layout()))
	}
	c, err = c.With(spec, Inference{})
	return c, copies, err
}
