// Package source finds records wherever users have them: in files, in log folders, in the output of "yarn logs",
// or by an id. It streams, gives each record once, and lets no bad input keep it from the others.
package source

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"yarnshim/internal/archive"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
	"yarnshim/internal/text/printable"
)

// Problem is what was wrong with an input, or with one record in it.
type Problem struct {
	Source  string `json:"source"`
	Message string `json:"message"`
	Skipped bool   `json:"skipped"` // false if the record was read all the same

	Container    string `json:"-"` // the one container whose record was skipped, if the place tells
	DamagedLines bool   `json:"-"` // the record was read without those, and is the next that Keep gets
	NoEnd        bool   `json:"-"` // the record is undamaged and only lacks its end, as while its container runs
}

// String is safe to print on a terminal.
func (p Problem) String() string { return printable.Line(p.Source + ": " + p.Message) }

// Reader reads inputs, and reduces each record to the T that its caller needs.
type Reader[T any] struct {
	Digest  func(*record.Record) T // may also see copies of a record that are then dropped
	Keep    func(T)                // called once for each run of each container
	Problem func(Problem)
	// Partial, if set, is told once of each reason why some of an application's containers may be missing.
	Partial func(application, reason string)
	// Duplicate, if set, gets each copy of a run that an earlier input had.
	Duplicate func(T)
	// Spool, if set, is told of each folder in which a spool has counted dropped records.
	Spool func(dir string)
	// Messages, if set, gets YARN's and Spark's own messages about kills, from each input that has no record.
	Messages *diagnose.Messages

	Stdin  io.Reader // what "-" reads; if nil, that is a file's name
	Lookup Lookup    // finds an id that is no file's name; if nil, there are no ids
}

// Read reads the inputs in turn. Records that have no end are kept last, since a fuller copy may follow:
// rolling log aggregation uploads a file again whenever it has grown.
//
// It parses the next records meanwhile, but calls the Reader's functions in order, on the caller's goroutine.
func (r Reader[T]) Read(inputs ...string) {
	c := collector[T]{
		Reader: r, runs: map[runKey]run{}, open: map[runKey]unfinished[T]{}, reasons: map[[2]string]bool{},
	}
	steps := make(chan func(), 4)
	go func() {
		defer close(steps)
		f := finder{
			found: func(source string, found *record.Record, flaw error) {
				steps <- func() { c.add(source, found, flaw) }
			},
			skip: func(source string, err error) { steps <- func() { r.Problem(newProblem(source, err, true)) } },

			partial: func(application, reason string) { steps <- func() { c.notePartial(application, reason) } },
			spool:   func(dir string) { steps <- func() { c.noteSpool(dir) } },
		}
		for _, input := range inputs {
			steps <- func() { c.input++ }
			if r.Messages == nil {
				r.find(input, f)
				continue
			}
			searching := f.withMessages()
			r.find(input, searching)
			steps <- func() { r.keepMessages(input, searching.search) }
		}
	}()
	for step := range steps {
		step()
	}
	c.flush()
}

func (r Reader[T]) find(input string, f finder) {
	_, missing := os.Lstat(input)
	switch id, isID := parseID(input); {
	case input == "-" && r.Stdin != nil:
		f.readText("standard input", r.Stdin)
	case isID && missing != nil && r.Lookup != nil:
		r.Lookup(id, f)
	case archive.IsURL(input):
		f.skip(input, errURL)
	default:
		f.readPath(input)
	}
}

func (r Reader[T]) keepMessages(input string, s *messageSearch) {
	if s.hasRecord {
		return
	}
	if s.messages.Overflowed {
		r.Problem(newProblem(input, errTooManyMessages, false))
	}
	r.Messages.Merge(&s.messages)
}

func newProblem(source string, err error, skipped bool) Problem {
	inContainer, _ := errors.AsType[containerError](err)
	if named, ok := errors.AsType[*fs.PathError](err); ok && named.Path == source {
		err = named.Err
	}
	return Problem{
		Source: source, Message: err.Error(), Skipped: skipped, Container: inContainer.id,
		DamagedLines: errors.As(err, &record.DamagedLinesError{}),
		NoEnd:        !skipped && errors.Is(err, record.ErrNoEnd),
	}
}
