package kernfit

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/modelfile"
)

// Target is the model of one column, with what reading its table showed.
type Target struct {
	Model Model
	// Lines, unless it is empty, has the line in the table of each row of the model's Data.
	Lines []int
	// Dropped counts the rows that were left out for a missing value.
	Dropped int
	// Findings are about the table, as when a column was left out.
	Findings []gp.Finding
}

// Name is the Source.Target of the model's options.
func (t Target) Name() string { return t.Model.Options().Source.Target }

// SaveTargets writes one model file. Several targets need different names.
func SaveTargets(w io.Writer, targets ...Target) error {
	var files []modelfile.File
	for _, t := range targets {
		file, err := t.snapshot()
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	if err := checkNames(namesOf(targets)); err != nil {
		return err
	}
	if len(files) == 1 {
		return modelfile.Write(w, files[0])
	}
	return modelfile.Write(w, modelfile.File{Kind: modelfile.KindTargets, Targets: files})
}

func namesOf(targets []Target) (names []string) {
	for _, t := range targets {
		names = append(names, t.Name())
	}
	return names
}

var errNoTargets = errors.New("there are no targets")

func checkNames(names []string) error {
	if len(names) == 0 {
		return errNoTargets
	}
	for k, name := range names {
		if slices.Contains(names[:k], name) {
			return fmt.Errorf("two targets are named %q", name)
		}
	}
	return nil
}

func (t Target) snapshot() (modelfile.File, error) {
	if t.Model == nil {
		return modelfile.File{}, errors.New("a target's model must be a *gp.Model or an *experts.Mixture")
	}
	var part modelfile.Part
	if err := t.Model.Save(&part); err != nil {
		return modelfile.File{}, err
	}
	part.Table.Dropped = t.Dropped
	part.Table.Findings = mirror.Of[[]modelfile.Finding](t.Findings)
	rows, _ := t.Model.Dims()
	err := part.Table.SetLines(t.Lines, rows)
	return part.File, err
}

// LoadTargets reads a model file of one target or of several. code is as for Load.
func LoadTargets(r io.Reader, code ...gp.Code) ([]Target, error) {
	file, err := modelfile.Read(r, modelfile.AnyKind)
	if err != nil {
		return nil, err
	}
	files := file.Targets
	if file.Kind != modelfile.KindTargets {
		files = []modelfile.File{file}
	}
	targets := make([]Target, len(files))
	for k, file := range files {
		if err := targets[k].restore(file, code); err != nil {
			return nil, err
		}
	}
	if err := checkNames(namesOf(targets)); err != nil {
		return nil, modelfile.Damaged(err)
	}
	return targets, nil
}

func (t *Target) restore(file modelfile.File, code []gp.Code) (err error) {
	if file.Kind == modelfile.KindMixture {
		t.Model, err = experts.Load(&modelfile.Part{File: file}, code...)
	} else {
		t.Model, err = gp.Load(&modelfile.Part{File: file}, code...)
	}
	if err != nil {
		return err
	}
	t.Dropped = file.Table.Dropped
	t.Findings = mirror.Of[[]gp.Finding](file.Table.Findings)
	rows, _ := t.Model.Dims()
	t.Lines, err = file.Table.RowLines(rows)
	return err
}
