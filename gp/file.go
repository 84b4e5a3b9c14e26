package gp

import (
	"errors"
	"io"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/modelfile"
	"github.com/kernfit/kernfit/likelihood"
)

// Save writes the model, with its training data, as one JSON document.
func (m *Model) Save(w io.Writer) error {
	saved, err := m.fitted().Snapshot()
	if err != nil {
		return err
	}
	return modelfile.Write(w, modelfile.File{Kind: modelfile.KindGP, GP: saved})
}

// Code is a part of a model that you wrote, such as a kernel.Named or a NamedBasis. A file
// holds its name and a few of its values. Load finds it by that name among those that it is
// given, or fails with kernel.ErrNotSupplied. It refuses code whose values have changed.
type Code interface{ Name() string }

// NamedBasis returns the Code of a model that had this Options.BasisName and Options.Basis.
func NamedBasis(name string, basis ...func(x []float64) float64) Code {
	return modelfile.Basis{Label: name, Functions: basis}
}

// NamedLikelihood returns the Code of a model that had this Options.Likelihood.
func NamedLikelihood(d *likelihood.Definition) Code { return modelfile.Likelihood{Definition: d} }

// Load reads a model that Save wrote. kernfit.Load reads a model of any kind.
// A model with code of your own needs that again: see Code.
func Load(r io.Reader, code ...Code) (*Model, error) {
	file, err := modelfile.Read(r, modelfile.KindGP)
	if err != nil {
		return nil, err
	}
	return newModel(fit.Restore(file.GP, modelfile.Supplied(code)...))
}

// Merger joins the models that Fit made for each Options.Shard into the one that
// an unsharded Fit makes. It keeps only the best so far, so that shards can be
// loaded one at a time. The zero value is ready to use.
type Merger struct{ shards fit.Merger }

// Add takes one shard. It refuses one of other data or settings, one that it
// has already, and one that was interrupted.
func (g *Merger) Add(m *Model) error {
	if m == nil {
		return errors.New("the shard is nil")
	}
	return g.shards.Add(m.fitted())
}

// Model returns the best shard's model, with the starts of them all. It is an
// error, which names them, if any shards are missing.
func (g *Merger) Model() (*Model, error) { return newModel(g.shards.Model()) }
