//go:build !windows

package main

import (
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// replaceFile streams into a temporary file, and renames it to path if write succeeds.
func replaceFile(path string, write func(io.Writer) error) error {
	target := resolve(path)
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return cannotWrite(path, err)
	}
	defer func() { _ = pending.Cleanup() }() // the first error is the one to report
	if err := write(pending); err != nil {
		return err
	}
	return cannotWrite(path, pending.CloseAtomicallyReplace())
}
