package main

import (
	"cmp"
	"crypto/rand"
	"io"
	"os"
	"os/signal"
	"path/filepath"
)

// replaceFile streams into a temporary file, and renames it to path if write succeeds.
func replaceFile(path string, write func(io.Writer) error) error {
	// A second Ctrl-C would leave the temporary file behind.
	held := make(chan os.Signal, 1)
	signal.Notify(held, os.Interrupt)
	defer signal.Stop(held)

	target := resolve(path)
	pending, err := createBeside(target)
	if err != nil {
		return cannotWrite(path, err)
	}
	defer func() { _ = os.Remove(pending.Name()) }() // gone already, if all went well
	if err := cmp.Or(write(pending), cannotWrite(path, pending.Sync()), cannotWrite(path, pending.Close())); err != nil {
		return err
	}
	return cannotWrite(path, os.Rename(pending.Name(), target))
}

// createBeside makes a temporary file with target's permissions. Its name is not
// built on target's, which may be as long as a name can be.
func createBeside(target string) (*os.File, error) {
	dir, _ := filepath.Split(target)
	mode := os.FileMode(0o666) // less the umask
	existing, err := os.Stat(target)
	exists := err == nil
	if exists {
		mode = existing.Mode().Perm()
	}
	file, err := os.OpenFile(dir+".kernfit-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && exists {
		_ = file.Chmod(mode) // where a disk has no permissions, the file is no more open than its target
	}
	return file, err
}

// resolve follows symbolic links, even to a file that is yet to be made, so that a
// link's target is replaced and the link kept. It cleans no path, since a .. after
// a linked folder does not undo it.
func resolve(path string) string {
	const maxLinks = 255 // more than any system follows, so that a loop ends
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path)
			target = dir + target
		}
		path = target
	}
	return path
}

// sameFile reports whether two paths name one file, which need not exist yet.
func sameFile(a, b string) bool {
	dirA, nameA := filepath.Split(resolve(a))
	dirB, nameB := filepath.Split(resolve(b))
	return sameExisting(a, b) || nameA == nameB && sameExisting(dirA+".", dirB+".")
}

func sameExisting(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}
