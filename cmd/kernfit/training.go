package main

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/table"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// training is a table, with the model that the flags ask for.
type training struct {
	x       *mat.Dense
	y       []float64
	options gp.Options

	path    string
	lines   []int
	dropped int
}

// read checks the flags, and reads the table at path.
func (f *modelFlags) read(cmd *cobra.Command, path string) (*training, error) {
	if err := f.check(); err != nil {
		return nil, usageError{err}
	}
	if err := oneStdin(path, f.startFrom); err != nil {
		return nil, err
	}
	t, err := readInput(cmd, path, func(src io.Reader) (*table.Training, error) {
		return table.ReadTraining(src, f.format, f.columns)
	})
	if err != nil {
		return nil, err
	}
	noteDropped(cmd, path, t.Dropped)

	x, o := mat.NewDense(len(t.Y), len(t.Inputs), t.X), withSchema(f.options, t.Schema)
	o.NoiseVar, o.LogTarget = t.NoiseVar, f.transform == "log"
	if f.startFrom != "" {
		earlier, err := startingParams(cmd, f.startFrom)
		if err != nil {
			return nil, err
		}
		if dropped := dropUnknown(earlier, x, o); len(dropped) > 0 {
			notef(cmd, "this model has no %s, so --start-from leaves that out", strings.Join(dropped, ", "))
		}
		o.Start = overridden(earlier, o.Start)
	}
	return &training{x, t.Y, o, path, t.Lines, t.Dropped}, nil
}

// explain makes an error from the library name the file, and its lines.
func (t *training) explain(err error) error { return inFile(t.path, atLines(t.lines, err)) }

// withSchema is the inverse of schemaOf.
func withSchema(o gp.Options, schema table.Schema) gp.Options {
	o.Names, o.Levels = nil, map[string][]string{}
	o.Source = gp.Source{Target: schema.Target, Noise: schema.Noise, NoiseIsSD: schema.NoiseIsSD}
	for _, column := range schema.Inputs {
		o.Names = append(o.Names, column.Name)
		if len(column.Levels) > 0 {
			o.Levels[column.Name] = column.Levels
		}
		if column.Date {
			o.Source.Dates = append(o.Source.Dates, column.Name)
		}
	}
	return o
}

// startingParams returns the parameters of a saved model, or of its largest expert.
func startingParams(cmd *cobra.Command, path string) (gp.Params, error) {
	model, err := loadModel(cmd, path)
	if err != nil {
		return nil, err
	}
	if k := model.Options().Kernel; k.Kind() != kernel.KindSE && !cmd.Flags().Changed("kernel") {
		notef(cmd, "--start-from takes only parameters: for the kernel of %s, add --kernel %q", inputName(path), k)
	}
	if mixture, ok := model.(*experts.Mixture); ok {
		notef(cmd, "%s is a mixture, so the start is the parameters of its largest expert", inputName(path))
		model = slices.MaxFunc(mixture.Experts(), func(a, b experts.Expert) int { return len(a.Rows) - len(b.Rows) }).Model
	}
	return model.Params(), nil
}

// dropUnknown deletes and lists the parameters that o's model lacks, so that a
// model of other inputs or another kernel can still give a start.
func dropUnknown(params gp.Params, x *mat.Dense, o gp.Options) (dropped []string) {
	if o.Kernel.Kind() == kernel.KindAuto {
		o.Kernel = kernel.RQ() // it has every parameter that a candidate has
	}
	obj, err := objective.New(x.Slice(0, 1, 0, len(o.Names)), []float64{1}, objective.Options{Names: o.Names, Levels: o.Levels, Kernel: o.Kernel})
	if err != nil {
		return nil // the fit reports it
	}
	known := map[string]bool{}
	for _, name := range obj.AllNames() {
		known[name], known[withoutPosition(name)] = true, true
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		// A shared length has no column in its name, and addresses every column.
		if !known[name] && name != "length" {
			dropped = append(dropped, name)
			delete(params, name)
		}
	}
	return dropped
}

func withoutPosition(name string) string {
	if position, rest, _ := strings.Cut(name, "."); strings.HasPrefix(position, "k") {
		return rest
	}
	return name
}

// overridden replaces a model's parameters by the given ones. Its full names
// would otherwise win over a given "length" or "k2.length".
func overridden(params, given gp.Params) gp.Params {
	for short := range given {
		maps.DeleteFunc(params, func(full string, _ float64) bool {
			return strings.HasPrefix(full, short+".") || strings.HasPrefix(withoutPosition(full)+".", short+".")
		})
	}
	maps.Copy(params, given)
	return params
}
