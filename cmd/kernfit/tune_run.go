package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/cli/trials"
	"github.com/kernfit/kernfit/tune/triallog"
)

// A tuningRun joins a study to its log and its command.
type tuningRun struct {
	*tuneFlags
	cmd     *cobra.Command
	command []string
	log     *triallog.Log

	mu          sync.Mutex
	lastFailure error
}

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

// evaluate runs the command at a point.
func (r *tuningRun) evaluate(ctx context.Context, number int, x []float64) ([]float64, error) {
	number = r.log.Number(number)
	args, setting := r.expand(number, x)
	stderr := r.cmd.ErrOrStderr()
	values, failure := trials.Run(ctx, args, max(len(r.options.Outputs), 1), r.timeout, stderr)
	if failure != nil && !errors.As(failure, &trials.Failure{}) {
		return nil, failure
	}
	r.mu.Lock()
	defer r.mu.Unlock()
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
