package modelfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/memory"
)

// Write writes f in the current format.
func Write(w io.Writer, f File) error {
	if part, ok := w.(*Part); ok {
		part.File = f
		return nil
	}
	f.Format, f.Version = format, Version
	sum, err := checksum(f)
	if err != nil {
		return err
	}
	f.Checksum = sum
	return json.NewEncoder(w).Encode(f)
}

// Read reads a file of that kind, in any version up to the current one.
func Read(r io.Reader, kind string) (File, error) {
	if part, ok := r.(*Part); ok {
		return part.File, nil
	}
	var f File
	room := int64(min(memory.Available()/textShare, math.MaxInt64))
	limited := &io.LimitedReader{R: r, N: room}
	decoder := json.NewDecoder(limited)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&f) // goes on past a field that it cannot take
	switch {
	case limited.N == 0:
		return f, tooLarge(room)
	case errors.Is(err, io.EOF):
		return f, errors.New("the model file is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return f, errors.New("the model file is damaged: it ends too soon")
	case f.Format == format && f.Version > Version:
		return f, fmt.Errorf("the model file has format version %d, and this kernfit reads up to %d: it needs a newer kernfit", f.Version, Version)
	case f.Format != format && err != nil:
		return f, fmt.Errorf("not a kernfit model file, or a damaged one: %w", err)
	case f.Format != format:
		return f, errors.New("not a kernfit model file")
	case err != nil:
		return f, Damaged(err)
	case f.Version < 1:
		return f, Damaged(errors.New("it has no format version"))
	case f.GP != nil && f.Mixture != nil:
		return f, Damaged(fmt.Errorf("it holds both a %s and a %s", KindGP, KindMixture))
	case f.Kind != KindGP && f.Kind != KindMixture && f.Kind != KindTargets:
		return f, fmt.Errorf("the model file holds a model of the unknown kind %q", f.Kind)
	case f.Kind == KindTargets && kind != AnyKind:
		return f, fmt.Errorf("the file holds the models of %d targets: use kernfit.LoadTargets", len(f.Targets))
	case f.Kind != kind && kind != AnyKind:
		return f, fmt.Errorf("the file holds a model of kind %q, not %q: use kernfit.Load", f.Kind, kind)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return f, Damaged(errors.New("there is more after its end"))
	} else if limited.N == 0 {
		return f, tooLarge(room)
	}
	if f.Version == 1 {
		return migrate(f)
	}
	if sum, err := checksum(f); err != nil || sum != f.Checksum {
		return f, errors.New("the model file has been altered or damaged: its contents do not match its checksum")
	}
	if f.Version == 2 {
		for _, g := range f.models() {
			g.Settings.PlainLogs = len(g.Settings.LogInputs) > 0
		}
	}
	return f, nil
}

// textShare is the part of the memory that a file may fill. Decoding takes several times as much.
const textShare = 8

func tooLarge(room int64) error {
	return fmt.Errorf("the model file is endless, or over %s, which is all that can be loaded in the memory available", memory.Format(uint64(room)))
}

// migrate makes a file of version 1 say what it meant.
func migrate(f File) (File, error) {
	if f.Checksum != "" {
		return f, Damaged(errors.New("it has a checksum, which version 1 lacks"))
	}
	if f.Targets != nil {
		return f, Damaged(errors.New("it has several targets, which version 1 lacks"))
	}
	for _, g := range f.models() {
		g.Unsigned, g.Settings.Untrimmed, g.Settings.PlugIn = true, true, true
	}
	return f, nil
}

// models lists the Gaussian processes of a file of any kind.
func (f File) models() (all []*GP) {
	all = append(all, f.GP)
	for k := 0; f.Mixture != nil && k < len(f.Mixture.Experts); k++ {
		all = append(all, f.Mixture.Experts[k].GP)
	}
	for _, target := range f.Targets {
		all = append(all, target.models()...)
	}
	return slices.DeleteFunc(all, func(g *GP) bool { return g == nil })
}

// Damaged is the error for a file whose contents make no model.
func Damaged(cause error) error { return fmt.Errorf("the model file is damaged: %w", cause) }
