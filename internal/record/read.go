package record

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Limits on what is read. A container that runs for a year writes about 20,000 lines.
const (
	MaxLineBytes = 1 << 20
	MaxLines     = 200_000
)

// Reasons why a text gives no record.
var (
	ErrEmpty   = errors.New("it is empty")
	ErrForeign = errors.New("it is not a yarnshim record")
	ErrNewer   = errors.New("a newer yarnshim wrote it; upgrade to read it")
)

// DamagedLinesError is the flaw of a record that was read without some of its lines.
type DamagedLinesError struct{ First int }

func (e DamagedLinesError) Error() string {
	return fmt.Sprintf("line %d is damaged, and such lines were left out", e.First)
}

// Read calls visit for each record in a text: a relaunched container appends another to its file.
// A record that lacks its end, or has damaged lines, is still visited, with a flaw that says so.
// An error ends the reading, after a visit to what had been read.
func Read(in io.Reader, visit func(r *Record, flaw error)) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, MaxLineBytes+len("\r\n"))
	p := parser{visit: visit}
	defer p.flush()
	for lines.Scan() {
		if err := p.parseLine(lines.Bytes()); err != nil {
			return err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return p.tooLong(p.number + 1)
	case err == nil && p.record == nil:
		return ErrEmpty
	default:
		return err
	}
}

type parser struct {
	decoder
	visit  func(*Record, error)
	number int // of the current line

	record  *Record
	lines   int
	damaged int // the first line that could not be read
	last    int // the last line that could
	// lostStart is a damaged line after which no more can belong to this record.
	lostStart int
}

const firstBytes = `{"format":`

// IsStartLine reports whether a line looks like a record's first, in any format.
func IsStartLine(line []byte) bool {
	return bytes.HasPrefix(line, []byte(firstBytes)) && bytes.Contains(line, []byte(`"start"`))
}

func (p *parser) tooLong(number int) error { return fmt.Errorf("line %d is longer than 1 MiB", number) }

func (p *parser) parseLine(text []byte) error {
	p.number++
	if len(text) > MaxLineBytes {
		return p.tooLong(p.number)
	}
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return nil
	}
	line, err := p.decode(text)
	// A record that was cut off within a line may be followed by another.
	if err != nil && p.record != nil {
		if at := bytes.LastIndex(text, []byte(firstBytes)); at > 0 && IsStartLine(text[at:]) {
			p.damaged, text = cmp.Or(p.damaged, p.number), text[at:]
			line, err = p.decode(text)
		}
	}
	if err == nil && line.Start != nil {
		// Go reads zones, such as +24:00, that it will not write.
		if _, unwritable := line.Start.Time.MarshalText(); unwritable != nil {
			err = errors.New("its time zone is out of range")
		}
	}
	p.lines++
	switch {
	case line.Format > Format:
		return fmt.Errorf("format %d: %w", line.Format, ErrNewer)
	case err == nil && line.Format == Format && line.Start != nil:
		p.flush()
		p.record, p.lines, p.damaged, p.lostStart, p.last = &Record{Start: *line.Start}, 1, 0, 0, p.number
	case p.record == nil && IsStartLine(text):
		err = cmp.Or(err, errors.New("it lacks the format or the start"))
		return fmt.Errorf("its first line is cut off or damaged: %w", err)
	case p.record == nil:
		return ErrForeign
	case err == nil && p.lostStart > 0: // this line is another record's
		return fmt.Errorf("line %d is damaged, and another record starts there; the rest was not read", p.lostStart)
	case p.lines > MaxLines:
		return fmt.Errorf("it has more than %d lines", MaxLines)
	case err != nil || line.Start != nil:
		p.damaged = cmp.Or(p.damaged, p.number)
		if p.record.End != nil || IsStartLine(text) {
			p.lostStart = cmp.Or(p.lostStart, p.number)
		}
	default:
		p.record.Add(line)
		p.last = p.number
	}
	return nil
}

func (p *parser) flush() {
	if p.record == nil {
		return
	}
	var flaw error
	switch {
	case p.damaged > p.last && p.record.End == nil:
		flaw = fmt.Errorf("it is cut off in line %d, so how the container ended is not known", p.damaged)
	case p.damaged > 0:
		flaw = DamagedLinesError{p.damaged}
	case p.record.End == nil:
		flaw = ErrNoEnd
	}
	p.record.Sort()
	p.record.limitHeap()
	p.visit(p.record, flaw)
}

// ErrNoEnd is the flaw of a record whose lines are whole, but which lacks its end line.
var ErrNoEnd = errors.New("it has no end: the container still runs, its supervisor died, or the file is cut off")

// limitHeap corrects a record of the first release, whose heap could take in a neighbouring mapping.
func (r *Record) limitHeap() {
	most := r.Job.MaxHeapBytes
	if most == 0 {
		return
	}
	for i := range r.Splits {
		if p := &r.Splits[i].Parts; p.Heap > most {
			p.Heap, p.Native = most, p.Native+p.Heap-most
		}
	}
}

// Sort puts each series in order. A file is not: the last seconds are written again at the end, in full.
func (r *Record) Sort() {
	r.Samples = sortByTime(r.Samples, func(s Sample) Millis { return s.T })
	r.Splits = sortByTime(r.Splits, func(s Split) Millis { return s.T })
	r.JVMs = sortByTime(r.JVMs, func(s JVM) Millis { return s.T })
	r.Events = sortByTime(r.Events, func(s Event) Millis { return s.T })
}

func sortByTime[T comparable](series []T, at func(T) Millis) []T {
	slices.SortStableFunc(series, func(a, b T) int { return cmp.Compare(at(a), at(b)) })
	return slices.Compact(series)
}
