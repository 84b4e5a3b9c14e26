package main

import (
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/classes"
	"github.com/kernfit/kernfit/internal/cli/table"
)

// schemaOf returns the columns that a model was fitted to.
func schemaOf(o gp.Options) table.Schema {
	schema := table.Schema{Target: o.Source.Target, Classes: o.Source.Classes, Noise: o.Source.Noise, NoiseIsSD: o.Source.NoiseIsSD, Missing: o.Source.Missing}
	if o.Source.ClassOf != "" && len(schema.Classes) == 2 && classes.Codes(schema.Classes) != nil { // the model takes the codes themselves
		schema.Classes = nil
	}
	for _, name := range o.Names {
		schema.Inputs = append(schema.Inputs, table.Column{
			Name: name, Date: slices.Contains(o.Source.Dates, name), Levels: o.Levels[name],
			Group: slices.Contains(o.AllGroups(), name), Size: name == o.Exposure || name == o.Trials,
		})
	}
	return schema
}

// withSchema is the inverse of schemaOf.
func withSchema(o gp.Options, schema table.Schema) gp.Options {
	o.Names, o.Group, o.Groups, o.Levels = nil, "", nil, map[string][]string{}
	o.Source = gp.Source{Target: schema.Target, Classes: schema.Classes, Noise: schema.Noise, NoiseIsSD: schema.NoiseIsSD, Missing: schema.Missing}
	for _, column := range schema.Inputs {
		o.Names = append(o.Names, column.Name)
		if len(column.Levels) > 0 {
			o.Levels[column.Name] = column.Levels
		}
		if column.Group {
			o.Groups = append(o.Groups, column.Name)
		}
		switch {
		case column.Size && o.Trials != "":
			o.Trials = column.Name
		case column.Size:
			o.Exposure = column.Name
		}
		if column.Date {
			o.Source.Dates = append(o.Source.Dates, column.Name)
		}
	}
	return o
}
