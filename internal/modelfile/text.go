package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// Held passes a File through a model's Save or Load with no text in between, as
// when one model holds others. Write and Read know it, and never use its stream.
type Held struct {
	File
	io.ReadWriter
}

// Write writes f in the current format.
func Write(w io.Writer, f File) error {
	f.Format, f.Version = format, Version
	if held, ok := w.(*Held); ok {
		held.File = f
		return nil
	}
	return json.NewEncoder(w).Encode(f)
}

// Read reads a file of any version up to the current one.
func Read(r io.Reader) (File, error) {
	if held, ok := r.(*Held); ok {
		return held.File, nil
	}
	var f File
	decoder := json.NewDecoder(r)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&f) // goes on past a field that it cannot take
	switch {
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
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return f, Damaged(errors.New("there is more after its end"))
	}
	return f, nil
}

// Damaged is the error for a file whose contents make no model.
func Damaged(cause error) error { return fmt.Errorf("the model file is damaged: %w", cause) }

// Numbers is a long list. Read by reflection, it would take most of a large model's loading time.
type Numbers []float64

// UnmarshalJSON implements json.Unmarshaler. The text is valid JSON, so what it
// cannot split into numbers is no list of them.
func (n *Numbers) UnmarshalJSON(text []byte) error {
	list, ok := bytes.CutPrefix(text, []byte("["))
	if list = bytes.TrimSpace(bytes.TrimSuffix(list, []byte("]"))); !ok || len(list) == 0 {
		return json.Unmarshal(text, (*[]float64)(n))
	}
	*n = make(Numbers, 0, 1+bytes.Count(list, []byte(",")))
	for word := range bytes.SplitSeq(list, []byte(",")) {
		v, err := strconv.ParseFloat(string(bytes.TrimSpace(word)), 64)
		if err != nil {
			return fmt.Errorf("its data holds %.20q in place of a number", word)
		}
		*n = append(*n, v)
	}
	return nil
}
