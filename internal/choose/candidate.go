package choose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
)

// term is one part of the kernel's sum. Its parameters' names count its own leaves, as in
// "k2.period.year", so that they keep their meaning when other terms come and go.
type term struct {
	move       string // that added it; none for the first
	kernel     kernel.Kernel
	start, fix model.Params
}

func leaves(k kernel.Kernel) (count int) {
	for _, part := range k.Parts() {
		count += leaves(part)
	}
	return max(count, 1)
}

// step is what a proposal would add to the record of a choice.
type step struct {
	fit.Step
	part part
}

// part is something that a model has only one of, so that a step replaces any earlier one
// whose parts it covers.
type part int

const (
	kernelPart part = 1 << iota // the first term's stationary kernel
	linkPart                    // the scale on which the target is modelled
	tailsPart                   // of the noise

	scatterPart = linkPart | tailsPart // how the target scatters about the function
)

// proposal is a model to try.
type proposal struct {
	step
	spec  model.Spec // but for its kernel and start
	terms []term
	start model.Params // of the parameters that no term has
	// variant tells apart the proposals of one step.
	variant string
	// selections is how many like proposals the data could have hinted at.
	selections int
}

// candidate is a fitted proposal.
type candidate struct {
	*fit.Model
	terms []term
	other model.Params
	// results are as of validate.Hardest: single rows first, and the partition last.
	results []*model.LeftOut
	// validatedKernel is whether validation overruled the likelihood's kernel.
	validatedKernel bool
}

// propose returns a copy of the current model, for a move to change. The description says
// in plain words what that brings in.
func (c *chooser) propose(move, description string) proposal {
	p := proposal{spec: c.current.Spec, start: maps.Clone(c.current.other), selections: 1}
	p.Move, p.Description = move, description
	for _, t := range c.current.terms {
		p.terms = append(p.terms, term{t.move, t.kernel, maps.Clone(t.start), maps.Clone(t.fix)})
	}
	return p
}

// eachLeaf calls visit with each leaf's prefix within its term, and in the whole kernel.
func eachLeaf(terms []term, visit func(t term, own, whole string)) {
	total, before := 0, 0
	for _, t := range terms {
		total += leaves(t.kernel)
	}
	for _, t := range terms {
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

// assemble returns the sum of the terms, with its starts and fixed values.
func assemble(terms []term) (sum kernel.Kernel, start, fix model.Params) {
	start, fix = model.Params{}, model.Params{}
	eachLeaf(terms, func(t term, own, whole string) {
		for _, pair := range [][2]model.Params{{start, t.start}, {fix, t.fix}} {
			for name, v := range pair[1] {
				if rest, found := strings.CutPrefix(name, own); found {
					pair[0][whole+rest] = v
				}
			}
		}
	})
	var rest []kernel.Kernel
	for _, t := range terms[1:] {
		rest = append(rest, t.kernel)
	}
	return kernel.Sum(terms[0].kernel, rest...), start, fix
}

// build returns the proposal's Spec. It keeps what the user fixed, and drops starts of
// parameters that the model does not have.
func (p proposal) build(given model.Params) (model.Spec, error) {
	spec := p.spec
	spec.Kernel, spec.Start, spec.Fix = assemble(p.terms)
	maps.Copy(spec.Fix, given)
	maps.Copy(spec.Start, p.start)
	names, err := spec.ParamNames()
	maps.DeleteFunc(spec.Start, func(name string, _ float64) bool { return !slices.Contains(names, name) })
	return spec, err
}

// newCandidate deals a fit's parameters out to its terms.
func newCandidate(m *fit.Model, terms []term) *candidate {
	c := &candidate{Model: m, other: model.Params{}}
	for _, t := range terms {
		c.terms = append(c.terms, term{t.move, t.kernel, model.Params{}, t.fix})
	}
	prefixes := map[int]func(name string, v float64){}
	eachLeaf(c.terms, func(t term, own, whole string) {
		prefixes[len(prefixes)] = func(name string, v float64) { t.start[own+strings.TrimPrefix(name, whole)] = v }
	})
	for i, p := range m.Table {
		if set := prefixes[p.Leaf]; set != nil {
			set(p.Name, m.Values[i])
		} else {
			c.other[p.Name] = m.Values[i]
		}
	}
	return c
}

// stated returns what the user stated, with the candidate's structure.
func (c *candidate) stated(spec model.Spec) model.Spec {
	own := c.Spec
	spec.Kernel, spec.Trend, spec.Fix, spec.LogInputs = own.Kernel, own.Trend, own.Fix, own.LogInputs
	spec.LogTarget, spec.Family, spec.VaryingNoise, spec.Range = own.LogTarget, own.Family, own.VaryingNoise, own.Range
	return spec
}

// mayGrow reports whether terms can be added. What the user said of "length" would hold for theirs too.
func (c *chooser) mayGrow() bool {
	spec := c.current.Spec
	named := slices.Concat(slices.Collect(maps.Keys(c.given)), slices.Collect(maps.Keys(spec.Bounds)), slices.Collect(maps.Keys(spec.Priors)))
	return c.open.Kernel && len(c.current.Inference.Pooled) == 0 && !slices.ContainsFunc(named, func(name string) bool { return name != "noise" })
}

func (c *chooser) has(move string) bool {
	return slices.ContainsFunc(c.current.terms, func(t term) bool { return t.move == move })
}

// isPlain reports whether the first term is one stationary kernel of all the inputs.
func (c *chooser) isPlain() bool {
	return model.Spec{Kernel: c.current.terms[0].kernel}.IsStationary()
}

func columnOf(name string) string {
	_, _, column := model.SplitName(name)
	return column
}

// rowsPerParam is the fewest that can support a move's new parameters.
const rowsPerParam = 4
