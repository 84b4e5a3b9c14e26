package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/trials"
	"github.com/kernfit/kernfit/tune"
)

// conclude writes the page and prints the result. Neither's failure loses the other.
func (r *tuningRun) conclude(ctx context.Context) error {
	result := report.Tuning{Study: r.log.Study, Params: r.params, Outputs: r.options.Outputs, Trials: r.log.Trials()}
	if len(result.Outputs) == 0 {
		result.Outputs = []tune.Output{{Name: trials.ValueColumn, Maximize: r.maximize}}
	}
	var err, pageErr error
	if len(r.log.Study.Objectives()) == 1 {
		result.Best, err = r.log.Study.Best(ctx)
	} else {
		result.Front = r.log.Study.Front()
		if len(result.Front) == 0 {
			err = tune.ErrNoResult
		}
	}
	if r.page != "" {
		pageErr = writeOutput(r.cmd, r.page, func(w io.Writer) error { return report.TuningPage(ctx, w, result) })
	}
	switch {
	case err != nil || r.page != "" && isStdout(r.page):
	case r.json:
		err = r.printJSON(result)
	default:
		err = printRows(r.cmd, r.rows(result))
	}
	return cmp.Or(err, pageErr)
}

func countFailed(all []tune.Trial) int {
	return len(slices.DeleteFunc(slices.Clone(all), func(t tune.Trial) bool { return t.Partial || !math.IsNaN(t.Value) }))
}

type trialJSON struct {
	X       map[string]cellJSON  `json:"x"`
	Value   jsonFloat            `json:"value"`
	Outputs map[string]jsonFloat `json:"outputs,omitempty"`
	Means   map[string]jsonFloat `json:"means,omitempty"`
}

type bestJSON struct {
	trialJSON
	Mean  jsonFloat `json:"mean"`
	SD    jsonFloat `json:"sd"`
	Noisy bool      `json:"noisy"`
	Seen  trialJSON `json:"best_seen"`
}

func (r *tuningRun) trialJSON(t tune.Trial) trialJSON {
	named := func(values []float64) map[string]jsonFloat {
		byName := map[string]jsonFloat{}
		for j, v := range values {
			byName[r.options.Outputs[j].Name] = jsonFloat(v)
		}
		return byName
	}
	return trialJSON{pointJSON(trials.Columns(r.params), t.X), jsonFloat(t.Value), named(t.Outputs), named(t.Means)}
}

func (r *tuningRun) printJSON(result report.Tuning) error {
	out := struct {
		*bestJSON
		Front  []trialJSON `json:"front,omitempty"`
		Trials int         `json:"trials"`
		Failed int         `json:"failed"`
	}{Trials: len(result.Trials), Failed: countFailed(result.Trials)}
	if best := result.Best; best != nil {
		out.bestJSON = &bestJSON{r.trialJSON(best.Trial), jsonFloat(best.Mean), jsonFloat(best.SD), best.Noisy, r.trialJSON(best.Seen)}
	}
	for _, t := range result.Front {
		out.Front = append(out.Front, r.trialJSON(t))
	}
	return printJSON(r.cmd, out)
}

func (r *tuningRun) rows(result report.Tuning) [][]string {
	columns, best := trials.Columns(r.params), result.Best
	rows := [][]string{{"trials", fmt.Sprintf("%d, of which %d failed", len(result.Trials), countFailed(result.Trials))}}
	if best == nil {
		rows = append(rows, []string{"front", report.Plural(len(result.Front), "trial")})
		if result.Front[0].Means != nil {
			rows = append(rows, []string{"noisy", "a repeated trial gave other values, so these are modelled means"})
		}
		rows = append(rows, []string{""})
		return append(rows, result.Rows(result.Front)...)
	}
	if best.Outputs == nil {
		rows = append(rows, []string{trials.ValueColumn, fmt.Sprint(best.Value)})
	}
	for j, v := range best.Outputs {
		text := fmt.Sprint(v)
		if best.Noisy {
			text += fmt.Sprintf(" (mean %.4g)", best.Means[j])
		}
		rows = append(rows, []string{r.options.Outputs[j].Name, text})
	}
	if !best.Noisy {
		return append(rows, pointRows(columns, best.X)...)
	}
	rows = append(rows, []string{"mean", fmt.Sprintf("%.10g (a repeated trial gave another value, so this is the trial with the best mean)", best.Mean)},
		[]string{"sd", fmt.Sprintf("%.3g", best.SD)})
	return slices.Concat(rows, pointRows(columns, best.X),
		[][]string{{"best seen", fmt.Sprint(best.Seen.Value)}}, pointRows(columns, best.Seen.X))
}
