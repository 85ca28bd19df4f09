package source

import (
	"fmt"
	"io"

	"yarnshim/internal/record"
)

// finder is where every kind of input sends what it finds.
type finder struct {
	found func(source string, r *record.Record, flaw error)
	skip  func(source string, err error)

	partial func(application, reason string) // some of its containers may be missing
	spool   func(dir string)

	search *messageSearch // nil if messages are not wanted
}

// readRecords reads a text that holds nothing but records. If owner is a container's id, that container could write
// the text, so another's record in it is skipped.
func (f finder) readRecords(source, owner string, in io.Reader) error {
	return record.Read(in, func(r *record.Record, flaw error) {
		if r.Start.ID != owner && isContainer(owner) && isContainer(r.Start.ID) {
			f.skip(source, fmt.Errorf("it claims to be the record of another container, %s", r.Start.ID))
			return
		}
		f.found(source, r, flaw)
	})
}

// containerError is a fault in a place that should hold just one container's record.
type containerError struct {
	error
	id string
}

func (e containerError) Unwrap() error { return e.error }

// forContainer returns a finder whose problems name a container, if id is one's.
func (f finder) forContainer(id string) finder {
	named := f
	if isContainer(id) {
		named.skip = func(source string, err error) { f.skip(source, containerError{err, id}) }
	}
	return named
}

func (f finder) skipOnError(source string, err error) {
	if err != nil {
		f.skip(source, err)
	}
}
