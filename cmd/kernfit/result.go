package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/report"
)

// resultFlags say what to do with a fitted model.
type resultFlags struct {
	model, page string
	json        bool

	sensitivity bool // whether to add Sobol's indices
	stdoutTaken bool // by another file
}

func (f *resultFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.model, "output", "o", "", "save the model, which contains the training data, as `MODEL`")
	reportFlag(cmd, &f.page)
	jsonFlag(cmd, &f.json)
}

func reportFlag(cmd *cobra.Command, dst *string) {
	cmd.Flags().StringVar(dst, "report", "", "write a `PAGE` of plots, as one HTML file")
}

func (f *resultFlags) check(inputs ...string) error { return f.checkWith("-o", f.model, inputs...) }

// checkWith checks the page, and one more output that has that flag.
func (f *resultFlags) checkWith(flag, path string, inputs ...string) error {
	switch {
	case f.json && (isStdout(path) || isStdout(f.page)) || isStdout(path) && isStdout(f.page):
		return usageError{fmt.Errorf("only one of %s, --report and --json can go to standard output", flag)}
	case f.clashesWith(path):
		return usageError{sameOutput(flag)}
	}
	if err := checkOutput(path, inputs...); err != nil {
		return err
	}
	return checkOutput(f.page, inputs...)
}

func sameOutput(flag string) error { return fmt.Errorf("%s and --report name the same file", flag) }

func (f *resultFlags) clashesWith(path string) bool {
	return path != "" && f.page != "" && sameFile(path, f.page) && !isStream(path)
}

func save(cmd *cobra.Command, path string, targets []kernfit.Target) error {
	return writeOutput(cmd, path, func(w io.Writer) error { return kernfit.SaveTargets(w, targets...) })
}

// finish saves the models before anything else can fail, and then describes them.
// The bar runs on until there is something to print.
func (f *resultFlags) finish(cmd *cobra.Command, bar *progress, targets ...kernfit.Target) error {
	if slices.ContainsFunc(targets, func(t kernfit.Target) bool { return t.Model.Record().Interrupted }) {
		bar.stop()
		return f.finishInterrupted(cmd, targets)
	}
	var unsaved error
	if f.model != "" {
		unsaved = save(cmd, f.model, targets)
	}
	if unsaved != nil && !errors.Is(unsaved, errReaderGone) {
		return unsaved
	}
	subjects, err := f.examine(cmd.Context(), targets)
	bar.stop()
	if err != nil {
		if f.model != "" {
			notef(cmd, "the fit is complete and saved as %s, but it was not checked", f.model)
		}
		return err
	}
	return errors.Join(unsaved, f.describe(cmd, subjects))
}

// examine diagnoses the models of each column.
func (f *resultFlags) examine(ctx context.Context, targets []kernfit.Target) (all []examined, err error) {
	for _, o := range outcomesOf(targets) {
		e := examined{outcome: o}
		for _, t := range o.targets {
			s, err := report.Examine(ctx, t)
			if err == nil && f.sensitivity {
				s.Sensitivity, err = interruptible(ctx, func() (*gp.Sensitivity, error) { return t.Model.Sensitivity(ctx) })
			}
			if err != nil {
				return nil, err
			}
			e.subjects = append(e.subjects, s)
		}
		if len(o.targets) > 1 {
			if err := e.examineClasses(ctx); err != nil {
				return nil, err
			}
		}
		all = append(all, e)
	}
	return all, nil
}

func subjectsOf(all []examined) (subjects []report.Subject) {
	for _, e := range all {
		subjects = append(subjects, e.subjects...)
	}
	return subjects
}

// MarshalJSON implements json.Marshaler.
func (e examined) MarshalJSON() ([]byte, error) {
	if e.joint != nil {
		return marshalPlain(e.classesJSON())
	}
	return marshalPlain(describeFit(e.subjects[0]))
}

// summarise writes a summary of each column. With sensitivity, as in explain, each class has one too.
func (f *resultFlags) summarise(w io.Writer, all []examined) error {
	var summaries []report.Summarised
	for _, e := range all {
		if e.joint != nil {
			summaries = append(summaries, report.Classes{Joint: e.joint, Subjects: e.subjects})
		}
		for i := 0; i < len(e.subjects) && (e.joint == nil || f.sensitivity); i++ {
			summaries = append(summaries, e.subjects[i])
		}
	}
	return report.Summary(w, summaries...)
}

// describe prints the summary or the JSON, and writes the page.
func (f *resultFlags) describe(cmd *cobra.Command, all []examined) (err error) {
	if f.json {
		err = printEach(cmd, all)
	} else {
		err = f.printText(cmd, func(w io.Writer) error { return f.summarise(w, all) })
	}
	switch {
	case f.page == "":
		return err
	case f.clashesWith(f.model): // a disk that ignores letter case shows it only once the model exists
		return errors.Join(err, sameOutput("-o"))
	}
	return errors.Join(err, writeOutput(cmd, f.page, func(w io.Writer) error { return report.Page(cmd.Context(), w, subjectsOf(all)...) }))
}

// printText writes to standard output, unless a file goes there.
func (f *resultFlags) printText(cmd *cobra.Command, write func(io.Writer) error) error {
	if isStdout(f.model) || isStdout(f.page) || f.stdoutTaken {
		return write(cmd.ErrOrStderr())
	}
	return writeOutput(cmd, "-", write)
}
