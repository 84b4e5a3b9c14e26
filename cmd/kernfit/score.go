package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/table"
)

func scoreCommand() *cobra.Command {
	flags := pointFlags{options: table.PointOptions{Target: true}}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "score MODEL TEST",
		Short: "Measure a model's predictions against a test table",
		Long: `Measure a model's predictions against a test table.

rmse is the root mean squared error, nlpd the mean negative log predictive
density, and coverage the share of rows inside their 95% interval. For classes,
nlpd is the log loss, and accuracy and the Brier score follow. A target such as
<0.5 counts by the probability of that side.`,
		Example: "  kernfit score model.json test.csv --json",
		Args:    operands("MODEL", "TEST"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var scores []*scoreJSON
			err := openBoth(cmd, args[0], args[1], func(targets []kernfit.Target, src io.Reader) (err error) {
				scores, err = flags.scoreAll(cmd, targets, src, args[1])
				return err
			})
			if err != nil {
				return err
			}
			return printScores(cmd, scores, asJSON)
		},
	}
	jsonFlag(cmd, &asJSON)
	cmd.Flags().StringVar(&flags.target, "target", "", "the column `COL` of observed values (default: the model's target); of several targets, the one to score")
	completeWith(cmd, "target", cobra.NoFileCompletions)
	flags.register(cmd)
	return cmd
}

// scoreAll reads the table once for each target, since each may have its own missing rows.
func (f *pointFlags) scoreAll(cmd *cobra.Command, targets []kernfit.Target, src io.Reader, path string) ([]*scoreJSON, error) {
	outcomes := outcomesOf(targets)
	if len(outcomes) > 1 && f.target != "" {
		one, err := outcomeNamed(outcomes, f.target)
		if err != nil {
			return nil, usageError{err}
		}
		outcomes = []outcome{one}
	}
	scores := make([]*scoreJSON, len(outcomes))
	copies := replay{src: src, left: len(outcomes)}
	for k, o := range outcomes {
		if len(outcomes) > 1 {
			f.scoring = o.name
		}
		measure := scoreModel
		if len(o.targets) > 1 {
			measure = scoreClasses
		}
		err := f.readFor(cmd, o.targets, copies.next(), path, func(p points) (err error) {
			if scores[k], err = measure(cmd.Context(), p); err == nil && scores[k].Rows == 0 {
				return errors.New("the table has no rows to score")
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if scores[k].Target = f.scoring; math.IsInf(float64(scores[k].NLPD), 1) {
			notef(cmd, "nlpd is infinite: some target is impossible under the model, such as one outside its range")
		}
	}
	return scores, nil
}

// scoreModel scores the one model of p against its table.
func scoreModel(ctx context.Context, p points) (*scoreJSON, error) {
	var score gp.Score
	err := eachBatch(ctx, p, func(b *batch) (add func() error, err error) {
		var predicted gp.Prediction
		return func() error { return score.AddCensored(&predicted, b.Y, b.Censored) }, p.models[0].PredictTo(&predicted, b.x, b.NoiseVar)
	}, call)
	out := describeScore(score)
	if p.models[0].Options().Family == gp.Binary {
		out.Accuracy, out.Brier = new(jsonFloat(score.Accuracy())), new(jsonFloat(score.Brier()))
	}
	return out, err
}

// scoreClasses is scoreModel for the models of three classes or more.
func scoreClasses(ctx context.Context, p points) (*scoreJSON, error) {
	var score kernfit.ClassScore
	err := eachBatch(ctx, p, func(b *batch) (add func() error, err error) {
		chances, err := p.outcomes[0].classifier.Probabilities(p.models[0].pick(b.x))
		return func() error {
			for i, class := range b.Y {
				score.Add(chances.RawRowView(i), int(class))
			}
			return nil
		}, err
	}, call)
	return describeClassScore(score), err
}

func call(step func() error) error { return step() }

type scoreJSON struct {
	Target   string     `json:"target,omitempty"`
	Rows     int        `json:"rows"`
	RMSE     *jsonFloat `json:"rmse,omitempty"`
	NLPD     jsonFloat  `json:"nlpd"`
	Coverage *jsonFloat `json:"coverage,omitempty"`
	R2       *jsonFloat `json:"r2,omitempty"`
	Accuracy *jsonFloat `json:"accuracy,omitempty"`
	Brier    *jsonFloat `json:"brier,omitempty"`
}

func describeScore(s gp.Score) *scoreJSON {
	return &scoreJSON{Rows: s.Rows(), RMSE: new(jsonFloat(s.RMSE())), NLPD: jsonFloat(s.NLPD()), Coverage: new(jsonFloat(s.Coverage()))}
}

func describeClassScore(s kernfit.ClassScore) *scoreJSON {
	return &scoreJSON{Rows: s.Rows(), NLPD: jsonFloat(s.NLPD()), Accuracy: new(jsonFloat(s.Accuracy())), Brier: new(jsonFloat(s.Brier()))}
}

func printScores(cmd *cobra.Command, scores []*scoreJSON, asJSON bool) error {
	if asJSON {
		return printEach(cmd, scores)
	}
	var rows [][]string
	add := func(name, format string, value *jsonFloat) {
		if value != nil {
			rows = append(rows, []string{name, fmt.Sprintf(format, *value)})
		}
	}
	for _, s := range scores {
		if s.Target != "" {
			rows = append(rows, []string{"target", s.Target})
		}
		rows = append(rows, []string{"rows", fmt.Sprint(s.Rows)})
		add("rmse", "%.5g", s.RMSE)
		add("nlpd", "%.5g", &s.NLPD)
		add("coverage", "%.3f of the 95%% interval", s.Coverage)
		add("accuracy", "%.3f", s.Accuracy)
		add("brier", "%.5g", s.Brier)
	}
	return printRows(cmd, rows)
}
