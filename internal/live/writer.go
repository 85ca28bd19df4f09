package live

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Writer publishes one container's status. A nil Writer does nothing, so that a container can run
// without one. It is for one goroutine at a time.
type Writer struct {
	id   string
	file *os.File
	text []byte
}

// Open makes a container's status file, which readers ignore until the first Update. It also clears
// away the files of supervisors that died. The caller has checked stateDir.
func Open(stateDir, id string) (*Writer, error) {
	if !strings.HasPrefix(id, statusPrefix) || strings.Contains(id, "/") {
		return nil, fmt.Errorf("%.80q is not a container's id", id)
	}
	w := &Writer{id: id}
	err := exclusively(stateDir, func(dir string) (err error) {
		sweep(dir)
		if w.file, err = os.OpenFile(filepath.Join(dir, id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return err
		}
		// In this order, since a reader's lock would stand in the way of ours.
		if err = errors.Join(own(w.file), w.file.Chmod(0o644)); err != nil {
			w.Close()
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("publish the status of %s: %w", id, err)
	}
	return w, nil
}

// sweep is a best effort: readers ignore what it leaves.
func sweep(dir string) {
	_ = eachStatus(dir, func(file *os.File, alive bool) error {
		if alive {
			return nil
		}
		return os.Remove(file.Name())
	})
}

// Update replaces the status with one write, and fills in its ID. After a failure, which takes a full
// disk, readers report the container's file as damaged or stale until an Update succeeds.
func (w *Writer) Update(s Status) {
	if w == nil {
		return
	}
	s.ID = w.id
	before := len(w.text)
	for w.text = s.append(w.text[:0]); len(w.text) < before; {
		w.text = append(w.text, '\n') // over the tail of a longer status
	}
	_, _ = w.file.WriteAt(w.text, 0)
}

// Close withdraws the status. A second call does nothing.
func (w *Writer) Close() {
	if w == nil || w.file == nil {
		return
	}
	_ = os.Remove(w.file.Name()) // the next Open would sweep it
	w.file.Close()
	w.file = nil
}
