package archive

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"time"

	"yarnshim/internal/record"
)

// Application visits the whole records of one application. It reads the summaries of the days that have
// its marker, and then the records of only the nodes that ran it. Of q it uses Flaw and Progress.
func (a *Archive) Application(id string, q Query, visit func(*record.Record)) error {
	days, err := a.markedDays(id)
	if err != nil {
		return err
	}
	ran, err := a.nodeDaysOf(id, days, q)
	if err != nil {
		return err
	}
	files, err := a.filesOn(recordsTable, days)
	if err != nil {
		return err
	}
	return a.readRecords(files, ran, q, func(s *record.Start) bool { return s.Application == id }, visit)
}

func (a *Archive) markedDays(application string) (marked []time.Time, err error) {
	days, err := a.days(recordsTable)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.fullName(recordsTable), err)
	}
	for _, day := range days {
		name := path.Join(partition(recordsTable, day), markerName(application))
		if there, err := a.store.exists(name); err != nil {
			return nil, fmt.Errorf("%s: %w", a.fullName(name), err)
		} else if there {
			marked = append(marked, day)
		}
	}
	return marked, nil
}

// nodeDaysOf returns the nodes and days that may hold the application: all but those whose summaries rule it out.
func (a *Archive) nodeDaysOf(application string, days []time.Time, q Query) (map[string]bool, error) {
	files, err := a.filesOn(summariesTable, days)
	if err != nil {
		return nil, err
	}
	quoted, err := json.Marshal(application)
	if err != nil {
		return nil, err
	}
	absent := map[string]bool{}
	err = a.readParts(files, Query{Progress: q.Progress}, func(name string, p part) error {
		named := false
		err := p.lines(func(line []byte) error {
			named = named || bytes.Contains(line, quoted)
			return nil
		})
		absent[name] = err == nil && !named
		return nil
	})
	ran := map[string]bool{}
	for _, name := range files {
		ran[nodeDayOf(name)] = ran[nodeDayOf(name)] || !absent[name]
	}
	return ran, err
}
