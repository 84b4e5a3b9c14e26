package kernfit

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/classes"
	"github.com/kernfit/kernfit/internal/fit"
)

// Classifier predicts which of several unordered classes a point is of. It has a model of each
// class against the rest, and scales their chances to add up to 1. Two classes need one model.
type Classifier struct {
	classes []string
	targets []Target
}

// FitClasses is Fit for a target of labels, one for each row of x.
func FitClasses(ctx context.Context, x mat.Matrix, labels []string, opts gp.Options) (*Classifier, error) {
	if opts.Family != "" && opts.Family != gp.Binary {
		return nil, fmt.Errorf("classes do not go with the family %q", opts.Family)
	}
	opts.Source.Classes = classes.Sorted(labels)
	index := map[string]float64{}
	for class, label := range opts.Source.Classes {
		index[label] = float64(class)
	}
	y := make([]float64, len(labels))
	for i, label := range labels {
		y[i] = index[label]
	}
	parts, err := classes.Split(y, opts)
	if err != nil {
		return nil, err
	}
	targets := make([]Target, len(parts))
	err = fit.Several(ctx, len(parts), len(y), opts.Workers, opts.Progress, func(ctx context.Context, k, workers int, progress func(done, planned int)) (err error) {
		own := parts[k].Options
		own.Workers, own.Progress = workers, progress
		targets[k].Model, err = Fit(ctx, x, parts[k].Y, own)
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Classifier{opts.Source.Classes, targets}, nil
}

// ClassifierOf joins those of a file's targets that are the classes of one column.
func ClassifierOf(targets []Target, column string) (*Classifier, error) {
	c := &Classifier{}
	for _, t := range targets {
		source := t.Model.Options().Source
		switch {
		case source.ClassOf != column || column == "" || len(source.Classes) != 2:
			continue
		case source.Target == column:
			return &Classifier{source.Classes, []Target{t}}, nil
		}
		c.classes, c.targets = append(c.classes, source.Classes[1]), append(c.targets, t)
	}
	if len(c.classes) <= 2 {
		return nil, fmt.Errorf("the models are not those of the classes of %q", column)
	}
	return c, nil
}

// LoadClassifier reads a file that Classifier.Save wrote, or the command with --family classes.
// custom is as for Load.
func LoadClassifier(r io.Reader, custom ...gp.Code) (*Classifier, error) {
	targets, err := LoadTargets(r, custom...)
	if err != nil {
		return nil, err
	}
	c, err := ClassifierOf(targets, targets[0].Model.Options().Source.ClassOf)
	if err != nil || len(c.targets) < len(targets) {
		return nil, fmt.Errorf("the file holds the models of %q, and not just one column's classes: use kernfit.LoadTargets", namesOf(targets))
	}
	return c, nil
}

// Save writes a model file, which contains the training data.
func (c *Classifier) Save(w io.Writer) error { return SaveTargets(w, c.targets...) }

// Classes returns the labels: sorted, or in the order of their Codes.
func (c *Classifier) Classes() []string { return slices.Clone(c.classes) }

// Codes returns the numbers that the labels spell, or nil unless all are numbers.
func (c *Classifier) Codes() []float64 { return classes.Codes(c.classes) }

// Targets returns the model of each class against the rest. Of two classes, it is the second's alone.
func (c *Classifier) Targets() []Target { return slices.Clone(c.targets) }

// Options returns what reading new points takes: the Names, Levels, Groups and Source.
func (c *Classifier) Options() gp.Options {
	o := c.targets[0].Model.Options()
	o.Source.Target, o.Source.Classes = o.Source.ClassOf, c.Classes()
	return gp.Options{Names: o.Names, Levels: o.Levels, Groups: o.AllGroups(), Source: o.Source}
}

// Probabilities returns a row for each row of x, with the chance of each of the Classes.
func (c *Classifier) Probabilities(x mat.Matrix) (*mat.Dense, error) {
	var chances *mat.Dense
	for k, t := range c.targets {
		p, err := t.Model.Predict(x)
		if err != nil {
			return nil, err
		}
		if chances == nil {
			chances = mat.NewDense(len(p.Mean), len(c.classes), nil)
		}
		values := classes.Values(t.Model.Options().Source)
		for i := range p.Mean {
			c.setLogChances(chances.RawRowView(i), k, p, i, values)
		}
	}
	for i := range chances.RawMatrix().Rows {
		normalise(chances.RawRowView(i))
	}
	return chances, nil
}

// setLogChances takes what model k says from point i of its prediction. values are its two targets.
func (c *Classifier) setLogChances(row []float64, k int, p *gp.Prediction, i int, values []float64) {
	if len(c.targets) == 1 {
		row[0], row[1] = p.LogDensity(i, values[0]), p.LogDensity(i, values[1])
	} else {
		row[k] = p.LogDensity(i, values[1])
	}
}

// normalise turns logarithms into chances that add up to 1.
func normalise(row []float64) {
	total := floats.LogSumExp(row)
	for k, v := range row {
		row[k] = math.Exp(v - total)
	}
}

// Predict returns the likeliest class of each row of x.
func (c *Classifier) Predict(x mat.Matrix) ([]string, error) {
	chances, err := c.Probabilities(x)
	if err != nil {
		return nil, err
	}
	likeliest := make([]string, chances.RawMatrix().Rows)
	for i := range likeliest {
		likeliest[i] = c.classes[floats.MaxIdx(chances.RawRowView(i))]
	}
	return likeliest, nil
}
