// Package spool reads and empties the folder in which finished records wait for the archive, one file each.
package spool

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"yarnshim/internal/archive/compressed"
	"yarnshim/internal/executor/spoolwriter"
	"yarnshim/internal/record"
)

// Files returns the paths of the waiting records: every *.jsonl that is not hidden, compressed or not.
// Those from Put come oldest first.
func Files(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, e := range entries {
		if isRecordName(e.Name()) {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths, err
}

func isRecordName(name string) bool {
	return strings.HasSuffix(compressed.TrimSuffix(name), spoolwriter.Suffix) && !strings.HasPrefix(name, ".")
}

// supervisorsFile matches the names that Put gives. Root writes only the first line of such a file, and a recorder
// the rest, so only that line says whose record it is.
var supervisorsFile = regexp.MustCompile(`^\d{8}T\d{6}Z-[0-9a-f]{16}\.jsonl$`)

// Read visits each finished, undamaged record in a file. An error, which does not name the file, says that it
// holds something else too. It is fs.ErrNotExist if an archiver has taken the file meanwhile.
func Read(path string, visit func(*record.Record)) error {
	f, err := spoolwriter.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer f.Close()
	text, err := compressed.OpenText(f)
	if err != nil {
		return err
	}
	var first error
	visited, single := false, supervisorsFile.MatchString(compressed.TrimSuffix(filepath.Base(path)))
	err = record.Read(text, func(r *record.Record, flaw error) {
		if visited && single {
			flaw = errors.New("a supervisor wrote it, and it has a second record, which may be forged")
		}
		first, visited = cmp.Or(first, flaw), true
		if flaw == nil {
			visit(r)
		}
	})
	return cmp.Or(err, first)
}

// Drop is how many records a spool turned away on one day.
type Drop struct {
	Day     string // in UTC, such as 2026-01-31
	Records int64
}

// Drops are in order of day.
type Drops []Drop

// Total is a lower bound.
func (drops Drops) Total() (records int64) {
	for _, d := range drops {
		records += d.Records
	}
	return records
}

// IsDropCount reports whether a file of this name tells of records that a spool turned away.
func IsDropCount(name string) bool {
	return name == spoolwriter.LostName || strings.HasPrefix(name, spoolwriter.DroppedPrefix)
}

// Dropped returns what the spool has turned away. A day on which no count could be written has one record.
func Dropped(dir string) (Drops, error) {
	entries, err := os.ReadDir(dir)
	counts := map[string]int64{}
	for _, e := range entries {
		if !IsDropCount(e.Name()) {
			continue
		}
		info, err := e.Info()
		if err != nil {
			return nil, err
		}
		if day, ok := strings.CutPrefix(e.Name(), spoolwriter.DroppedPrefix); ok {
			counts[day] = max(info.Size(), 1) // the file is made for a record that is dropped
		} else if info.Size() > 0 {
			day := info.ModTime().UTC().Format(time.DateOnly)
			counts[day] = max(counts[day], 1)
		}
	}
	var drops Drops
	for _, day := range slices.Sorted(maps.Keys(counts)) {
		drops = append(drops, Drop{day, counts[day]})
	}
	return drops, err
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
