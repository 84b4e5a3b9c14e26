package choose

import (
	"slices"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
)

const kernelMove = "kernel"

func describeKernel(k kernel.Kernel) string { return "the " + k.String() + " kernel" }

// withForm returns k with another stationary kernel in each of its leaves.
func withForm(k kernel.Kernel, form func(...string) kernel.Kernel) kernel.Kernel {
	switch parts := k.Parts(); kind.Of(k) {
	case kind.Product:
		return kernel.Product(withForm(parts[0], form), withForm(parts[1], form))
	case kind.Rotated:
		return kernel.Rotated(withForm(mirror.Inside(k).Inner(), form))
	case kind.Sphere:
		return kernel.Sphere(withForm(mirror.Inside(k).Inner(), form))
	}
	return form(k.Columns()...)
}

// formOf is the stationary kernel of the current first term.
func (c *chooser) formOf() func(...string) kernel.Kernel {
	k := c.current.terms[0].kernel
	if parts := k.Parts(); len(parts) > 0 {
		k = parts[0]
	}
	at := slices.IndexFunc(model.Stationary, func(form func(...string) kernel.Kernel) bool {
		return kind.Of(form()) == kind.Of(mirror.Inside(k).Inner())
	})
	return model.Stationary[max(at, 0)]
}

func changeKernel(c *chooser) (proposals []proposal) {
	ranked := c.current.History.Auto && !c.partition.HasBlocks()
	if !c.open.Kernel || ranked || c.current.validatedKernel {
		return nil
	}
	for _, form := range model.Stationary {
		if kind.Of(form()) != kind.Of(c.formOf()()) {
			p := c.propose(kernelMove, describeKernel(form()))
			p.part = kernelPart
			p.terms[0].kernel = withForm(p.terms[0].kernel, form)
			proposals = append(proposals, p)
		}
	}
	return proposals
}
