// Package compressed reads files that people or logrotate have compressed.
package compressed

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A job can write a small file that unpacks for hours. Records and logs stay far below this ratio.
const (
	maxRatio  = 250
	freeBytes = 16 << 20 // unpacked at any ratio
)

var errRatio = fmt.Errorf("it unpacks to more than %d times its size; if you trust it, unpack it first", maxRatio)

type format struct {
	name, suffix, magic string
	open                func(io.Reader) (io.Reader, error) // nil if it is only recognised
}

func formats() []format {
	return []format{
		{"gzip", ".gz", "\x1f\x8b", func(in io.Reader) (io.Reader, error) { return gzip.NewReader(in) }},
		{"bzip2", ".bz2", "BZh", func(in io.Reader) (io.Reader, error) { return bzip2.NewReader(in), nil }},
		{"xz", ".xz", "\xfd7zXZ\x00", nil},
		{"zstd", ".zst", "\x28\xb5\x2f\xfd", nil},
		{"lz4", ".lz4", "\x04\x22\x4d\x18", nil},
	}
}

// TrimSuffix gives the name that a file had before it was compressed.
func TrimSuffix(name string) string {
	for _, f := range formats() {
		if original, ok := strings.CutSuffix(name, f.suffix); ok {
			return original
		}
	}
	return name
}

// Open unpacks a file if its first bytes say that it is compressed, and otherwise gives it as it is.
func Open(in io.Reader) (io.Reader, error) {
	packed := &countingReader{in: in}
	buffered := bufio.NewReader(packed)
	head, err := buffered.Peek(6)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for _, f := range formats() {
		if !bytes.HasPrefix(head, []byte(f.magic)) {
			continue
		}
		if f.open == nil {
			return nil, fmt.Errorf("it is compressed with %s; unpack it, or use gzip or bzip2", f.name)
		}
		text, err := f.open(buffered)
		if err != nil {
			return nil, cannotUnpack(err)
		}
		return &unpacker{packed, countingReader{in: text}}, nil
	}
	return buffered, nil
}

// OpenText is Open, and also obeys a byte order mark.
func OpenText(in io.Reader) (io.Reader, error) {
	text, err := Open(in)
	if err != nil {
		return nil, err
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), nil
}

func cannotUnpack(err error) error {
	return fmt.Errorf("it is compressed, and cut off or damaged: %w", err)
}

type countingReader struct {
	in    io.Reader
	bytes int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	c.bytes += int64(n)
	return n, err
}

type unpacker struct {
	packed *countingReader
	text   countingReader
}

func (u *unpacker) Read(p []byte) (int, error) {
	if u.text.bytes > freeBytes+maxRatio*u.packed.bytes {
		return 0, errRatio
	}
	n, err := u.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cannotUnpack(err)
	}
	return n, err
}
