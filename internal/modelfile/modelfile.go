// Package modelfile is the saved form of a model: one self-contained JSON
// document, with a format version.
//
// These types, with the JSON names of model.Spec, are the format. A file that a
// release has written must open in every later one, so change them only by adding,
// or with a new Version and a migration in Read.
package modelfile

import (
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

const (
	format = "kernfit model"
	// Version is the newest format that this code reads, and the one it writes.
	Version = 3
)

// The kinds of model.
const (
	KindGP      = "gp"
	KindMixture = "mixture"
	KindTargets = "targets"
	AnyKind     = ""
)

// File is a model of any kind.
type File struct {
	Format  string `json:"format,omitempty"`
	Version int    `json:"version,omitempty"`
	Kind    string `json:"kind"`
	// Checksum shows whether the rest has been altered. Version 1 has none.
	Checksum string `json:"checksum,omitempty"`

	GP      *GP      `json:"gp,omitempty"`
	Mixture *Mixture `json:"mixture,omitempty"`
	Table   Table    `json:"table,omitzero"`
	// Targets have only a Kind, its model, and a Table.
	Targets []File `json:"targets,omitempty"`
}

// GP is one Gaussian process.
type GP struct {
	Columns  Columns  `json:"columns"`
	Settings Settings `json:"settings"`
	Params   Params   `json:"params"`
	NLL      float64  `json:"nll"`
	Draws    []Draw   `json:"draws,omitempty"`
	Share    float64  `json:"share,omitempty"` // the weight of the draws
	Record   Record   `json:"record,omitzero"`
	Data     Data     `json:"data"`
	// Probes are values of the user's own code, by which a change to it is noticed.
	Probes [][]float64 `json:"probes,omitempty"`

	// Unsigned is whether no checksum vouches for the model.
	Unsigned bool `json:"-"`
}

// Draw is one setting of the hyperparameters that predictions average over.
type Draw struct {
	Weight float64 `json:"weight"`
	Kernel string  `json:"kernel,omitempty"` // if it is not the model's
	Params Params  `json:"params"`
}

// Columns describes the table that the data came from.
type Columns struct {
	Inputs []string            `json:"inputs"`
	Levels map[string][]string `json:"levels,omitempty"`
	model.Source
}

// Settings define the model and its search.
type Settings struct {
	Kernel string `json:"kernel"`
	model.Spec

	Method   string `json:"method,omitempty"`
	Restarts int    `json:"restarts,omitempty"`
	Shard    [2]int `json:"shard,omitzero"` // index, count
}

// Record is how the parameters were found, and the inference that this chose.
type Record struct {
	model.Inference
	Auto        bool     `json:"auto,omitempty"`
	Copies      int      `json:"copies,omitempty"`
	Interrupted bool     `json:"interrupted,omitempty"`
	Evaluations int      `json:"evaluations,omitempty"`
	AtLower     []string `json:"at_lower,omitempty"`
	AtUpper     []string `json:"at_upper,omitempty"`
	Searches    []Search `json:"searches,omitempty"`
	Chosen      bool     `json:"chosen,omitempty"`
	Steps       []Step   `json:"steps,omitempty"`
}

// Step is one move of the choice of a model.
type Step struct {
	Move   string  `json:"move"`
	Detail string  `json:"detail,omitempty"`
	Gain   float64 `json:"gain,omitempty"`
}

// Search is the starts of one kernel.
type Search struct {
	Kernel string  `json:"kernel"`
	Score  float64 `json:"score"`
	Starts []Start `json:"starts"`
}

// Start is one search. One that failed has no Params and no NLL.
type Start struct {
	Index     int                `json:"index"`
	Optimum   int                `json:"optimum"`
	NLL       float64            `json:"nll,omitempty"`
	Params    map[string]float64 `json:"params,omitempty"`
	Stop      string             `json:"stop"`
	Error     string             `json:"error,omitempty"`
	Values    int                `json:"values"`
	Gradients int                `json:"gradients"`
	Hessians  int                `json:"hessians"`
	Trace     [][2]float64       `json:"trace,omitempty"` // values so far, best nll
}

// Data is the training rows. X holds them end to end.
type Data struct {
	X        Numbers `json:"x"`
	Y        Numbers `json:"y"`
	NoiseVar Numbers `json:"noise_var,omitempty"`
	// Pseudo holds the rows' site approximations, where finding them again would be slow.
	Pseudo Numbers `json:"pseudo,omitempty"`
	// Censored is as in sample.Rows.
	Censored []int `json:"censored,omitempty"`
	// Gaps lists the places in X whose values were not given, but filled in. Doubt is as in sample.Rows.
	Gaps  []int   `json:"gaps,omitempty"`
	Doubt Numbers `json:"doubt,omitempty"`
}

// DataOf shares the memory of rows that have been filled.
func DataOf(rows sample.Rows) Data {
	data := Data{X: rows.X, Y: rows.Y, NoiseVar: rows.NoiseVar, Doubt: rows.Doubt, Censored: rows.Censored}
	for at, isGap := range rows.Gaps {
		if isGap {
			data.Gaps = append(data.Gaps, at)
		}
	}
	return data
}

// Rows is the inverse of DataOf.
func (g *GP) Rows() (sample.Rows, error) {
	rows, dim := sample.Rows{X: g.Data.X, Y: g.Data.Y, NoiseVar: g.Data.NoiseVar, Doubt: g.Data.Doubt, Censored: g.Data.Censored}, len(g.Columns.Inputs)
	if len(rows.X) == 0 || len(rows.X) != len(rows.Y)*dim {
		return rows, fmt.Errorf("it has %d input values for %d rows of %d inputs", len(rows.X), len(rows.Y), dim)
	}
	if len(g.Data.Gaps) > 0 {
		rows.Gaps = make([]bool, len(rows.X))
	}
	for _, at := range g.Data.Gaps {
		if at < 0 || at >= len(rows.X) {
			return rows, fmt.Errorf("it has a gap at place %d of %d", at, len(rows.X))
		}
		rows.Gaps[at] = true
	}
	return rows, nil
}

// SetSpec writes a Spec into the parts of the file that hold it.
func (g *GP) SetSpec(spec model.Spec) {
	g.Columns = Columns{spec.Names, spec.Levels, spec.Source}
	g.Settings.Kernel, g.Settings.Spec = spec.Kernel.String(), spec
}

// Spec is the inverse of SetSpec.
func (g *GP) Spec(code ...Code) (spec model.Spec, err error) {
	spec = g.Settings.Spec
	spec.Names, spec.Levels, spec.Source = g.Columns.Inputs, g.Columns.Levels, g.Columns.Source
	spec.Kernel, err = kernel.Parse(g.Settings.Kernel, OfType[kernel.Named](code)...)
	if err == nil && spec.BasisName != "" {
		spec.Basis, err = basisNamed(spec.BasisName, code)
	}
	if name := string(spec.Family); err == nil && name != "" && !slices.Contains(observe.Names(), name) {
		spec.Likelihood, err = likelihoodNamed(name, code)
	}
	return spec, err
}
