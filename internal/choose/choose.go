// Package choose finds the model that the rows call for. Each observation model that the
// target's support allows is a rival. A rival climbs by moves, which are small changes to its
// structure, and whole models are compared by their evidence on the same rows.
package choose

import (
	"cmp"
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/profile"
	"github.com/kernfit/kernfit/internal/sample"
)

// open says which parts of a model are left to be chosen.
type open struct {
	form, terms        bool // of the kernel: its smoothness, and its structure
	trend, logInputs   bool
	logTarget, scatter bool
	outliers           bool // which known noise leaves open, unlike the rest of the scatter
}

// openIn returns the parts that a Spec does not state. What is said of a parameter
// would not carry over to another scale, or would also hold for a new term's.
func openIn(spec model.Spec, c *model.Compiled) open {
	var ofScale, ofKernel bool
	for _, p := range c.Table {
		said := p.Bounded || p.Prior != model.Prior{} && p.PriorSD == 0 || len(spec.Fix) > 0 && p.Fixed && p.Unit > 0
		ofScale, ofKernel = ofScale || said && p.ScalesTarget(), ofKernel || said && p.Leaf >= 0
	}
	unstated := reflect.ValueOf(spec.Kernel).IsZero()
	scatter := !ofScale && !spec.LogTarget && !spec.VaryingNoise && spec.Range == nil && spec.SizeName() == "" && spec.Likelihood == nil
	return open{
		form: unstated || spec.IsAuto(), terms: unstated && !ofKernel,
		trend: spec.Trend == "", logInputs: spec.LogInputs == nil && spec.Basis == nil && !ofKernel,
		logTarget: scatter && !spec.NoTransform && cmp.Or(spec.Family, model.Gaussian) == model.Gaussian,
		scatter:   scatter && spec.Family == "" && c.AdmitsFamily(),
		outliers:  scatter && spec.Family == "" && c.AdmitsStudent(),
	}
}

// chooser is one choice in the making.
type chooser struct {
	ctx     context.Context
	open    open
	table   *model.Compiled // every row that counts
	profile *profile.Profile
	rows    sample.Rows // on which models are compared

	evaluations int
	failure     error // of the first trial that failed
	progress    func()
}

// comparedSites is the most distinct rows on which models are compared. Each takes one exact value.
const comparedSites = 2000

func newChooser(ctx context.Context, table *model.Compiled, open open, sites int) *chooser {
	c := &chooser{ctx: ctx, open: open, table: table, profile: table.Profile(), progress: func() {}}
	c.rows = table.Set.Select(c.profile.Patches(sites))
	return c
}

// Fit chooses the open parts of spec, and fits that model as if it had been stated. If
// ctx ends first, it returns the best model so far, if any, with the context's error.
func Fit(ctx context.Context, spec model.Spec, rows sample.Rows, opts fit.Options) (*fit.Model, error) {
	rows = fit.WeighGaps(ctx, spec, rows)
	table, err := model.Compile(spec.Widest(), rows)
	if err == nil {
		table, _, err = table.WithoutCopies()
	}
	if err != nil {
		return nil, err
	}
	c, done := newChooser(ctx, table, openIn(spec, table), comparedSites), 0
	if report := opts.Progress; report != nil {
		c.progress = func() {
			done++
			report(done, done+2)
		}
		opts.Progress = func(ended, planned int) { report(done+ended, done+planned) }
	}
	rivals := c.contest(c.plainest(spec))
	if len(rivals) == 0 {
		return nil, cmp.Or(ctx.Err(), c.failure)
	}
	return c.finish(rivals, rows, opts)
}

// A rival climbs if it is within reach of the best so far: so many nats, in all and for each row.
const reach, reachPerRow = 5, 0.05

// contest returns the rivals at the ends of their climbs, best first.
func (c *chooser) contest(plainest design) (done []*candidate) {
	waiting, bar := c.openings(plainest), math.Inf(1)
	for len(waiting) > 0 {
		slices.SortStableFunc(waiting, byScore)
		rival := waiting[0]
		waiting = waiting[1:]
		if len(done) > 0 && !rival.isReshaped() { // or else it has its structure from a forebear
			rival = c.borrow(rival, done[0])
		}
		if rival.score > bar {
			continue
		}
		if rival = c.climb(rival); rival == nil {
			continue
		}
		// A model that makes light of some rows sets no bar, as one that keeps them may yet explain them.
		if !rival.isReshaped() {
			bar = min(bar, rival.score+reach+reachPerRow*float64(len(c.rows.Y)))
		}
		done = append(done, rival)
		slices.SortStableFunc(done, byScore)
		if done[0] == rival {
			waiting = append(waiting, c.reshapeNoise(rival)...)
		}
	}
	return done
}

func byScore(a, b *candidate) int { return cmp.Compare(a.score, b.score) }

// borrow tries a rival's observation model on another's structure, and returns the better of the two.
func (c *chooser) borrow(rival, from *candidate) *candidate {
	d := from.clone("")
	d.spec = rival.spec
	d.spec.Trend, d.spec.LogInputs, d.start = from.spec.Trend, from.spec.LogInputs, rival.start
	d.steps = slices.Concat(slices.DeleteFunc(slices.Clone(rival.steps), isStructure), slices.DeleteFunc(d.steps, isScatter))
	spec, _ := d.build()
	if spec.Kernel.String() == rival.Spec.Kernel.String() && spec.Trend == rival.spec.Trend && slices.Equal(spec.LogInputs, rival.spec.LogInputs) {
		return rival
	}
	return slices.MinFunc(append([]*candidate{rival}, c.try(rival, d)...), byScore)
}
