package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/report"
)

// noteSlowStop answers a Ctrl-C that is not soon followed by a call of ended.
// Building the best model so far takes seconds on a large table.
func noteSlowStop(cmd *cobra.Command, bar *progress) (ended func()) {
	fitting, ended := context.WithCancel(context.Background())
	context.AfterFunc(cmd.Context(), func() {
		time.Sleep(progressDelay)
		if fitting.Err() == nil {
			bar.stop()
			notef(cmd, "stopping, and building the best model so far; Ctrl-C again quits at once")
		}
	})
	return ended
}

// finishInterrupted does nothing slow, and leaves the files that were asked for alone.
func (f *resultFlags) finishInterrupted(cmd *cobra.Command, targets []kernfit.Target) error {
	stopped := errors.New("interrupted: this is the best model so far, and the search is not finished")
	if f.model != "" && !isStream(f.model) {
		aside := interruptedName(f.model)
		if err := save(cmd, aside, targets); err != nil {
			stopped = errors.Join(stopped, err)
		} else {
			stopped = fmt.Errorf("%w; it is saved as %s, for --start-from", stopped, aside)
		}
	}
	if !f.json {
		return errors.Join(stopped, f.printText(cmd, func(w io.Writer) error { return listParams(w, targets) }))
	}
	unfinished := gp.Finding{Code: gp.NotConverged, Message: "The search was interrupted, and the model was not checked."}
	var all []fitJSON
	for _, t := range targets {
		all = append(all, describeFit(report.Subject{Target: t, Diagnosis: &gp.Diagnosis{Findings: []gp.Finding{unfinished}}}))
	}
	return errors.Join(stopped, printEach(cmd, all))
}

// interruptedName is model.interrupted.json for model.json. A very long name is cut short to fit.
func interruptedName(path string) string {
	const mark, maxName = ".interrupted", 255 // bytes, on common file systems
	dir, name := filepath.Split(path)
	extension := filepath.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	if len(name)+len(mark) > maxName {
		stem = strings.ToValidUTF8(stem[:max(0, maxName-len(mark)-len(extension))], "")
	}
	return dir + stem + mark + extension
}

func listParams(w io.Writer, targets []kernfit.Target) error {
	var rows [][]string
	for _, t := range targets {
		if len(targets) > 1 {
			rows = append(rows, []string{"target", t.Name()})
		}
		rows = append(rows, []string{"kernel", t.Model.Options().Kernel.String()}, []string{"nll", fmt.Sprintf("%.6g", t.Model.NLL())})
		params := t.Model.Params()
		for _, name := range t.Model.ParamNames() {
			rows = append(rows, []string{name, fmt.Sprintf("%.4g", params[name])})
		}
	}
	return report.Rows(w, rows)
}
