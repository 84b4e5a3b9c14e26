package experts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/modelfile"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

// Mixture is a set of Gaussian processes under a gate.
type Mixture struct {
	opts    gp.Options
	levels  []int
	filler  func() *sample.Set // of the whole table, whose fills the gate sees
	rows    int
	experts []Expert
	gate    gate
	record  modelfile.MixtureRecord
	workers int

	diagnosis diagnose.Once
}

// Expert is one Gaussian process of a mixture, and its place there.
type Expert struct {
	Model *gp.Model
	// Rows are the indices in the mixture's Data of the model's Data, rising.
	Rows []int
	// Region is where a tree gate turns to this expert, with one Limit for each
	// input that bounds it. Centre is the mean of its inputs.
	Region []Limit
	Centre []float64
	// Share is 1, unless the boundaries were uncertain and the mixture averages
	// several partitions. Regions then overlap, and this is the expert's weight
	// well inside its own.
	Share float64
}

func publish(fitted *fit.Model, rows []int) Expert {
	return Expert{Model: mirror.Wrap[gp.Model](fitted), Rows: rows}
}

func (e Expert) fitted() *fit.Model { return mirror.Inside(e.Model) }

// assemble puts experts, which have only their Model and Rows, under a tree
// whose leaves are in the same order, or under the centroid gate if it is nil.
func assemble(experts []Expert, tree *node, record modelfile.MixtureRecord, workers int) *Mixture {
	m := &Mixture{experts: experts, record: record, workers: workers}
	m.opts = m.Options()
	m.levels = experts[0].fitted().Set.Levels
	m.filler = sync.OnceValue(func() *sample.Set { return sample.Filler(m.data(), experts[0].fitted().Set.Layout) })
	var centres centroids
	for k := range experts {
		e := &experts[k]
		x := e.fitted().Set.Matrix()
		for column := range m.levels {
			e.Centre = append(e.Centre, stat.Mean(mat.Col(nil, column, x), nil))
		}
		e.Share = 1
		m.rows = max(m.rows, slices.Max(e.Rows)+1)
		centres = append(centres, e.Centre)
	}
	m.gate = centres
	if tree != nil {
		m.gate = tree
		m.number(tree, 0, nil, 1)
	}
	return m
}

// Count returns the number of experts.
func (m *Mixture) Count() int { return len(m.experts) }

// Chosen reports whether the data chose the number of experts.
func (m *Mixture) Chosen() bool { return m.record.Chosen }

// Gate returns the scheme that weighs the experts.
func (m *Mixture) Gate() Gate {
	if _, plain := m.gate.(centroids); plain {
		return CentroidGate
	}
	return TreeGate
}

// Experts lists the experts, in the order of the columns of Weights.
func (m *Mixture) Experts() []Expert {
	experts := slices.Clone(m.experts)
	for k := range experts {
		e := &experts[k]
		e.Rows, e.Region, e.Centre = slices.Clone(e.Rows), slices.Clone(e.Region), slices.Clone(e.Centre)
		for i := range e.Region {
			e.Region[i].Levels = slices.Clone(e.Region[i].Levels)
		}
	}
	return experts
}

// Options describes the columns, and what all experts have in common. Starts and
// priors are each expert's own, and so is the kernel under kernel.Auto.
func (m *Mixture) Options() gp.Options {
	o := m.experts[0].Model.Options() // a copy
	o.Start, o.Priors, o.Restarts = nil, nil, 0
	o.KeepCopies, o.AllLengths, o.Workers = m.record.KeepCopies, m.record.AllLengths, m.workers
	if m.record.AutoKernel {
		o.Kernel = kernel.Auto()
	}
	return o
}

// Dims returns the number of training rows that count, and of inputs.
func (m *Mixture) Dims() (rows, inputs int) { return m.rows, len(m.levels) }

// Data returns a copy of the training rows that count, in their given order.
func (m *Mixture) Data() (x *mat.Dense, y, noiseVar []float64) {
	rows := m.data()
	return rows.Matrix(), rows.Y, rows.NoiseVar
}

func (m *Mixture) data() sample.Rows {
	all := sample.Rows{X: make([]float64, m.rows*len(m.levels)), Y: make([]float64, m.rows)}
	for _, e := range m.experts {
		own := e.fitted().Set.WithGaps()
		if own.NoiseVar != nil && all.NoiseVar == nil {
			all.NoiseVar = make([]float64, m.rows)
		}
		for i, row := range e.Rows {
			copy(all.Input(row), own.Input(i))
			all.Y[row] = own.Y[i]
			if own.NoiseVar != nil {
				all.NoiseVar[row] = own.NoiseVar[i]
			}
		}
	}
	return all
}

// NLL returns the sum of the experts' negative log likelihoods, each times its
// Share. That treats the parts as independent, given their boundaries.
func (m *Mixture) NLL() float64 {
	sum := 0.0
	for _, e := range m.experts {
		sum += e.Share * e.Model.NLL()
	}
	return sum
}

func qualified(expert int, name string) string { return fmt.Sprintf("e%d.%s", expert+1, name) }

// Params returns every expert's hyperparameters. Each name starts with the
// expert's number, from 1: "e2.length.x".
func (m *Mixture) Params() gp.Params {
	params := gp.Params{}
	for k, e := range m.experts {
		for name, v := range e.Model.Params() {
			params[qualified(k, name)] = v
		}
	}
	return params
}

// ParamNames lists the keys of Params in their natural order.
func (m *Mixture) ParamNames() []string {
	var names []string
	for k, e := range m.experts {
		names = appendQualified(names, k, e.Model.ParamNames())
	}
	return names
}

func appendQualified(dst []string, expert int, names []string) []string {
	for _, name := range names {
		dst = append(dst, qualified(expert, name))
	}
	return dst
}

// Record sums up the fit. Evaluations includes the search for boundaries.
// Searches is empty: each expert's Model has its own.
func (m *Mixture) Record() gp.Record {
	r := gp.Record{Auto: m.record.AutoKernel, Copies: m.record.Copies, Evaluations: m.record.Evaluations, Interrupted: m.record.Interrupted}
	for k, e := range m.experts {
		own := e.Model.Record()
		r.AtLower, r.AtUpper = appendQualified(r.AtLower, k, own.AtLower), appendQualified(r.AtUpper, k, own.AtUpper)
	}
	return r
}

// Inference tells where any expert departs from the plain formula.
func (m *Mixture) Inference() gp.Inference {
	all := gp.Inference{Pooled: maps.Clone(m.record.Pooled)}
	for _, e := range m.experts {
		own := e.Model.Inference()
		all.Jitter, all.Neighbors = all.Jitter || own.Jitter, cmp.Or(all.Neighbors, own.Neighbors)
	}
	return all
}
