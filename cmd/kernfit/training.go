package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/objective"
)

// training is a table, with the model that the flags ask for.
type training struct {
	x       *mat.Dense
	y       []float64
	options gp.Options

	path     string
	lines    []int
	dropped  int
	findings []gp.Finding // about the table, which the model never sees
}

// read checks the flags, and reads the table at path for a command of one target.
func (f *modelFlags) read(cmd *cobra.Command, path string) (*training, error) {
	if len(f.targets) > 1 {
		return nil, usageError{fmt.Errorf("%s works on one target", cmd.Name())}
	}
	jobs, err := f.readJobs(cmd, path)
	if err != nil {
		return nil, err
	}
	return jobs[0].training, nil
}

// readTraining reads the table for one target. earlier is nil, or the model of --start-from.
func (f *modelFlags) readTraining(cmd *cobra.Command, src io.Reader, path string, earlier kernfit.Model) (*training, error) {
	if earlier != nil {
		f.adopt(cmd, earlier)
	}
	f.columns.Classes = f.options.Family == objective.Binary || f.auto && f.options.Family == "" && !f.mixture
	t, err := table.ReadTraining(src, f.format, f.columns)
	if err != nil {
		return nil, err
	}
	if f.options.Family == objective.Binary {
		if err := t.AsClasses(); err != nil {
			return nil, err
		}
	}
	if len(f.targets) > 1 {
		noteDropped(cmd, path, t.Dropped, t.Target)
	} else {
		noteDropped(cmd, path, t.Dropped, "")
	}
	if slices.Index(f.targets, f.columns.Target) < 1 { // every target has the same inputs
		noteText(cmd, path, t)
	}

	o := withSchema(f.options, t.Schema)
	o.NoiseVar, o.LogTarget = t.NoiseVar, f.transform == "log"
	if earlier != nil {
		o.Start = startFrom(cmd, f.startFrom, earlier, o)
	}
	return &training{
		x: mat.NewDense(len(t.Y), len(t.Inputs), t.X), y: t.Y, options: o,
		path: path, lines: t.Lines, dropped: t.Dropped, findings: findingsOf(t),
	}, nil
}

// noteText says what became of each column of text.
func noteText(cmd *cobra.Command, path string, t *table.Training) {
	for _, column := range t.Inputs {
		if slices.Contains(t.Labels, column.Name) {
			text := fmt.Sprintf("%s: column %q has no numbers, so it is taken as labels, with %s", inputName(path), column.Name, report.Plural(len(column.Levels), "level"))
			message{Text: text, Code: codeLabels}.write(cmd)
		}
	}
	for _, name := range t.Remarks {
		notef(cmd, "%s: column %q is left out, as an identifier or a remark", inputName(path), name)
	}
}

// findingsOf has one for each column that is left out.
func findingsOf(t *table.Training) (findings []gp.Finding) {
	for _, name := range t.Remarks {
		findings = append(findings, gp.Finding{Code: gp.IDLikeInput, Column: name, Message: fmt.Sprintf(
			"%q has no numbers, and is different or empty in most rows, so it was left out as an identifier or a remark: confirm that with --ignore, or keep it with --categorical.", name)})
	}
	return findings
}

// locate makes an error from the library name the file, and its lines.
func (t *training) locate(err error) error { return inFile(t.path, atLines(t.lines, err)) }

// target joins a model to what is known of its table.
func (t *training) target(model kernfit.Model) kernfit.Target {
	return kernfit.Target{Model: model, Lines: t.linesOf(model), Dropped: t.dropped, Findings: t.findings}
}

// linesOf returns the line of each row that the model kept, which are in the table's order.
func (t *training) linesOf(model kernfit.Model) (lines []int) {
	x, y, _ := model.Data()
	for i, line := range t.lines {
		if row := len(lines); row < len(y) && y[row] == t.y[i] && slices.Equal(x.RawRowView(row), t.x.RawRowView(i)) {
			lines = append(lines, line)
		}
	}
	return lines
}
