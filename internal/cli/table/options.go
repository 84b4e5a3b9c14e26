package table

import (
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/classes"
)

// SchemaOf returns the columns that a model was fitted to.
func SchemaOf(o gp.Options) Schema {
	schema := Schema{Target: o.Source.Target, Classes: o.Source.Classes, Noise: o.Source.Noise, NoiseIsSD: o.Source.NoiseIsSD, Missing: o.Source.Missing}
	if o.Source.ClassOf != "" && len(schema.Classes) == 2 && classes.Codes(schema.Classes) != nil { // the model takes the codes themselves
		schema.Classes = nil
	}
	for _, name := range o.Names {
		schema.Inputs = append(schema.Inputs, Column{
			Name: name, Date: slices.Contains(o.Source.Dates, name), Levels: o.Levels[name],
			Group: slices.Contains(o.AllGroups(), name), Size: name == o.Exposure || name == o.Trials,
		})
	}
	return schema
}

// Options is the inverse of SchemaOf: it describes the table in o. A column of sizes is the Trials, if o has any.
func (t *Training) Options(o gp.Options) gp.Options {
	o.NoiseVar, o.Censored = t.NoiseVar, t.Censored
	o.Names, o.Group, o.Groups, o.Levels = nil, "", nil, map[string][]string{}
	o.Source = gp.Source{Target: t.Target, Classes: t.Classes, Noise: t.Noise, NoiseIsSD: t.NoiseIsSD, Missing: t.Missing}
	for _, column := range t.Inputs {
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
