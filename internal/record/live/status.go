// Package live is what recorders publish in state.dir/live: a status file for each running
// container, and the node's totals. docs/executor.md describes the files.
//
// Anyone may read them, so nothing that a reader can do may hold up a recorder.
package live

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"
)

// Status is a running container's latest reading. A figure that is not known is 0.
type Status struct {
	ID          string
	Application string
	User        string
	Job         string // chosen by the job: any bytes
	Mode        string
	Started     time.Time
	Updated     time.Time // when the reading was taken

	LimitBytes uint64 // its size, without limit.margin
	HeldBytes  uint64
	HeapBytes  uint64
	CacheBytes uint64
	RSSBytes   uint64
	CPU        time.Duration // used so far
	CPUPercent uint64        // of one core, lately

	GrowthBytesPerSecond int64 // of held memory

	BorrowedBytes uint64 // the part of held memory that is on loan

	MaxHeapBytes uint64
	Gang         bool // it runs XGBoost or LightGBM, whose workers all fail if one does
}

// A status file is a format line, then "key value" lines, then a line with the CRC-32 of all before
// it. It is overwritten in place, which works on a full disk; the sum exposes a read that overlapped
// a write. Within a format, keys are only ever added.
const (
	formatName = "yarnshim-live "
	formatLine = formatName + "1\n"
	sumKey     = "\ncrc32 "

	maxTextBytes = 200
	maxFileBytes = 64 << 10
)

// ErrNewer is the error for a file in a format that this release does not know.
var ErrNewer = errors.New("a newer yarnshim wrote it; upgrade to read it")

var errTorn = errors.New("it is damaged")

func (s *Status) append(b []byte) []byte {
	number := func(key string, n int64) { b = strconv.AppendInt(append(b, key...), n, 10) }
	text := func(key, value string) {
		b = strconv.AppendQuoteToASCII(append(b, key...), value[:min(len(value), maxTextBytes)])
	}
	b = append(b, formatLine...)
	number("held_bytes ", int64(s.HeldBytes))
	number("\ncpu_ms ", s.CPU.Milliseconds())
	number("\ncpu_percent ", int64(s.CPUPercent))
	number("\nlimit_bytes ", int64(s.LimitBytes))
	number("\nheap_bytes ", int64(s.HeapBytes))
	number("\ncache_bytes ", int64(s.CacheBytes))
	number("\nrss_bytes ", int64(s.RSSBytes))
	number("\ngrowth_bytes_per_second ", s.GrowthBytesPerSecond)
	number("\nmax_heap_bytes ", int64(s.MaxHeapBytes))
	b = strconv.AppendBool(append(b, "\ngang "...), s.Gang)
	number("\nborrowed_bytes ", int64(s.BorrowedBytes))
	number("\nstarted_ms ", s.Started.UnixMilli())
	number("\nupdated_ms ", s.Updated.UnixMilli())
	text("\nid ", s.ID)
	text("\napplication ", s.Application)
	text("\nuser ", s.User)
	text("\njob ", s.Job)
	text("\nmode ", s.Mode)
	b = append(b, '\n')
	number(sumKey[1:], int64(crc32.ChecksumIEEE(b)))
	return append(b, '\n')
}

// verifyChecksum returns the lines that the sum vouches for.
func verifyChecksum(text []byte) ([]byte, error) {
	if bytes.HasPrefix(text, []byte(formatName)) && len(text) >= len(formatLine) &&
		!bytes.HasPrefix(text, []byte(formatLine)) {
		return nil, ErrNewer
	}
	end := bytes.Index(text, []byte(sumKey)) + 1
	sum := fmt.Appendf(nil, "%s%d\n", sumKey[1:], crc32.ChecksumIEEE(text[:end]))
	if !bytes.HasPrefix(text[:end], []byte(formatLine)) || !bytes.HasPrefix(text[end:], sum) {
		return nil, errTorn
	}
	return text[len(formatLine):end], nil
}

func parseStatus(text []byte) (Status, error) {
	body, err := verifyChecksum(text)
	if err != nil {
		return Status{}, err
	}
	values := map[string]string{}
	for line := range strings.Lines(string(body)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		values[key] = value
	}
	number := func(key string) int64 { n, _ := strconv.ParseInt(values[key], 10, 64); return n }
	amount := func(key string) uint64 { return uint64(max(number(key), 0)) }
	quoted := func(key string) string { s, _ := strconv.Unquote(values[key]); return strings.ToValidUTF8(s, "\uFFFD") }
	return Status{
		ID: quoted("id"), Application: quoted("application"), User: quoted("user"), Job: quoted("job"),
		Mode:    quoted("mode"),
		Started: time.UnixMilli(number("started_ms")).UTC(), Updated: time.UnixMilli(number("updated_ms")).UTC(),
		LimitBytes: amount("limit_bytes"), HeldBytes: amount("held_bytes"), HeapBytes: amount("heap_bytes"),
		CacheBytes: amount("cache_bytes"), RSSBytes: amount("rss_bytes"),
		CPU:                  time.Duration(number("cpu_ms")) * time.Millisecond,
		CPUPercent:           amount("cpu_percent"),
		GrowthBytesPerSecond: number("growth_bytes_per_second"),
		BorrowedBytes:        amount("borrowed_bytes"),
		MaxHeapBytes:         amount("max_heap_bytes"), Gang: values["gang"] == "true",
	}, nil
}
