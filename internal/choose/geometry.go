package choose

import (
	"fmt"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
)

func rotate(c *chooser) []proposal {
	m := c.current
	numeric := len(m.Set.Numeric())
	if !c.mayGrow() || !c.isPlain() || numeric < 2 || numeric > 3 || m.Set.Sites() < rowsPerParam*(len(m.Free)+numeric) {
		return nil
	}
	p := c.propose("rotation", "axes at an angle to the inputs")
	p.terms[0].kernel = kernel.Rotated(p.terms[0].kernel)
	return []proposal{p}
}

// useSphere looks for a longitude and a latitude: by their names, or by their covering most of the globe.
func useSphere(c *chooser) []proposal {
	m := c.current
	if !c.mayGrow() || !c.isPlain() || len(m.Spec.LogInputs) > 0 {
		return nil
	}
	find := func(pattern string, low, high, wide float64, not int) int {
		for _, k := range m.Set.Numeric() {
			values := mat.Col(nil, k, m.Set.Matrix())
			least, most := slices.Min(values), slices.Max(values)
			named, _ := regexp.MatchString(pattern, m.Spec.Names[k])
			if k != not && low <= least && most <= high && (named || most-least > wide) {
				return k
			}
		}
		return -1
	}
	const pole, mostLongitudes, mostLatitudes = 90, 270, 100 // degrees
	lon := find(`(?i)(^|[^a-z])(lon|long|lng|longitude)($|[^a-z])`, -2*pole, 4*pole, mostLongitudes, -1)
	lat := find(`(?i)(^|[^a-z])(lat|latitude)($|[^a-z])`, -pole, pole, mostLatitudes, lon)
	if lon < 0 || lat < 0 {
		return nil
	}
	names, form := m.Spec.Names, c.formOf()
	p := c.propose("sphere", fmt.Sprintf("distances on the globe, from %s, %s", names[lon], names[lat]))
	first := term{kernel: kernel.Sphere(form(names[lon], names[lat])), start: model.Params{
		"k1.sigma_f": p.terms[0].start["k1.sigma_f"], "k1.length": cov.KmPerDegree * min(p.terms[0].start["k1.length."+names[lat]], pole),
	}}
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == names[lon] || name == names[lat] || slices.Contains(m.Spec.Groups, name)
	})
	if len(others) > 0 {
		first.kernel = kernel.Product(first.kernel, form(others...))
	}
	for _, name := range others {
		first.start["k2.length."+name] = p.terms[0].start["k1.length."+name]
	}
	p.terms[0] = first
	return []proposal{p}
}
