package archive

import (
	"maps"
	"path"
	"slices"
	"strings"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
)

// Summary is a line of the table of containers.
type Summary struct {
	diagnose.Diagnosis
	Profile *record.Profile `json:"profile,omitempty"` // the first release wrote none
}

// ByNode is Summaries with each container's profile. It reads one node's days after another's, and calls nodeDone after
// each node. For a summary with no profile it reads the whole record, and if that is lost the profile stays nil.
func (a *Archive) ByNode(q Query, visit func(*Summary), nodeDone func()) error {
	summaries, err := a.files(summariesTable, q)
	if err != nil {
		return err
	}
	records, err := a.files(recordsTable, q)
	if err != nil {
		return err
	}
	summariesOf, recordsOf, done := groupByStem(summaries), groupByStem(records), 0
	for _, stem := range slices.Sorted(maps.Keys(summariesOf)) {
		if err := a.readNode(summariesOf[stem], recordsOf[stem], q, visit); err != nil {
			return err
		}
		nodeDone()
		if done += len(summariesOf[stem]); q.Progress != nil {
			q.Progress(done, len(summaries))
		}
	}
	return nil
}

func groupByStem(files []string) map[string][]string {
	groups := map[string][]string{}
	for _, name := range files {
		stem, _, _ := strings.Cut(path.Base(name), "_")
		groups[stem] = append(groups[stem], name)
	}
	return groups
}

func (a *Archive) readNode(summaries, records []string, q Query, visit func(*Summary)) error {
	q.Progress = nil
	var lacking []*Summary
	byKey, nodeDays := map[key]*Summary{}, map[string]bool{}
	err := a.decodeAhead(summaries, q, func(file string, s *Summary) {
		switch {
		case !q.covers(s.Ended, s.Ended):
		case s.Profile != nil:
			visit(s)
		default:
			lacking, byKey[keyOf(s.ID, s.Started)], nodeDays[nodeDayOf(file)] = append(lacking, s), s, true
		}
	})
	if err == nil {
		summaryOf := func(s *record.Start) *Summary { return byKey[keyOf(s.ID, s.Time)] }
		err = a.readRecords(records, nodeDays, q, func(s *record.Start) bool { return summaryOf(s) != nil },
			func(r *record.Record) { summaryOf(&r.Start).Profile = r.Profile() })
	}
	for _, s := range lacking {
		visit(s)
	}
	return err
}
