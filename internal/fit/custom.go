package fit

import (
	"fmt"
	"math/rand/v2"

	"github.com/kernfit/kernfit/internal/cov"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/scalarcheck"
)

// A custom gradient is checked at a few draws of the parameters, each around a few sites.
const (
	checkedDraws = 4
	checkedSites = 4
)

// checkGradients refuses a custom kernel whose gradient is wrong on the training
// rows. A search would end at the wrong parameters, with no sign of it.
func checkGradients(c *model.Compiled) error {
	for _, custom := range c.Kernel.Customs() {
		if err := checkGradient(c, custom); err != nil {
			return fmt.Errorf("the custom kernel has a %w; mend it, or leave it out with kernel.Define", err)
		}
	}
	return nil
}

func checkGradient(c *model.Compiled, custom cov.Custom) error {
	// A kernel that panics fails the starts that it panics in, which report it.
	defer func() { _ = recover() }()
	rng := rand.New(rand.NewPCG(1, 1))
	for range checkedDraws {
		var theta []float64
		var free []scalarcheck.Param
		for i, p := range c.Table[custom.From:custom.To] {
			if p.Fixed {
				theta = append(theta, p.Start)
				continue
			}
			// Not the default start: a change point's may lie on a row, where the kernel has a kink.
			low, high := p.Coordinate(p.Clamp(p.Low)), p.Coordinate(p.Clamp(p.High))
			theta = append(theta, p.ValueAt(low+rng.Float64()*(high-low)))
			free = append(free, scalarcheck.Param{Name: p.Name, Index: i, Step: p.Step(theta[i])})
		}
		if err := scalarcheck.Gradient(custom.Scalar, sitePairs(c, custom.Columns, rng), theta, free); err != nil {
			return err
		}
	}
	return nil
}

// sitePairs pairs a few sites with themselves, with the next in order, and with any other.
func sitePairs(c *model.Compiled, columns []int, rng *rand.Rand) (pairs [][2][]float64) {
	n := c.Set.Sites()
	point := func(site int) []float64 {
		var x []float64
		for _, column := range columns {
			x = append(x, c.Set.Site(site)[column])
		}
		return x
	}
	for range checkedSites {
		site := rng.IntN(n)
		for _, other := range []int{site, (site + 1) % n, rng.IntN(n)} {
			pairs = append(pairs, [2][]float64{point(site), point(other)})
		}
	}
	return pairs
}
