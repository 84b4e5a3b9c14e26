package profile

import (
	"slices"

	"github.com/kernfit/kernfit/internal/knn"
	"github.com/kernfit/kernfit/internal/sample"
)

// patchSites is how many neighbouring sites make a patch.
const patchSites = 32

// Rare levels add at most one site in rareShare.
const rareShare = 8

// Patches lists, rising, the rows of about so many sites that stand for the table. Half are spread
// over it, and half lie in patches, which keep the fine structure that thinning would lose.
// The extreme targets come too, since one gross outlier spoils a fit of any size, and so do rare levels.
func (p *Profile) Patches(count int) []int32 {
	set := p.set
	if set.Sites() <= count {
		return sample.Sequence(len(set.Y))
	}
	points, dim := p.places()
	near := knn.Partition(points, set.Sites(), dim, patchSites, patchSites)
	sites := slices.Clone(sample.Thin(near, count/2))
	for _, patch := range sample.Thin(sample.Sequence(len(near)/patchSites), count/2/patchSites) {
		sites = append(sites, near[patch*patchSites:][:patchSites]...)
	}
	rows := set.RowsOf(append(sites, sample.Thin(p.rareSites(), count/rareShare)...))
	for _, extreme := range []float64{p.Target.Low, p.Target.High} {
		at := slices.IndexFunc(set.Canonical(), func(row int32) bool { return set.Y[row] == extreme })
		rows = append(rows, set.Canonical()[at])
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// rareSites lists some of each rare level, for the labels whose levels could be related.
func (p *Profile) rareSites() (some []int32) {
	for column, levels := range p.set.Levels {
		if levels > 0 && levels <= sample.MostRelated && !p.set.IsGroup(column) {
			some = append(some, p.set.RareSites(column)...)
		}
	}
	return some
}

// places returns the sites' numeric inputs, standardised and end to end.
func (p *Profile) places() (points []float64, dim int) {
	columns := p.set.Numeric()
	for site := range p.set.Sites() {
		points = p.set.Standardised(points, p.set.Site(site), columns)
	}
	return points, len(columns)
}
