package archive

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"yarnshim/internal/record"
)

var errOtherWriter = errors.New("another archiver is writing this node's files")

// writer adds to an archive until its first error.
type writer struct {
	*Archive
	flaw        func(file string, err error)
	stagingDirs map[string]string // by stem
	partSets    map[nodeDay][2]*partSet
}

func (a *Archive) newWriter(flaw func(string, error)) *writer {
	return &writer{a, flaw, map[string]string{}, map[nodeDay][2]*partSet{}}
}

// claimStagingDir makes this the only writer of a node's files, with no lock that a dead archiver could leave behind.
// Each writer makes a folder, removes every other's, and only then reads. It publishes by renaming out
// of its folder, which fails if a later writer has removed it. So none replaces a file that changed after it read it.
func (w *writer) claimStagingDir(stem string) (string, error) {
	if stage, ok := w.stagingDirs[stem]; ok {
		return stage, nil
	}
	dir, mine := path.Join(stagingDir, stem), rand.Text()
	w.stagingDirs[stem] = path.Join(dir, mine)
	if err := w.store.mkdirAll(w.stagingDirs[stem]); err != nil {
		return "", err
	}
	names, err := w.list(dir)
	for _, name := range names {
		if name != mine && err == nil {
			err = w.store.removeAll(path.Join(dir, name))
		}
	}
	return w.stagingDirs[stem], err
}

// withStagingDir runs a change to one node's files, and reports a failure as transient if another writer took over.
func (w *writer) withStagingDir(stem string, change func(stage string) error) error {
	stage, err := w.claimStagingDir(stem)
	if err == nil {
		err = change(stage)
	}
	if err == nil || errors.As(err, &transientError{}) {
		return err
	}
	takenOver := errors.Is(err, fs.ErrNotExist)
	if !takenOver && stage != "" { // HDFS has several ways to say that a file being written was removed
		there, failed := w.store.exists(stage)
		takenOver = !there && failed == nil
	}
	if takenOver {
		return transientError{fmt.Errorf("%w: %w", errOtherWriter, err)}
	}
	return err
}

// close removes the staging folders. One that stays does no harm, and the node's next writer removes it.
func (w *writer) close() {
	for _, stage := range w.stagingDirs {
		if w.store.removeAll(stage) != nil {
			return
		}
	}
}

// add stores entries of one node and day, and counts those that are new. Summaries go last, since they lead to the
// rest.
func (w *writer) add(entries []entry) (added int, err error) {
	err = w.withStagingDir(entries[0].stem, func(stage string) error {
		records, summaries, err := w.partSetsOf(entries[0].nodeDay)
		if err != nil {
			return err
		}
		var wholeRows, summaryRows []row
		for _, e := range entries {
			wholeRows, summaryRows = append(wholeRows, e.record), append(summaryRows, e.summary)
			if e.marker != "" && err == nil {
				err = records.createMarker(e.marker)
			}
		}
		if err == nil {
			_, err = records.add(stage, wholeRows)
		}
		if err == nil {
			added, err = summaries.add(stage, summaryRows)
		}
		return err
	})
	return added, err
}

func (w *writer) partSetsOf(p nodeDay) (records, summaries *partSet, err error) {
	if known, ok := w.partSets[p]; ok {
		return known[0], known[1], nil
	}
	if records, err = w.openPartSet(recordsTable, p.day, p.stem, w.flaw); err != nil {
		return nil, nil, err
	}
	if summaries, err = w.openPartSet(summariesTable, p.day, p.stem, w.flaw); err != nil {
		return nil, nil, err
	}
	w.partSets[p] = [2]*partSet{records, summaries}
	return records, summaries, nil
}

// Add stores finished records that are in memory, but not those that the archive already has.
func (a *Archive) Add(records ...*record.Record) error {
	var b batch
	for _, r := range records {
		e, err := newEntry(r)
		if err != nil {
			return fmt.Errorf("%q: %w", r.Start.ID, err)
		}
		b.add(e)
	}
	return a.addBatch(b, func(string, error) {})
}

func (a *Archive) addBatch(b batch, flaw func(file string, err error)) error {
	return a.writeWithRetry(flaw, func(w *writer) error {
		for _, p := range b.nodeDays {
			if _, err := w.add(b.entries[p]); err != nil {
				return err
			}
		}
		return nil
	})
}
