package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"yarnshim/internal/record"
)

var errDamaged = errors.New("it is damaged")

// part is the compressed bytes of one file of a table.
type part []byte

func (p part) copyTo(out io.Writer) (textBytes int64, err error) {
	in, err := gzip.NewReader(bytes.NewReader(p))
	if err != nil {
		return 0, err
	}
	return io.Copy(out, in)
}

// loadPart returns a file whose checksum is right, and the length of its text.
func (a *Archive) loadPart(name string) (p part, textBytes int64, err error) {
	for range 2 { // HDFS fails a read, or cuts it short, if the file is replaced meanwhile
		p, err = a.store.read(name)
		if hdfsDown(err) {
			break
		} else if err != nil {
			continue
		}
		if textBytes, err = p.copyTo(io.Discard); err == nil {
			return p, textBytes, nil
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("its end is missing")
		}
		err = fmt.Errorf("%w: %w", errDamaged, err)
	}
	return nil, 0, err
}

// lines visits each line that is not blank. It goes on past one that visit refuses, and reports the first.
func (p part) lines(visit func(line []byte) error) (first error) {
	in, err := gzip.NewReader(bytes.NewReader(p))
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 32<<10), record.MaxLineBytes+len("\r\n"))
	number := 1
	for ; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		err := visit(lines.Bytes())
		if err != nil && first == nil {
			first = fmt.Errorf("%w in line %d, and such lines were left out: %w", errDamaged, number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%w from line %d on: %w", errDamaged, number, err)
	}
	return first
}

// appendText returns the part with more text at its end. A nil part is empty.
func (p part) appendText(texts [][]byte) (part, error) {
	var whole bytes.Buffer
	out := gzip.NewWriter(&whole)
	if p != nil {
		if _, err := p.copyTo(out); err != nil {
			return nil, err
		}
	}
	for _, text := range texts {
		if _, err := out.Write(text); err != nil {
			return nil, err
		}
	}
	err := out.Close()
	return whole.Bytes(), err
}

// parseStart returns nil for any line but a record's first.
func parseStart(line []byte) (*record.Start, error) {
	var parsed record.Line
	if !bytes.HasPrefix(line, []byte(`{"format":`)) {
		return nil, nil
	}
	err := json.Unmarshal(line, &parsed)
	return parsed.Start, err
}

// records parses only the records that are wanted.
func (p part) records(wanted func(*record.Start) bool, visit func(*record.Record)) error {
	var text []byte // of the record in hand, if it is wanted
	var flaw error
	flush := func() {
		if len(text) > 0 {
			err := record.Read(bytes.NewReader(text), func(r *record.Record, f error) {
				flaw = cmp.Or(flaw, f)
				if wanted(&r.Start) {
					visit(r)
				}
			})
			flaw, text = cmp.Or(flaw, err), text[:0]
		}
	}
	err := p.lines(func(line []byte) error {
		start, err := parseStart(line)
		if start != nil || err != nil {
			flush()
		}
		if len(text) > 0 || start != nil && wanted(start) {
			text = append(append(text, line...), '\n')
		}
		return err
	})
	flush()
	return cmp.Or(err, flaw)
}
