package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/likelihood"
)

// Code is a part of a model that its user wrote. A file holds only its name.
type Code interface{ Name() string }

// Supplied lists the code that a public Load was given.
func Supplied[C Code](code []C) (all []Code) {
	for _, c := range code {
		all = append(all, c)
	}
	return all
}

// OfType returns the code that is a T.
func OfType[T Code](code []Code) (some []T) {
	for _, c := range code {
		if own, ok := c.(T); ok {
			some = append(some, own)
		}
	}
	return some
}

// Basis is the Code of a trend.
type Basis struct {
	Label     string
	Functions []func(x []float64) float64
}

// Name implements Code.
func (b Basis) Name() string { return b.Label }

func basisNamed(name string, code []Code) ([]func(x []float64) float64, error) {
	for _, b := range OfType[Basis](code) {
		if b.Label == name {
			return slices.Clone(b.Functions), nil
		}
	}
	return nil, fmt.Errorf("it needs the basis %.60q: %w", name, kernel.ErrNotSupplied)
}

// Likelihood is the Code of a family.
type Likelihood struct{ Definition *likelihood.Definition }

// Name implements Code.
func (l Likelihood) Name() string { return cmp.Or(l.Definition, &likelihood.Definition{}).Name }

func likelihoodNamed(name string, code []Code) (*likelihood.Definition, error) {
	for _, l := range OfType[Likelihood](code) {
		if l.Name() == name {
			return new(*l.Definition), nil
		}
	}
	return nil, fmt.Errorf("it needs the likelihood %.60q: %w", name, kernel.ErrNotSupplied)
}

// NoteCode refuses a model whose code could not be found again by name. Otherwise it
// records what that code computes, for CheckCode.
func (g *GP) NoteCode(p *model.Posterior) (err error) {
	var named []kernel.Named
	for _, custom := range scalarsOf(p.Spec.Kernel) {
		own, ok := custom.(kernel.Named)
		switch {
		case !ok || own.Name() == "":
			return errors.New("a custom kernel cannot be saved without a name: give it one, by kernel.Definition or kernel.Named")
		case !token.IsIdentifier(own.Name()):
			return fmt.Errorf("the custom kernel's name %q is not a Go identifier", own.Name())
		}
		named = append(named, own)
	}
	if _, err := kernel.Parse(p.Spec.Kernel.String(), named...); err != nil {
		return fmt.Errorf("the model cannot be saved, since its kernel could not be read back: %w", err)
	}
	if len(p.Spec.Basis) > 0 && p.Spec.BasisName == "" {
		return errors.New("a trend of your own functions cannot be saved without a name: set Options.BasisName")
	}
	g.Probes, err = probe(p)
	return err
}

func scalarsOf(k kernel.Kernel) (all []kernel.Scalar) {
	if own := mirror.Inside(k).Scalar(); own != nil {
		return append(all, own)
	}
	for _, part := range k.Parts() {
		all = append(all, scalarsOf(part)...)
	}
	return all
}

// ErrChanged reports code that has the name in a file, and another formula.
var ErrChanged = errors.New("the code that was supplied does not compute what it did when the model was saved: supply the old code, or fit the model again")

// CheckCode refuses code that computes other values than it did for NoteCode.
func (g *GP) CheckCode(p *model.Posterior) error {
	const rounding = 1e-9 // of the largest value, which leaves room for another processor or order of sums
	if g.Probes == nil {
		return nil
	}
	probes, err := probe(p)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(g.Probes, probes, func(was, is []float64) bool {
		size := 0.0
		for _, v := range was {
			size = max(size, math.Abs(v))
		}
		return slices.EqualFunc(was, is, func(a, b float64) bool { return math.Abs(a-b) <= rounding*size })
	}) {
		return ErrChanged
	}
	return nil
}

// probeRows is part of the format.
const probeRows = 32

// probe lists the values of each custom kernel, of each function of the basis, and then of a
// likelihood, at evenly spaced rows. A kernel's value at a row is the sum of its covariances with them all.
func probe(p *model.Posterior) (probes [][]float64, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("code of your own panicked: %v", cause)
		}
	}()
	points := make([][]float64, min(probeRows, len(p.Set.Y)))
	for i := range points {
		points[i] = p.Set.Warp(p.Set.Input(i * len(p.Set.Y) / len(points)))
	}
	var functions []func(x []float64) float64
	for _, custom := range p.Kernel.Customs() {
		functions = append(functions, func(x []float64) (sum float64) {
			for _, other := range points {
				sum += custom.Scalar.Eval(pick(x, custom.Columns), pick(other, custom.Columns), p.Values[custom.From:custom.To], nil)
			}
			return sum
		})
	}
	for _, f := range append(functions, p.Spec.Basis...) {
		values := make([]float64, len(points))
		for i, x := range points {
			values[i] = f(x)
		}
		probes = append(probes, values)
	}
	if p.Spec.Likelihood != nil {
		typical, values := observe.Latent{Mean: p.Set.Scales.Target.Centre, Variance: p.Set.Unit() * p.Set.Unit()}, make([]float64, len(points))
		for i := range values {
			values[i], _ = p.Law.CDF(typical, p.Set.Y[i*len(p.Set.Y)/len(points)])
		}
		probes = append(probes, values)
	}
	return probes, nil
}

func pick(x []float64, columns []int) (some []float64) {
	for _, column := range columns {
		some = append(some, x[column])
	}
	return some
}
