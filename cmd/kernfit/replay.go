package main

import (
	"bytes"
	"io"

	"github.com/kernfit/kernfit/internal/memory"
)

// replay lets a table be read so many times, even from a pipe. It keeps a copy only if it must.
type replay struct {
	src  io.Reader
	left int
	kept bytes.Buffer
}

// next returns the table from its beginning. The previous reader must no longer be used.
func (r *replay) next() io.Reader {
	r.left--
	rest := r.src
	if r.left > 0 {
		rest = io.TeeReader(r.src, r)
	}
	return io.MultiReader(bytes.NewReader(r.kept.Bytes()), rest)
}

// Write implements io.Writer, for the copy.
func (r *replay) Write(p []byte) (int, error) {
	if len(p) > r.kept.Available() { // it is about to double
		if err := memory.Require(2*uint64(r.kept.Len()+len(p)), "a table that is read for several targets"); err != nil {
			return 0, err
		}
	}
	return r.kept.Write(p)
}
