// Package state keeps one file for each live container in state.dir, so that later calls can signal
// the container, and clean up after a supervisor that died.
//
// A supervisor holds a lock on its file for as long as it lives. A file that can be locked is an orphan.
package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/internal/executor/install"
)

// Dir is a checked state.dir.
type Dir struct{ path string }

// Open makes the folder if need be, and checks that only this process's user can write to it.
// For a privileged process, the same goes for every folder above it.
func Open(path string, privileged bool) (Dir, error) {
	var faults []error
	if privileged {
		faults = Faults(path)
	}
	err := errors.Join(faults...)
	if err == nil {
		err = os.MkdirAll(path, 0o711)
	}
	if err == nil && !privileged {
		err = checkOwn(path)
	}
	if info, unseen := os.Stat(path); err == nil && unseen == nil && info.Mode().Perm() == 0o700 {
		_ = os.Chmod(path, 0o711) // so that anyone can reach the live statuses; no entry is readable
	}
	if err != nil {
		return Dir{}, fmt.Errorf("state.dir %q cannot be used: %w", path, err)
	}
	return Dir{path}, nil
}

// Faults checks a folder for a privileged process. Whatever is missing will be made by root, inside
// what has been checked.
func Faults(path string) []error { return install.IgnoreMissing(install.CheckRootOnly(path)) }

func checkOwn(path string) error {
	info, err := os.Lstat(path)
	if err == nil && (!info.IsDir() || info.Mode()&0o022 != 0 ||
		int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()) {
		return errors.New(
			"it must be a folder of the NodeManager's user that no one else can write to; remove it, or name another")
	}
	return err
}

// Create stores a new entry, and holds its lock until Close.
func (d Dir) Create(id string, c Container) (*Entry, error) {
	// Between our creating the file and locking it, another call may take it for an orphan and remove it.
	for deadline := time.Now().Add(3 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		e, err := d.open(id, os.O_CREATE)
		if err != nil {
			return nil, err
		}
		locked := e.Lock()
		if locked && e.empty() {
			e.Container = c
			if err = e.Save(); err == nil {
				return e, nil
			}
			_ = e.Remove() // or else the next call will
		}
		e.Close()
		if err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%s is already running, or has processes that could not be killed; see %q",
		id, filepath.Join(d.path, id))
}

func (d Dir) open(id string, flags int) (*Entry, error) {
	file, err := os.OpenFile(filepath.Join(d.path, id), flags|os.O_RDWR|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	return &Entry{ID: id, file: file}, nil
}

// Lock reports whether the entry is now ours, and still in the folder.
func (e *Entry) Lock() bool {
	var st unix.Stat_t
	fd := int(e.file.Fd())
	return unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil && unix.Fstat(fd, &st) == nil && st.Nlink > 0
}

func (e *Entry) empty() bool {
	info, err := e.file.Stat()
	return err == nil && info.Size() == 0
}

// Find opens one entry, without its lock.
func (d Dir) Find(id string) (*Entry, error) {
	e, err := d.open(id, 0)
	if err != nil {
		return nil, err
	}
	if err := e.Load(); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}
