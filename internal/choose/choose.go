// Package choose finds the model that the rows call for, by moves: small changes to a
// Spec, each with a cheap test of whether it is worth trying and a warm start.
package choose

import (
	"context"
	"reflect"

	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/sample"
	"github.com/kernfit/kernfit/internal/validate"
	"github.com/kernfit/kernfit/kernel"
)

// Open says which parts of a model are left to be chosen.
type Open struct{ Kernel, Trend, LogInputs, LogTarget, Family bool }

// OpenIn returns the parts that a Spec does not state.
func OpenIn(spec model.Spec) Open {
	scatter := spec.IsGaussian() && !spec.LogTarget
	return Open{
		Kernel: reflect.ValueOf(spec.Kernel).IsZero(), Trend: spec.Trend == "", LogInputs: spec.LogInputs == nil && spec.Basis == nil,
		LogTarget: scatter && !spec.NoTransform, Family: scatter && spec.Family == "",
	}
}

// A move lists the models that the current one hints at, which are often none.
type move func(c *chooser) []proposal

// moves are in the order of how much each would mislead the others if it were missing.
var moves = []move{
	logInputs,
	changeKernel,
	rivals(logTarget, powerLaw),
	addSeason,
	addSeason,
	changeKernel, // a season leaves the first term another job
	addGroupEffect,
	useSphere,
	letSeasonsDrift,
	rivals(addTrend, addScale, rotate), // each can carry the slow part of the function
	addTwoSeasons,
}

// rivals is the move that takes only the best of several.
func rivals(moves ...move) move {
	return func(c *chooser) (all []proposal) {
		for _, m := range moves {
			all = append(all, m(c)...)
		}
		return all
	}
}

// familyMoves come last, because a family's likelihood costs ten or more Gaussian ones.
var familyMoves = []move{discountOutliers, logRobustTarget, boundTarget, varyNoise}

// chooser is one choice in the making.
type chooser struct {
	ctx  context.Context
	open Open
	rows sample.Rows // on which moves are tried
	// sampled is whether those are only some of a large table's.
	sampled bool

	current     *candidate
	partition   model.Partition       // that validates every candidate
	tried       map[string]*fit.Model // by name, each with the model that it was a change to
	given       model.Params          // what the user fixed
	outliers    []int                 // rows that validate nothing
	steps       []step
	taken       int // moves, including those that later ones replaced
	evaluations int
	progress    func()
}

// Fit chooses the open parts of spec, and fits that model as if it had been stated. If
// ctx ends first, it returns the best model so far, if any, with the context's error.
func Fit(ctx context.Context, spec model.Spec, rows sample.Rows, opts fit.Options, open Open) (*fit.Model, error) {
	c := &chooser{ctx: ctx, open: open, progress: func() {}}
	done := 0
	if report := opts.Progress; report != nil {
		c.progress = func() {
			done++
			report(done, max(done+1, len(moves)+2))
		}
		opts.Progress = func(ended, planned int) { report(done+ended, done+planned) }
	}
	rows = fit.WeighGaps(ctx, spec, rows)
	spec = c.evident(spec, rows)
	base, err := c.begin(spec, rows)
	if base == nil {
		return nil, err
	}
	c.withoutOutliers(c.takeMoves)
	for _, m := range familyMoves {
		c.take(m)
	}
	if spec.IsGaussian() && !c.current.Spec.IsGaussian() && !c.isCostly() {
		c.takeMoves()
	}
	c.discountEarlyOutliers(rows)
	final, err := c.finish(spec, base, rows, opts)
	if final == nil {
		return nil, err
	}
	chosen := *final
	chosen.History.Chosen, chosen.History.Steps = true, c.record()
	chosen.History.Evaluations += c.evaluations
	return &chosen, err
}

// record lists the steps that were taken, but for a kernel that is the default or that a later move replaced.
func (c *chooser) record() (steps []fit.Step) {
	form := c.formOf()()
	for _, s := range c.steps {
		if s.part != kernelPart || s.Description == describeKernel(form) && kind.Of(form) != kind.SE {
			steps = append(steps, s.Step)
		}
	}
	return steps
}

// takeMoves goes through the moves again while any is taken, since one can uncover another.
func (c *chooser) takeMoves() {
	const mostPasses = 3
	for pass, taken := 0, -1; pass < mostPasses && taken < c.taken && c.ctx.Err() == nil; pass++ {
		taken = c.taken
		for _, m := range moves {
			c.take(m)
			c.progress()
		}
	}
	c.dropSuperseded(groupMove)
	c.dropSuperseded(scaleMove)
}

// withoutOutliers does its work on the other rows, and then refits the result to all.
func (c *chooser) withoutOutliers(work func()) {
	all, steps := c.current, c.steps
	if !all.Spec.IsGaussian() || !c.mayReshapeNoise() || all.results == nil {
		work()
		return
	}
	outliers, clean := validate.FitWithoutOutliers(c.ctx, all.Model, all.results[0])
	if len(outliers) == 0 {
		work()
		return
	}
	c.startFrom(clean, all.terms)
	work()
	c.rows = all.Set.Rows
	if refitted := c.try(c.propose("", "")); refitted != nil {
		all, steps = refitted, c.steps
	}
	c.startFrom(all.Model, all.terms)
	c.steps = steps
}

// isCostly reports whether the current model has a family, and too many rows to fit it often.
func (c *chooser) isCostly() bool {
	return !c.current.Spec.IsGaussian() && c.current.Set.Sites() > familySites
}

// begin fits the plain model, with a wide search, to the rows on which moves are tried.
func (c *chooser) begin(spec model.Spec, rows sample.Rows) (*fit.Model, error) {
	all, err := model.Compile(spec.Widest(), rows)
	if err != nil {
		return nil, err
	}
	if c.open.Kernel && spec.IsGaussian() && all.Set.Sites() < min(500, 50*len(all.Free)) {
		spec.Kernel = kernel.Auto()
	}
	most := sampleSize(all)
	c.sampled = all.Set.Sites() > most
	if c.sampled {
		if all, _, err = all.WithoutCopies(); err != nil {
			return nil, err
		}
		rows, spec.KeepCopies = subsample(all, most), true
	}
	base, err := fit.Fit(c.ctx, spec, rows, fit.Options{})
	if base == nil {
		return nil, err
	}
	c.evaluations, c.given = base.History.Evaluations, base.Spec.Fix
	c.startFrom(base, []term{{kernel: base.Spec.Kernel}})
	return base, err
}
