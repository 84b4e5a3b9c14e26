package main

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
)

// replaceFile streams into a temporary file, and renames it to path if write
// succeeds. renameio has no such function for Windows.
func replaceFile(path string, write func(io.Writer) error) error {
	target := resolve(path)
	pending, err := os.Create(target + "." + rand.Text())
	if err != nil {
		return cannotWrite(path, err)
	}
	defer func() { _ = os.Remove(pending.Name()) }() // gone already, if all went well
	if err := errors.Join(write(pending), cannotWrite(path, pending.Close())); err != nil {
		return err
	}
	return cannotWrite(path, os.Rename(pending.Name(), target))
}
