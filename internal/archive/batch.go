package archive

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
)

// nodeDay is where a container is kept, in either table.
type nodeDay struct {
	day  time.Time // on which it ended
	stem string
}

// entry is one container, ready to be stored.
type entry struct {
	nodeDay
	user            string
	marker          string // empty if it has no application
	summary, record row
}

func newEntry(r *record.Record) (entry, error) {
	d := diagnose.Container(r)
	summary, err := json.Marshal(Summary{d, r.Profile()})
	if year := d.Ended.UTC().Year(); err != nil || year < 1970 || year > 9999 {
		return entry{}, errors.New("a time or a number in it is out of range")
	}
	k := keyOf(d.ID, d.Started)
	e := entry{
		nodeDay: nodeDay{dayOf(d.Ended), fileStem(d.Node)}, summary: row{k, append(summary, '\n')},
		record: row{k, r.Marshal()}, user: d.User,
	}
	if d.Application != "" {
		e.marker = markerName(d.Application)
	}
	if !fitsInPart(e.summary.text) || !fitsInPart(e.record.text) {
		return entry{}, errors.New("it would take more than 48 MiB, or a line of more than 1 MiB")
	}
	return e, nil
}

// fitsInPart is false for text that would make a part too large to read again.
func fitsInPart(text []byte) bool {
	for line := range bytes.Lines(text) {
		if len(line) > record.MaxLineBytes {
			return false
		}
	}
	return len(text) <= 48<<20
}

// batch is entries by node and day, in the order in which those first came.
type batch struct {
	nodeDays  []nodeDay
	entries   map[nodeDay][]entry
	textBytes int
}

func (b *batch) add(e entry) {
	if b.entries == nil {
		b.entries = map[nodeDay][]entry{}
	}
	if b.entries[e.nodeDay] == nil {
		b.nodeDays = append(b.nodeDays, e.nodeDay)
	}
	b.entries[e.nodeDay] = append(b.entries[e.nodeDay], e)
	b.textBytes += len(e.summary.text) + len(e.record.text)
}

func (b batch) ofUser(user string) (own batch) {
	for _, p := range b.nodeDays {
		for _, e := range b.entries[p] {
			if e.user == user {
				own.add(e)
			}
		}
	}
	return own
}
