package archive

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"yarnshim/internal/diagnose"
)

// Scan chooses what to read, and hears how the reading goes. Any field may be left out.
type Scan struct {
	From, To time.Time                    // containers that ended at or after From, and before To
	Flaw     func(file string, err error) // all or part of this file was left out; its name is untrusted text
	Progress func(done, total int)        // in files
}

func (s Scan) covers(start, last time.Time) bool {
	return (s.From.IsZero() || !last.Before(s.From)) && (s.To.IsZero() || start.Before(s.To))
}

// Summaries visits every container in the range, in order of day. It holds one compressed file at a time.
// An error means that the archive itself failed, and that the visits so far are not all.
func (a *Archive) Summaries(s Scan, visit func(*diagnose.Diagnosis)) error {
	files, err := a.files(summariesTable, s)
	if err != nil {
		return err
	}
	return a.scan(files, s, func(_ string, p part) error {
		return p.lines(func(line []byte) error {
			d, err := parseSummary(line)
			if err == nil && s.covers(d.Ended, d.Ended) {
				visit(d)
			}
			return err
		})
	})
}

func parseSummary(line []byte) (*diagnose.Diagnosis, error) {
	var d diagnose.Diagnosis
	if err := json.Unmarshal(line, &d); err != nil {
		return nil, err
	}
	if d.Outcome == "" {
		return nil, errors.New("it is not a container's summary")
	}
	return &d, nil
}

// files names a table's files on the days that the range touches.
func (a *Archive) files(table string, s Scan) ([]string, error) {
	days, err := a.days(table)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.url(table), err)
	}
	return a.filesOn(table, slices.DeleteFunc(days, func(day time.Time) bool {
		return !s.covers(day, day.Add(24*time.Hour-1))
	}))
}

func (a *Archive) filesOn(table string, days []time.Time) (files []string, err error) {
	for _, day := range days {
		dir := partition(table, day)
		names, err := a.list(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.url(dir), err)
		}
		for _, name := range slices.DeleteFunc(names, hidden) {
			files = append(files, path.Join(dir, name))
		}
	}
	return files, nil
}

// scan goes on past a bad file, but not past a store that has stopped answering.
func (a *Archive) scan(files []string, s Scan, visit func(name string, p part) error) error {
	for i, name := range files {
		p, _, err := a.load(name)
		if err == nil {
			err = visit(name, p)
		}
		switch {
		case silent(err):
			return fmt.Errorf("%s: %w", a.url(name), err)
		case errors.Is(err, fs.ErrNotExist): // it has just expired
		case err != nil && s.Flaw != nil:
			s.Flaw(a.url(name), err)
		}
		if s.Progress != nil {
			s.Progress(i+1, len(files))
		}
	}
	return nil
}
