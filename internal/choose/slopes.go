package choose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/kernel"
)

// varyByGroup gives each group a slope, or a curve, of its own in the inputs that vary within it.
func varyByGroup(c *chooser, m *candidate) (all []design) {
	const share = 0.3 // of the target's spread
	if !c.open.terms {
		return nil
	}
	for _, group := range m.Set.Groups {
		var inputs []string
		for _, k := range varyingWithin(m.Set, group) {
			inputs = append(inputs, m.Spec.Names[k])
		}
		if inputs == nil || !m.supports(2*len(inputs)) {
			continue
		}
		name := m.Spec.Names[group]
		for _, own := range []struct {
			what   string
			kernel kernel.Kernel
		}{{"slope", kernel.Linear(inputs...)}, {"curve", kernel.Matern52(inputs...)}} {
			s := newStep("group-"+own.what, fmt.Sprintf("a %s in %s for each %s", own.what, strings.Join(inputs, ", "), name), clearGain)
			if !slices.ContainsFunc(m.allSteps(), func(taken *step) bool { return taken.Description == s.Description }) {
				all = append(all, m.plus(s, term{kernel: kernel.Product(own.kernel, kernel.Same(name)), start: fit.Relative{"k1.sigma_f": share}}))
			}
		}
	}
	return all
}

// varyingWithin lists the numeric inputs that take several values in most groups.
func varyingWithin(set *sample.Set, group int) []int {
	groups := set.ByValue(group, set.Sites())
	return slices.DeleteFunc(set.Numeric(), func(k int) bool {
		varying := 0
		for _, sites := range groups {
			first := set.Site(int(sites[0]))[k]
			if slices.ContainsFunc(sites, func(site int32) bool { return set.Site(int(site))[k] != first }) {
				varying++
			}
		}
		return 2*varying < len(groups)
	})
}
