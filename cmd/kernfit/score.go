package main

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/objective"
)

func scoreCommand() *cobra.Command {
	flags := pointFlags{options: table.PointOptions{Target: true}}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "score MODEL TEST",
		Short: "Measure a model's predictions against a test table",
		Long: `Measure a model's predictions against a test table.

rmse is the root mean squared error, nlpd the mean negative log predictive
density, and coverage the share of rows inside their 95% interval. For two classes,
nlpd is the log loss, and accuracy and the Brier score follow.`,
		Example: "  kernfit score model.json test.csv --json",
		Args:    operands("MODEL", "TEST"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var scores []targetScore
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

// targetScore is the Score of one target.
type targetScore struct {
	gp.Score
	name    string // if there are several
	classes bool
}

// scoreAll reads the table once for each target, since each may have its own missing rows.
func (f *pointFlags) scoreAll(cmd *cobra.Command, targets []kernfit.Target, src io.Reader, path string) ([]targetScore, error) {
	if len(targets) > 1 && f.target != "" {
		t, err := targetNamed(targets, f.target)
		if err != nil {
			return nil, usageError{err}
		}
		targets = []kernfit.Target{t}
	}
	scores := make([]targetScore, len(targets))
	copies := replay{src: src, left: len(targets)}
	for k, t := range targets {
		s := &scores[k]
		s.classes = t.Model.Options().Family == objective.Binary
		if len(targets) > 1 {
			s.name, f.scoring = t.Name(), t.Name()
		}
		if err := f.readFor(cmd, targets[k:k+1], copies.next(), path, func(p points) error { return s.add(cmd, p) }); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

// add scores the one model of p against its table.
func (s *targetScore) add(cmd *cobra.Command, p points) error {
	type predicted struct {
		gp.Prediction
		y []float64
	}
	predict := func(b *batch) (*predicted, error) {
		out := &predicted{y: b.Y}
		return out, p.models[0].PredictTo(&out.Prediction, b.x, b.NoiseVar)
	}
	err := eachBatch(cmd.Context(), p, predict, func(out *predicted) error { return s.Add(&out.Prediction, out.y) })
	switch {
	case err != nil:
		return err
	case s.Rows() == 0:
		return errors.New("the table has no rows to score")
	case math.IsInf(s.NLPD(), 1):
		notef(cmd, "nlpd is infinite: some target is impossible under the model, such as one outside its range")
	}
	return nil
}

type scoreJSON struct {
	Target   string     `json:"target,omitempty"`
	Rows     int        `json:"rows"`
	RMSE     jsonFloat  `json:"rmse"`
	NLPD     jsonFloat  `json:"nlpd"`
	Coverage jsonFloat  `json:"coverage"`
	R2       *jsonFloat `json:"r2,omitempty"`
	Accuracy *jsonFloat `json:"accuracy,omitempty"`
	Brier    *jsonFloat `json:"brier,omitempty"`
}

func describeScore(s gp.Score) *scoreJSON {
	return &scoreJSON{Rows: s.Rows(), RMSE: jsonFloat(s.RMSE()), NLPD: jsonFloat(s.NLPD()), Coverage: jsonFloat(s.Coverage())}
}

func printScores(cmd *cobra.Command, scores []targetScore, asJSON bool) error {
	var all []*scoreJSON
	var rows [][]string
	for _, s := range scores {
		out := describeScore(s.Score)
		out.Target = s.name
		if s.name != "" {
			rows = append(rows, []string{"target", s.name})
		}
		rows = append(rows, [][]string{
			{"rows", fmt.Sprint(s.Rows())}, {"rmse", fmt.Sprintf("%.5g", s.RMSE())}, {"nlpd", fmt.Sprintf("%.5g", s.NLPD())},
			{"coverage", fmt.Sprintf("%.3f of the 95%% interval", s.Coverage())},
		}...)
		if s.classes {
			out.Accuracy, out.Brier = new(jsonFloat(s.Accuracy())), new(jsonFloat(s.Brier()))
			rows = append(rows, []string{"accuracy", fmt.Sprintf("%.3f", s.Accuracy())}, []string{"brier", fmt.Sprintf("%.5g", s.Brier())})
		}
		all = append(all, out)
	}
	if asJSON {
		return printEach(cmd, all)
	}
	return printRows(cmd, rows)
}
