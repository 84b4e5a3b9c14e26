package choose

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
)

// design is a whole model, with the steps that led to it and a start for its parameters.
type design struct {
	spec  model.Spec // but for its kernel
	terms []term
	steps []step
	start fit.Relative // of the parameters that no term has

	// name tells it from the other proposals of one model, and from their like in other rounds.
	name string
}

// term is one part of the kernel's sum. Its parameters' names count its own leaves, as in
// "k2.period.year", so that they keep their meaning when other terms come and go.
type term struct {
	kernel kernel.Kernel
	steps  []step // that brought it in, and changed it
	start  fit.Relative
	fix    model.Params
}

// step is something that a model has and the plainest lacks.
type step struct {
	fit.Step
	// charge is the evidence, in nats, that it must bring: the negative log of its prior odds.
	charge float64
}

// clearGain is the usual charge, which chance gives about once in a hundred tries. A step
// that the values alone make likely is charged slightDoubt.
const clearGain, slightDoubt = 3.0, 1.0

// newStep has a Gain of NaN until it is fitted. The description says in plain words what it brings in.
func newStep(move, description string, charge float64) step {
	return step{fit.Step{Move: move, Description: description, Gain: math.NaN()}, charge}
}

// clone returns a copy for a move to change.
func (d design) clone(name string) design {
	d.name, d.steps, d.start, d.terms = name, slices.Clone(d.steps), maps.Clone(d.start), slices.Clone(d.terms)
	for i, t := range d.terms {
		d.terms[i] = term{t.kernel, slices.Clone(t.steps), maps.Clone(t.start), t.fix}
	}
	return d
}

// with returns a copy with one more step, which the caller then carries out.
func (d design) with(s step) design {
	d = d.clone(s.Description)
	d.steps = append(d.steps, s)
	return d
}

// plus returns a copy with one more term.
func (d design) plus(s step, t term) design {
	d = d.clone(s.Description)
	t.steps = []step{s}
	d.terms = append(d.terms, t)
	return d
}

// allSteps lists the design's own, and then those of its terms.
func (d design) allSteps() (all []*step) {
	for i := range d.steps {
		all = append(all, &d.steps[i])
	}
	for _, t := range d.terms {
		for i := range t.steps {
			all = append(all, &t.steps[i])
		}
	}
	return all
}

func (d design) charge() (sum float64) {
	for _, s := range d.allSteps() {
		sum += s.charge
	}
	return sum
}

func (d design) has(move string) bool {
	return slices.ContainsFunc(d.allSteps(), func(s *step) bool { return s.Move == move })
}

// isPlain reports whether the first term is one stationary kernel.
func (d design) isPlain() bool { return model.Spec{Kernel: d.terms[0].kernel}.IsStationary() }

func leaves(k kernel.Kernel) (count int) {
	for _, part := range k.Parts() {
		count += leaves(part)
	}
	return max(count, 1)
}

// eachLeaf calls visit with each leaf's prefix within its term, and in the whole kernel.
func (d design) eachLeaf(visit func(t term, own, whole string)) {
	total, before := 0, 0
	for _, t := range d.terms {
		total += leaves(t.kernel)
	}
	for _, t := range d.terms {
		for leaf := range leaves(t.kernel) {
			whole := fmt.Sprintf("k%d.", before+leaf+1)
			if total == 1 {
				whole = ""
			}
			visit(t, fmt.Sprintf("k%d.", leaf+1), whole)
		}
		before += leaves(t.kernel)
	}
}

// build returns the design's Spec, and its start.
func (d design) build() (spec model.Spec, start fit.Relative) {
	spec, start = d.spec, fit.Relative{}
	spec.Fix = model.Params{}
	maps.Copy(spec.Fix, d.spec.Fix)
	maps.Copy(start, d.start)
	d.eachLeaf(func(t term, own, whole string) {
		rename(start, t.start, own, whole)
		rename(spec.Fix, t.fix, own, whole)
	})
	var rest []kernel.Kernel
	for _, t := range d.terms[1:] {
		rest = append(rest, t.kernel)
	}
	spec.Kernel = kernel.Sum(d.terms[0].kernel, rest...)
	return spec, start
}

// rename copies the values whose names have one prefix, under another.
func rename(dst, src map[string]float64, from, to string) {
	for name, v := range src {
		if rest, found := strings.CutPrefix(name, from); found {
			dst[to+rest] = v
		}
	}
}

// startingAt returns a copy that starts where a fit of it has ended.
func (d design) startingAt(m *fit.Model) design {
	d = d.clone(d.name)
	d.start = m.Relative()
	for i := range d.terms {
		d.terms[i].start = fit.Relative{}
	}
	ofKernel := fit.Relative{}
	for _, p := range m.Table {
		if p.Leaf >= 0 {
			ofKernel[p.Name] = d.start[p.Name]
			delete(d.start, p.Name)
		}
	}
	d.eachLeaf(func(t term, own, whole string) { rename(t.start, ofKernel, whole, own) })
	return d
}
