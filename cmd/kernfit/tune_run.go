package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/trials"
	"github.com/kernfit/kernfit/tune"
)

// A tuningRun joins a study to its log and its command.
type tuningRun struct {
	*tuneFlags
	cmd     *cobra.Command
	command []string
	layout  trials.Layout
	file    *trials.Log
	study   *tune.Study

	openingFailures []tune.Trial // the log's first failures, which the study is not told of
	offset          int          // from the study's numbers to the log's

	mu          sync.Mutex
	done        int // the finished trials that count towards --trials
	lastFailure error
}

// resume makes the study of the log's trials.
func (r *tuningRun) resume(earlier *trials.Table, designSize int) (err error) {
	counts := earlier.Counts()
	r.done = counts.Succeeded + counts.Failed
	if counts.Pending > 0 {
		notef(r.cmd, "%s: %s with no value will be avoided as pending, and not run", r.log, report.Plural(counts.Pending, "row"))
	}
	if len(earlier.Rows) > 0 {
		notef(r.cmd, "%s: resuming after %s: %v", r.log, report.Plural(r.done, "trial"), counts)
	}
	if counts.Succeeded == 0 && r.trials > 0 {
		designSize = min(designSize, r.trials)
	}
	r.openingFailures = earlier.CutOpeningFailures(designSize)
	if counts.Succeeded == 0 && len(r.openingFailures) > 0 {
		notef(r.cmd, "%s: none of its trials succeeded, so the study starts afresh, and they do not count", r.log)
		r.done -= len(r.openingFailures)
	}
	r.params = earlier.Params
	r.offset = earlier.LastNumber - len(earlier.Rows)
	r.options.Seed += uint64(len(r.openingFailures)) // in case the design was at fault after all
	if r.layout.Numbered && !r.file.IsNumbered() && r.options.Jobs > 1 {
		notef(r.cmd, "%s has no column %q, so it will not show which number each trial had", r.log, trials.NumberColumn)
	}
	r.study, err = tune.NewStudy(r.params, r.options)
	if err != nil {
		return err
	}
	return errors.Join(earlier.Tell(r.study), r.enqueue(r.study))
}

// history lists the finished trials of the whole log.
func (r *tuningRun) history() []tune.Trial { return slices.Concat(r.openingFailures, r.study.Trials()) }

// expand returns a trial's command, and its setting as NAME=VALUE.
func (r *tuningRun) expand(number int, x []float64) (args, setting []string) {
	var replacements []string
	for k, cell := range trials.Cells(trials.Columns(r.params), x) {
		replacements = append(replacements, "{"+r.params[k].Name+"}", cell)
		if cell != "" {
			setting = append(setting, r.params[k].Name+"="+cell)
		}
	}
	// The first match wins, so a parameter of this name keeps it.
	replacer := strings.NewReplacer(append(replacements, "{"+trials.NumberColumn+"}", strconv.Itoa(number))...)
	for _, arg := range r.command {
		args = append(args, replacer.Replace(arg))
	}
	return args, setting
}

// evaluate runs the command at a point, and logs the result before the study learns of it.
func (r *tuningRun) evaluate(ctx context.Context, number int, x []float64) ([]float64, error) {
	number += r.offset
	args, setting := r.expand(number, x)
	stderr := r.cmd.ErrOrStderr()
	values, failure := trials.Run(ctx, args, len(r.layout.Outputs), r.timeout, stderr)
	if failure != nil && !errors.As(failure, &trials.Failure{}) {
		return nil, failure
	}
	if err := r.file.Add(number, x, values); err != nil {
		notef(r.cmd, "%v", err) // a run returns only one error, and each of these holds a trial
		return nil, errors.New("stopped, since trials cannot be logged")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done++
	// Lines, since a bar would garble the command's own messages.
	trial := fmt.Sprintf("trial %d (%s)", number, strings.Join(setting, " "))
	if failure != nil {
		r.lastFailure = failure
		notef(r.cmd, "%s failed: %v", trial, failure)
	} else if isTerminal(stderr) {
		notef(r.cmd, "%s gave %s", trial, strings.Trim(fmt.Sprint(values), "[]"))
	}
	return values, nil
}
