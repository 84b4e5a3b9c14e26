package profile

import (
	"math"
	"slices"
)

// Partition is a way in which rows belong together, so that a new point would lack
// all of a block and not just one row.
type Partition struct {
	Kind    string
	Columns []string  // the inputs that define it
	Blocks  [][]int32 // of sites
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
	// mostLevels bounds the work on a large table.
	mostLevels = 5000

	// One site in forecastShare is held out of a series.
	forecastShare = 5
	// leastForecast is the fewest times that leave one to hold out.
	leastForecast = forecastShare
)

// partitions looks at no target.
func (p *Profile) partitions() (all []Partition) {
	for _, k := range p.set.Groups {
		all = append(all, Partition{Groups, []string{p.Inputs[k].Name}, p.set.ByValue(k, math.MaxInt)})
	}
	if all != nil {
		return all
	}
	all = p.levelPartitions()
	if p.Time == None {
		if blocks := p.clusters(); blocks != nil {
			all = append(all, Partition{Kind: Clusters, Blocks: blocks})
		}
		return all
	}
	// New points come at new times, or else at new places.
	all = slices.DeleteFunc(all, func(levels Partition) bool {
		return len(levels.Columns) == 1 || slices.Contains(levels.Columns, p.Inputs[p.Time].Name)
	})
	if times := p.set.ByValue(p.Time, math.MaxInt); len(times) >= leastForecast {
		end := slices.Concat(times[len(times)-len(times)/forecastShare:]...)
		all = slices.Insert(all, 0, Partition{Forecast, []string{p.Inputs[p.Time].Name}, [][]int32{end}})
	}
	return all
}

// levelPartitions has one for each numeric input with few values, or for each set
// of inputs that change together, as a station's coordinates do.
func (p *Profile) levelPartitions() (all []Partition) {
	sites := p.set.Sites()
	byFirst := func(a, b []int32) int { return int(a[0] - b[0]) }
	for _, k := range p.set.Numeric() {
		levels := p.set.ByValue(k, min(sites/2, mostLevels))
		if len(levels) < leastBlocks {
			continue
		}
		same := slices.IndexFunc(all, func(p Partition) bool {
			return len(p.Blocks) == len(levels) && slices.EqualFunc(slices.SortedFunc(slices.Values(p.Blocks), byFirst), slices.SortedFunc(slices.Values(levels), byFirst), slices.Equal)
		})
		if same >= 0 {
			all[same].Columns = append(all[same].Columns, p.Inputs[k].Name)
		} else {
			all = append(all, Partition{Levels, []string{p.Inputs[k].Name}, levels})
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
