package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/internal/memory"
)

// serveCommand keeps models loaded for the Python package. The two are built together,
// so the exchange has no version, and is no part of the manual.
func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "serve",
		Short:  "Answer the Python package's requests on standard input, until it ends",
		Hidden: true,
		Args:   operands(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := interruptible(cmd.Context(), func() (struct{}, error) { return struct{}{}, answerRequests(cmd) })
			return err
		},
	}
}

// frame is a request or a reply. It travels as the sizes of its three parts in bytes, and
// then the parts. Sizes and numbers have 64 bits, and are little-endian.
type frame struct {
	header  []byte      // JSON
	text    []byte      // in a request, a model file or a table; in a reply, messages
	numbers [][]float64 // sent end to end, and read as one list
}

const numberBytes = 8

// request is the header of one.
type request struct {
	Model  int    // the client's number for it
	Forget []int  // models that the client no longer has
	Output string // one of outputs, or empty to load the model file in the text
	// The numbers have a column for each input. Those listed in FromTable are blank, and
	// are read from the text, as are any columns that are not inputs.
	FromTable []int `json:"from_table"`

	Level float64
	Count int
	Seed  uint64
}

// answerRequests replies to each request in turn. The failure of one is among its reply's messages.
func answerRequests(cmd *cobra.Command) error {
	in, out, models := bufio.NewReader(cmd.InOrStdin()), bufio.NewWriter(cmd.OutOrStdout()), servedModels{}
	for {
		asked, err := readFrame(in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var messages bytes.Buffer
		cmd.SetErr(&messages)
		reply, err := models.answer(cmd, asked)
		if err != nil {
			reportError(cmd, failure{err})
		}
		cmd.SetErr(nil)
		reply.text = messages.Bytes()
		if err := reply.write(out); err != nil {
			return err
		}
	}
}

type servedModels map[int]*servedModel

func (s servedModels) answer(cmd *cobra.Command, asked frame) (reply frame, err error) {
	var r request
	if err := json.Unmarshal(asked.header, &r); err != nil {
		return reply, err
	}
	for _, number := range r.Forget {
		delete(s, number)
	}
	if r.Output == "" {
		targets, err := kernfit.LoadTargets(bytes.NewReader(asked.text))
		if err != nil {
			return reply, err
		}
		s[r.Model] = newServedModel(targets)
		reply.header, err = json.Marshal(s[r.Model].layout())
		return reply, err
	}
	if s[r.Model] == nil || outputs[r.Output] == nil {
		return reply, fmt.Errorf("there is no %q of a model %d", r.Output, r.Model)
	}
	reply.numbers, err = s[r.Model].compute(cmd, r, asked)
	return reply, err
}

func readFrame(r io.Reader) (f frame, err error) {
	var sizes [3]uint64
	if err := binary.Read(r, binary.LittleEndian, sizes[:]); err != nil {
		return f, err
	}
	const small = 1 << 20 // up to here, asking what memory there is would cost more than the reply
	if largest := max(sizes[0], sizes[1], sizes[2]); largest > small {
		if err := memory.Require(largest, "a request"); err != nil {
			return f, err
		}
	}
	f = frame{make([]byte, sizes[0]), make([]byte, sizes[1]), [][]float64{make([]float64, sizes[2]/numberBytes)}}
	for _, part := range [][]byte{f.header, f.text} {
		if _, err := io.ReadFull(r, part); err != nil {
			return f, err
		}
	}
	return f, binary.Read(r, binary.LittleEndian, f.numbers[0])
}

// write leaves errors to Flush, which returns the first.
func (f frame) write(w *bufio.Writer) error {
	sizes := []uint64{uint64(len(f.header)), uint64(len(f.text)), 0}
	for _, list := range f.numbers {
		sizes[2] += numberBytes * uint64(len(list))
	}
	_ = binary.Write(w, binary.LittleEndian, sizes)
	_, _ = w.Write(f.header)
	_, _ = w.Write(f.text)
	for _, list := range f.numbers {
		_ = binary.Write(w, binary.LittleEndian, list)
	}
	return w.Flush()
}
