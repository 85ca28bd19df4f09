package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"yarnshim/internal/archive/spool"
	"yarnshim/internal/record"
)

// batchBytes bounds the text that is held between the spool and the archive.
const batchBytes = 32 << 20

// DrainResult is what a Drain did, even one that failed.
type DrainResult struct {
	Added int // records
	Known int // records that the archive already had
}

// Drain moves a spool's finished records into the archive. It removes a file once all that the file holds is
// stored, and otherwise hands it to flaw, as it does a damaged file of the archive. The caller holds the spool's lock.
func (a *Archive) Drain(dir string, flaw func(file string, err error)) (moved DrainResult, err error) {
	named := map[string]bool{}
	flawOnce := func(file string, err error) {
		if !named[file] {
			named[file] = true
			flaw(file, err)
		}
	}
	err = a.writeWithRetry(flawOnce, func(w *writer) error {
		return (&drain{writer: w, moved: &moved, blocked: map[nodeDay]error{}}).moveAll(dir)
	})
	return moved, err
}

// drain is one pass over a spool.
type drain struct {
	*writer
	moved   *DrainResult
	batch   batch
	pending []spoolFile // their last records are in the batch
	blocked map[nodeDay]error
}

// spoolFile is a file in the spool, as it was before it was read.
type spoolFile struct {
	path     string
	info     fs.FileInfo
	nodeDays map[nodeDay]bool
}

func (d *drain) moveAll(dir string) error {
	paths, err := spool.Files(dir)
	for _, path := range paths {
		if err == nil {
			err = d.addFile(path)
		}
	}
	if err == nil {
		err = d.flush()
	}
	if err == nil && len(d.blocked) > 0 { // the same one on every run
		return slices.MinFunc(slices.Collect(maps.Values(d.blocked)), func(a, b error) int {
			return cmp.Compare(a.Error(), b.Error())
		})
	}
	return err
}

func (d *drain) addFile(path string) (failed error) {
	info, flaw := os.Lstat(path)
	f := spoolFile{path, info, map[nodeDay]bool{}}
	err := spool.Read(path, func(r *record.Record) {
		e, err := newEntry(r)
		if err != nil {
			flaw = err
		} else if failed == nil {
			f.nodeDays[e.nodeDay] = true
			d.batch.add(e)
			if d.batch.textBytes >= batchBytes {
				failed = d.flush()
			}
		}
	})
	err = cmp.Or(err, flaw)
	if err != nil {
		d.flaw(path, fmt.Errorf("left in the spool: %w", err))
	} else {
		d.pending = append(d.pending, f)
	}
	return failed
}

// flush stores the batch. A node's day whose files cannot be read does not block the others.
func (d *drain) flush() error {
	for _, p := range d.batch.nodeDays {
		if d.blocked[p] != nil {
			continue
		}
		added, err := d.add(d.batch.entries[p])
		d.moved.Added += added
		switch {
		case errors.As(err, &unreadableError{}) && !hdfsDown(err):
			d.blocked[p] = err
		case err != nil:
			return err
		default:
			d.moved.Known += len(d.batch.entries[p]) - added
		}
	}
	if err := d.copyToUsers(d.batch, d.flaw); err != nil {
		return err
	}
	for _, f := range d.pending {
		d.remove(f)
	}
	d.batch, d.pending = batch{}, nil
	return nil
}

func (d *drain) remove(f spoolFile) {
	for p := range f.nodeDays {
		if d.blocked[p] != nil {
			return
		}
	}
	now, err := os.Lstat(f.path)
	if err == nil && os.SameFile(now, f.info) && now.Size() == f.info.Size() && now.ModTime().Equal(f.info.ModTime()) {
		err = os.Remove(f.path) // one that is still being copied in waits for the next run
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.flaw(f.path, fmt.Errorf("archived, but left in the spool: %w", errors.Unwrap(err)))
	}
}
