package archive

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
)

var errOvertaken = errors.New("another archiver is writing this node's files")

// place is where a container is kept, in either table.
type place struct {
	day  time.Time // on which it ended
	stem string
}

// entry is one container, ready to be stored.
type entry struct {
	place
	marker         string // empty if it has no application
	summary, whole row
}

func newEntry(r *record.Record) (entry, error) {
	d := diagnose.Container(r)
	summary, err := json.Marshal(d)
	if year := d.Ended.UTC().Year(); err != nil || year < 1970 || year > 9999 {
		return entry{}, errors.New("a time or a number in it is out of range")
	}
	k := keyOf(d.ID, d.Started)
	e := entry{place: place{dayOf(d.Ended), stem(d.Node)}, summary: row{k, append(summary, '\n')}, whole: row{k, r.Marshal()}}
	if d.Application != "" {
		e.marker = marker(d.Application)
	}
	if !fits(e.summary.text) || !fits(e.whole.text) {
		return entry{}, errors.New("it would take more than 48 MiB, or a line of more than 1 MiB")
	}
	return e, nil
}

// fits keeps out what would make a part too large to read again.
func fits(text []byte) bool {
	for line := range bytes.Lines(text) {
		if len(line) > record.MaxLineBytes {
			return false
		}
	}
	return len(text) <= 48<<20
}

// writer adds to an archive until its first error.
type writer struct {
	*Archive
	flaw    func(file string, err error)
	stages  map[string]string // by stem
	shelves map[place][2]*shelf
}

func (a *Archive) newWriter(flaw func(string, error)) *writer {
	return &writer{a, flaw, map[string]string{}, map[place][2]*shelf{}}
}

// stage makes this the only writer of a node's files, with no lock that a dead archiver could leave behind.
// Each writer makes a folder, removes every other's, and only then reads. It publishes by renaming out
// of its folder, which fails if a later writer has removed it. So none replaces a file that changed after it read it.
func (w *writer) stage(stem string) (string, error) {
	if stage, ok := w.stages[stem]; ok {
		return stage, nil
	}
	dir, mine := path.Join(stagingDir, stem), rand.Text()
	w.stages[stem] = path.Join(dir, mine)
	if err := w.store.mkdirAll(w.stages[stem]); err != nil {
		return "", err
	}
	names, err := w.list(dir)
	for _, name := range names {
		if name != mine && err == nil {
			err = w.store.removeAll(path.Join(dir, name))
		}
	}
	return w.stages[stem], err
}

// staged runs a change to one node's files, and tells whether it failed for having been overtaken.
func (w *writer) staged(stem string, change func(stage string) error) error {
	stage, err := w.stage(stem)
	if err == nil {
		err = change(stage)
	}
	if err == nil || errors.As(err, &passing{}) {
		return err
	}
	overtaken := errors.Is(err, fs.ErrNotExist)
	if !overtaken && stage != "" { // HDFS has several ways to say that a file being written was removed
		there, failed := w.store.exists(stage)
		overtaken = !there && failed == nil
	}
	if overtaken {
		return passing{fmt.Errorf("%w: %w", errOvertaken, err)}
	}
	return err
}

// close removes the stages. One that stays does no harm, and the node's next writer removes it.
func (w *writer) close() {
	for _, stage := range w.stages {
		if w.store.removeAll(stage) != nil {
			return
		}
	}
}

// add stores entries of one place, and counts those that are new. Summaries go last, since they lead to the rest.
func (w *writer) add(entries []entry) (added int, err error) {
	err = w.staged(entries[0].stem, func(stage string) error {
		records, summaries, err := w.shelvesAt(entries[0].place)
		if err != nil {
			return err
		}
		var wholeRows, summaryRows []row
		for _, e := range entries {
			wholeRows, summaryRows = append(wholeRows, e.whole), append(summaryRows, e.summary)
			if e.marker != "" && err == nil {
				err = records.mark(e.marker)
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

func (w *writer) shelvesAt(p place) (records, summaries *shelf, err error) {
	if known, ok := w.shelves[p]; ok {
		return known[0], known[1], nil
	}
	if records, err = w.openShelf(recordsTable, p.day, p.stem, w.flaw); err != nil {
		return nil, nil, err
	}
	if summaries, err = w.openShelf(summariesTable, p.day, p.stem, w.flaw); err != nil {
		return nil, nil, err
	}
	w.shelves[p] = [2]*shelf{records, summaries}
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
	return a.persist(func(string, error) {}, func(w *writer) error {
		for _, p := range b.places {
			if _, err := w.add(b.entries[p]); err != nil {
				return err
			}
		}
		return nil
	})
}

// batch is entries by place, in the order in which the places first came.
type batch struct {
	places    []place
	entries   map[place][]entry
	textBytes int
}

func (b *batch) add(e entry) {
	if b.entries == nil {
		b.entries = map[place][]entry{}
	}
	if b.entries[e.place] == nil {
		b.places = append(b.places, e.place)
	}
	b.entries[e.place] = append(b.entries[e.place], e)
	b.textBytes += len(e.summary.text) + len(e.whole.text)
}
