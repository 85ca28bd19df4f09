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
	"yarnshim/internal/record"
)

// Query chooses what to read, and is told of problems and progress. Any field may be left out.
type Query struct {
	From, To time.Time                    // containers that ended at or after From, and before To
	Flaw     func(file string, err error) // all or part of this file was left out; its name is untrusted text
	Progress func(done, total int)        // in files
}

func (q Query) covers(start, last time.Time) bool {
	return (q.From.IsZero() || !last.Before(q.From)) && (q.To.IsZero() || start.Before(q.To))
}

// Summaries visits every container in the range, in order of day. It holds one compressed file at a time.
// An error means that the archive itself failed, and that the visits so far are not all.
func (a *Archive) Summaries(q Query, visit func(*diagnose.Diagnosis)) error {
	files, err := a.files(summariesTable, q)
	if err != nil {
		return err
	}
	return a.readSummaries(files, q, func(_ string, d *diagnose.Diagnosis) { visit(d) })
}

func (a *Archive) readSummaries(files []string, q Query, visit func(file string, d *diagnose.Diagnosis)) error {
	return a.readParts(files, q, func(file string, p part) error {
		return p.lines(func(line []byte) error {
			d, err := parseSummary(line)
			if err == nil && q.covers(d.Ended, d.Ended) {
				visit(file, d)
			}
			return err
		})
	})
}

var errNoSummary = errors.New("it is not a container's summary")

func parseSummary(line []byte) (*diagnose.Diagnosis, error) {
	var d diagnose.Diagnosis
	if err := json.Unmarshal(line, &d); err != nil {
		return nil, err
	}
	if d.Outcome == "" {
		return nil, errNoSummary
	}
	return &d, nil
}

// files names a table's files on the days that the range touches.
func (a *Archive) files(table string, q Query) ([]string, error) {
	days, err := a.days(table)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.fullName(table), err)
	}
	return a.filesOn(table, slices.DeleteFunc(days, func(day time.Time) bool {
		return !q.covers(day, day.Add(24*time.Hour-1))
	}))
}

func (a *Archive) filesOn(table string, days []time.Time) (files []string, err error) {
	for _, day := range days {
		dir := partition(table, day)
		names, err := a.list(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.fullName(dir), err)
		}
		for _, name := range slices.DeleteFunc(names, isHidden) {
			files = append(files, path.Join(dir, name))
		}
	}
	return files, nil
}

// readRecords visits the wanted records in those of the files that are of some nodes and days.
func (a *Archive) readRecords(
	files []string, nodeDays map[string]bool, q Query, wanted func(*record.Start) bool, visit func(*record.Record),
) error {
	files = slices.DeleteFunc(files, func(name string) bool { return !nodeDays[nodeDayOf(name)] })
	return a.readParts(files, q, func(_ string, p part) error { return p.records(wanted, visit) })
}

// readParts goes on past a bad file, but not past a store that has stopped answering.
func (a *Archive) readParts(files []string, q Query, visit func(name string, p part) error) error {
	for i, name := range files {
		p, _, err := a.loadPart(name)
		if err == nil {
			err = visit(name, p)
		}
		switch {
		case hdfsDown(err):
			return fmt.Errorf("%s: %w", a.fullName(name), err)
		case errors.Is(err, fs.ErrNotExist): // it has just expired
		case err != nil && q.Flaw != nil:
			q.Flaw(a.fullName(name), err)
		}
		if q.Progress != nil {
			q.Progress(i+1, len(files))
		}
	}
	return nil
}
