package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"yarnshim/internal/archive/compressed"
)

const (
	bufferBytes = 32 << 10
	recordStart = `{"format":1,"start"`
)

var errTextBeforeRecord = errors.New(`other text comes before the record in it; ` +
	`remove that, or give the whole output of "yarn logs"`)

// decode unpacks a file if it is compressed, and obeys its byte order mark.
func decode(in io.Reader) (io.Reader, error) {
	return compressed.OpenText(bufio.NewReaderSize(in, bufferBytes))
}

// readText reads records, the output of "yarn logs" or, if the caller wants them, messages.
func (f finder) readText(source string, in io.Reader) {
	switch text, err := decode(in); {
	case err != nil:
		f.skip(source, err)
	case f.search == nil:
		f.skipOnError(source, f.readRecordsOrLogs(source, text))
	default:
		f.skipOnError(source, f.readTextOrMessages(source, text))
	}
}

func (f finder) readRecordsOrLogs(source string, in io.Reader) error {
	text := bufio.NewReader(in)
	head, err := text.Peek(text.Size())
	head = bytes.TrimSpace(head)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(head) == 0 && err != nil || bytes.HasPrefix(head, []byte("{")):
		return f.readRecords(source, "", text)
	}
	hasRecord := bytes.Contains(head, []byte(recordStart))
	err = f.readLogs(source, text)
	if hasRecord && errors.Is(err, errNotLogs) {
		return errTextBeforeRecord
	}
	return err
}
