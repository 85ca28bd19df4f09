package archive

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
)

// foundRun is the containers of one application.
type foundRun struct {
	started time.Time
	named   bool // by any of them
	alike   map[containerKind][]foundContainer
}

// containerKind is shared by containers that differ only in how much memory they took.
type containerKind struct {
	role, errors string
	limitBytes   uint64
	outcome      record.Outcome
	cause        diagnose.Cause
	advised      bool
}

type foundContainer struct {
	key     key
	day     time.Time
	nodeDay string
	bytes   [4]uint64 // its peak, the heap in that, the rest, and its advice
}

// LatestRuns visits the whole records of the heaviest containers that match, in the last so many applications that
// have such a container with a name. It reads summaries from the newest day back, and then the records of only the
// nodes that it needs.
func (a *Archive) LatestRuns(count int, match func(user, job string) bool, q Query, visit func(*record.Record)) error {
	runs, err := a.findRuns(count, match, q)
	if err != nil {
		return err
	}
	wanted, ran, days := map[key]bool{}, map[string]bool{}, map[time.Time]bool{}
	for _, run := range runs[:min(count, len(runs))] {
		for _, c := range run.heaviest() {
			wanted[c.key], ran[c.nodeDay], days[c.day] = true, true, true
		}
	}
	files, err := a.filesOn(recordsTable, slices.SortedFunc(maps.Keys(days), time.Time.Compare))
	if err != nil {
		return err
	}
	return a.readRecords(files, ran, q, func(s *record.Start) bool { return wanted[keyOf(s.ID, s.Time)] }, visit)
}

// findRuns returns them newest first. It reads one day more than it takes to find enough, since a run can pass
// midnight.
func (a *Archive) findRuns(count int, match func(user, job string) bool, q Query) ([]*foundRun, error) {
	days, err := a.days(summariesTable)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.fullName(summariesTable), err)
	}
	runs := map[string]*foundRun{}
	named := func() []*foundRun {
		return slices.DeleteFunc(slices.Collect(maps.Values(runs)), func(r *foundRun) bool { return !r.named })
	}
	note := func(file string, d *diagnose.Diagnosis) {
		if !match(d.User, d.Job) {
			return
		}
		id := cmp.Or(d.Application, d.ID+" "+d.Started.UTC().String())
		if runs[id] == nil {
			runs[id] = &foundRun{started: d.Started, alike: map[containerKind][]foundContainer{}}
		}
		runs[id].add(file, d)
	}
	for i, enough := len(days)-1, false; i >= 0 && !enough && q.covers(days[i], days[i].Add(24*time.Hour-1)); i-- {
		enough = len(named()) >= count
		files, err := a.filesOn(summariesTable, days[i:i+1])
		if err == nil {
			err = a.readSummaries(files, q, note)
		}
		if err != nil {
			return nil, err
		}
	}
	newestFirst := func(a, b *foundRun) int { return b.started.Compare(a.started) }
	return slices.SortedFunc(slices.Values(named()), newestFirst), nil
}

func (r *foundRun) add(file string, d *diagnose.Diagnosis) {
	if d.Started.Before(r.started) {
		r.started = d.Started
	}
	r.named = r.named || d.Job != ""
	var heap uint64
	if d.PeakParts != nil {
		heap = min(d.PeakParts.Heap, d.PeakHeldBytes)
	}
	kind := containerKind{d.Role, fmt.Sprint(d.Errors, d.Gap), d.LimitBytes, d.Outcome, d.Cause, d.AdvisedBytes > 0}
	r.alike[kind] = append(r.alike[kind], foundContainer{
		keyOf(d.ID, d.Started), dayOf(d.Ended), nodeDayOf(file),
		[...]uint64{d.PeakHeldBytes, heap, d.PeakHeldBytes - heap, d.AdvisedBytes},
	})
}

// heaviest takes the first few of each kind by each figure, so that a run of thousands is as quick as one of dozens.
func (r *foundRun) heaviest() (list []foundContainer) {
	const few = 8
	for _, alike := range r.alike {
		for figure := range alike[0].bytes {
			slices.SortStableFunc(alike, func(a, b foundContainer) int {
				return cmp.Compare(b.bytes[figure], a.bytes[figure])
			})
			list = append(list, alike[:min(few, len(alike))]...)
		}
	}
	return list
}
