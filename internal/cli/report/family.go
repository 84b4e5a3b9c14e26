package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/objective"
)

func (f *fit) isBinary() bool { return f.opts.Family == objective.Binary }

// class is the label of the first or the second, from 0.
func (f *fit) class(y int) string {
	if len(f.opts.Source.Classes) == 2 {
		return f.opts.Source.Classes[y]
	}
	first, second := f.codes()
	return number([]float64{first, second}[y])
}

// codes are the targets that stand for two classes.
func (f *fit) codes() (first, second float64) {
	if _, y, _ := f.model.Data(); slices.Min(y) < slices.Max(y) {
		return slices.Min(y), slices.Max(y)
	}
	return 0, 1
}

// predictsChance reports whether the mean is the chance of a class, and not an expected code.
func (f *fit) predictsChance() bool {
	if !f.isBinary() {
		return false
	}
	first, second := f.codes()
	return first == 0 && second == 1
}

// predicted names what the mean is of.
func (f *fit) predicted() string {
	if f.predictsChance() {
		return "chance of " + f.class(1)
	}
	return f.target()
}

func (f *fit) about() observe.About {
	spec := model.SpecOf(f.opts)
	spec.Censoring = f.opts.Censored != nil
	return spec.About()
}

// score gives the measures that suit the target. r2 is empty, or one more of them.
func (f *fit) score(s gp.Score, r2 string) string {
	if f.isBinary() {
		return classScore(s.Accuracy(), s.NLPD(), s.Brier())
	}
	if r2 != "" {
		r2 = " R² " + r2 + ","
	}
	return fmt.Sprintf("RMSE %s,%s coverage %s of the 95%% intervals", number(s.RMSE()), r2, percent(s.Coverage()))
}

func noiseOf(p *gp.Prediction) []float64 {
	noise := make([]float64, len(p.SD))
	for i, sd := range p.SD {
		noise[i] = math.Sqrt(max(0, (p.SDObs[i]-sd)*(p.SDObs[i]+sd)))
	}
	return noise
}

// scatter says what the observation model found.
func (f *fit) scatter() (facts []fact) {
	if f.opts.VaryingNoise && f.Score.Rows() > 0 {
		noise := noiseOf(&f.LeftOut.Prediction)
		facts = append(facts, fact{"Noise", fmt.Sprintf("a standard deviation from %s to %s over the rows", number(slices.Min(noise)), number(slices.Max(noise)))})
	}
	if rows := f.Discounted; len(rows) > 0 {
		facts = append(facts, fact{"Discounted", fmt.Sprintf("%s (%s); without them, %s", Plural(len(rows), "row"), f.subject.nameRows(rows), f.score(f.subject.Undiscounted(f.Validation.LeftOut), ""))})
	}
	return facts
}
