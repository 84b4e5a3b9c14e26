package model

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/sample"
)

// Partition is a way in which rows belong together, so that a new point would lack
// all of a block and not just one row.
type Partition struct {
	Kind    string
	Columns []string // the inputs that define it
	Blocks  Blocks
}

// HasBlocks reports whether it leaves out more than one site at a time.
func (p Partition) HasBlocks() bool { return p.Kind != Rows && p.Kind != Settings }

// The kinds of Partition.
const (
	Rows     = "rows"     // each row alone
	Settings = "settings" // the rows that share all their inputs
	Levels   = "levels"   // those that share some
	Clusters = "clusters" // those that lie far closer together than a new point would
	Groups   = "groups"   // those with one label
	Forecast = "forecast" // the end of a series
)

const (
	// A block has at most one site in blockShare, so that the others are still the table.
	blockShare = 3
	// leastBlocks is the fewest levels or clusters that can stand for new ones.
	leastBlocks = 4
	// mostLevels and mostClustered bound the work on a large table.
	mostLevels    = 5000
	mostClustered = 10_000

	// One site in forecastShare is held out of a series.
	forecastShare = 5
	// Even steps are a series, and not a design, from so many sites: with a time's name, and without.
	leastNamedSeries, leastSeries = 12, 50
)

// Partitions lists those that the inputs show, besides Rows and Settings. It looks at no target.
func (c *Compiled) Partitions() []Partition {
	var groups []Partition
	for _, k := range c.Set.Groups {
		groups = append(groups, Partition{Groups, c.Spec.Names[k : k+1], c.Set.ByValue(k, math.MaxInt)})
	}
	if groups != nil {
		return groups
	}
	if k, ok := c.SeriesInput(); ok {
		times := c.Set.ByValue(k, math.MaxInt)
		return []Partition{{Forecast, c.Spec.Names[k : k+1], Blocks{slices.Concat(times[len(times)-len(times)/forecastShare:]...)}}}
	}
	all := c.levelPartitions()
	if blocks := clusters(c.Set); blocks != nil {
		all = append(all, Partition{Kind: Clusters, Blocks: blocks})
	}
	return all
}

// SeriesInput returns the one input that varies, if it is a time.
func (c *Compiled) SeriesInput() (column int, ok bool) {
	varying := 0
	for _, scale := range c.Set.Scales.Inputs {
		if scale.Spread > 0 {
			varying++
		}
	}
	numeric, sites := c.Set.Numeric(), c.Set.Sites()
	if varying != 1 || len(numeric) != 1 || sites < leastNamedSeries {
		return 0, false
	}
	column = numeric[0]
	return column, c.Spec.IsDate(column) || (sites >= leastSeries || c.Spec.IsTime(column)) && c.Set.IsEven(column)
}

// IsDate reports whether an input holds days since 1970.
func (s Spec) IsDate(column int) bool { return slices.Contains(s.Source.Dates, s.Names[column]) }

// IsTime reports whether an input holds dates, or has a time's name.
func (s Spec) IsTime(column int) bool { return s.IsDate(column) || sample.IsTimeName(s.Names[column]) }

// levelPartitions has one for each numeric input with few values, or for each set
// of inputs that change together, as a station's coordinates do.
func (c *Compiled) levelPartitions() (all []Partition) {
	sites := c.Set.Sites()
	byFirst := func(a, b []int32) int { return int(a[0] - b[0]) }
	for _, k := range c.Set.Numeric() {
		levels := Blocks(c.Set.ByValue(k, min(sites/2, mostLevels)))
		if len(levels) < leastBlocks {
			continue
		}
		same := slices.IndexFunc(all, func(p Partition) bool {
			return len(p.Blocks) == len(levels) && slices.EqualFunc(slices.SortedFunc(slices.Values(p.Blocks), byFirst), slices.SortedFunc(slices.Values(levels), byFirst), slices.Equal)
		})
		if same >= 0 {
			all[same].Columns = append(all[same].Columns, c.Spec.Names[k])
		} else {
			all = append(all, Partition{Levels, []string{c.Spec.Names[k]}, levels})
		}
	}
	for i, p := range all {
		if len(p.Columns) == 1 { // new points lie between the levels, and not beyond them
			p.Blocks = p.Blocks[1 : len(p.Blocks)-1]
		}
		all[i].Blocks = slices.DeleteFunc(p.Blocks, func(b []int32) bool { return len(b) > sites/blockShare })
	}
	return slices.DeleteFunc(all, func(p Partition) bool { return len(p.Blocks) < 2 })
}
