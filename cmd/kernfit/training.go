package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/internal/sample"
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
	if len(jobs) > 1 {
		return nil, inFile(path, fmt.Errorf("%s works on one likelihood, and each of the %d classes has its own", cmd.Name(), len(jobs)))
	}
	return jobs[0].training, nil
}

// readTarget reads the table for one target column, and returns a job for each model that it needs.
// earlier has the models of --start-from.
func (f *modelFlags) readTarget(cmd *cobra.Command, src io.Reader, path string, earlier []kernfit.Target) (jobs []job, err error) {
	t, err := f.readTable(cmd, src, path)
	if err != nil {
		return nil, err
	}
	wasClasses := func(e kernfit.Target) bool { return e.Model.Options().Source.ClassOf == t.Target }
	if f.options.Family == "" && slices.ContainsFunc(earlier, wasClasses) && (t.Classes != nil || t.AsClasses() == nil) {
		f.options.Family = classesFamily
	}
	parts, err := f.parts(t)
	if err != nil {
		return nil, err
	}
	x := mat.NewDense(len(t.Y), len(t.Inputs), t.X)
	for _, part := range parts {
		own := *f
		own.options = part.Options
		start, err := startingModel(earlier, own.options.Source.Target)
		if err != nil {
			return nil, inFile(f.startFrom, err)
		}
		if start != nil {
			own.adopt(cmd, start)
			own.options.Start = startFrom(cmd, f.startFrom, start, own.options)
		}
		own.options.LogTarget = own.transform == "log"
		jobs = append(jobs, job{own, &training{
			x: x, y: part.Y, options: own.options, path: path, lines: t.Lines, dropped: t.Dropped.Count, findings: findingsOf(t),
		}})
	}
	return jobs, nil
}

// readTable also says what became of its rows and columns.
func (f *modelFlags) readTable(cmd *cobra.Command, src io.Reader, path string) (*table.Training, error) {
	switch family := f.options.Family; {
	case family == gp.Binary || family == classesFamily:
		f.columns.Holds = table.Classes
	case family != "" || f.mixture || f.columns.Exposure+f.columns.Trials != "":
		f.columns.Holds = table.Numbers
	}
	t, err := table.ReadTraining(src, f.format, f.columns)
	if err != nil {
		return nil, err
	}
	if len(f.targets) > 1 {
		noteRows(cmd, path, t.Notes, t.Target)
	} else {
		noteRows(cmd, path, t.Notes, "")
	}
	if slices.Index(f.targets, f.columns.Target) < 1 { // every target has the same inputs
		noteText(cmd, path, t)
	}
	return t, nil
}

// noteText says what became of each column of text.
func noteText(cmd *cobra.Command, path string, t *table.Training) {
	if note := t.TakenAsLabels(); note != "" {
		message{Text: inputName(path) + ": " + note, Code: codeLabels}.write(cmd)
	}
	for _, note := range t.LeftOut() {
		notef(cmd, "%s: %s", inputName(path), note)
	}
}

// findingsOf has one for each column that is left out.
func findingsOf(t *table.Training) (findings []gp.Finding) {
	for _, name := range t.Remarks {
		findings = append(findings, gp.Finding{Code: gp.IDLikeInput, Column: name, Message: fmt.Sprintf(
			"%q is different or empty in most rows, so it was left out as an identifier or a remark: confirm that with --ignore, or keep it with --inputs.", name)})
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
		if row := len(lines); row < len(y) && y[row] == t.y[i] && sample.Same(x.RawRowView(row), t.x.RawRowView(i)) {
			lines = append(lines, line)
		}
	}
	return lines
}
