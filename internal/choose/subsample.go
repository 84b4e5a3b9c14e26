package choose

import (
	"slices"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
)

const (
	// trialSites is the most distinct rows on which moves are tried, and familySites the most
	// for a model with a family.
	trialSites, familySites = 700, 250
	// A series takes so many times as many, so as to see several of its longest cycle.
	seriesFactor = 1.5
)

func sampleSize(all *model.Compiled) int {
	size := trialSites
	if !all.Spec.IsGaussian() {
		size = familySites
	}
	return forSeries(all, size)
}

func forSeries(all *model.Compiled, size int) int {
	if _, series := all.SeriesInput(); series {
		return int(seriesFactor * float64(size))
	}
	return size
}

// subsample returns the rows of so many sites: spread over a table, or at the end of a series.
func subsample(all *model.Compiled, count int) sample.Rows {
	set := all.Set
	sites := set.AllSites()
	if _, series := all.SeriesInput(); series {
		return set.Select(set.RowsOf(sites[len(sites)-min(count, len(sites)):]))
	}
	// The extreme targets come too, since one gross outlier spoils a fit of any size.
	holding := func(y float64) int32 {
		return int32(slices.IndexFunc(sites, func(site int32) bool {
			return slices.ContainsFunc(set.RowsAt(int(site)), func(row int32) bool { return set.Y[row] == y })
		}))
	}
	kept := append(slices.Clone(sample.Thin(sites, count)), holding(slices.Min(set.Y)), holding(slices.Max(set.Y)))
	kept = slices.DeleteFunc(kept, func(site int32) bool { return site < 0 })
	slices.Sort(kept)
	return set.Select(set.RowsOf(slices.Compact(kept)))
}
