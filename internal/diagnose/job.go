package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
)

// MinRuns is how many runs must have finished before a job is sized by its peaks.
const MinRuns = 3

// Job gathers the runs of one recurring job, to size the next. Its zero value is empty. docs/sizing.md has the rules.
type Job struct{ runs map[string]*jobRun }

type jobRun struct {
	id        string
	started   time.Time
	framework string
	named     bool // by any of its containers
	cutShort  bool // it failed, was cancelled or still runs, so its peaks are only lower bounds
	roles     map[string]*roleRun
}

// roleRun is one role's part in one run.
type roleRun struct {
	usage
	container sizing // of the container with a name that started last, for its settings
	started   time.Time
	index     int  // of the run, among the recent ones
	finished  bool // it was measured, and the run was not cut short
}

// RoleAdvice is every memory setting of one role, whether or not it changes.
type RoleAdvice struct {
	Title  string // such as "the executor"; no text of a record
	Advice []Advice
	// Capped says that the role needs more than YARN grants. It gets the most that fits, or else no advice.
	Capped bool
}

// Add takes one container into account. One with no name, whose settings its recorder could not read, counts only if
// another of its application is added with a name.
func (j *Job) Add(r *record.Record) {
	f := readFacts(r)
	found := f.find()
	run, s := j.runOf(r), f.chooseSize(found)
	d := Diagnosis{Outcome: f.end.Outcome, Cause: found.cause, Detail: found.detail, Errors: f.knownErrors()}
	stopped := d.Outcome == record.KilledByYARN || d.Outcome == record.Evicted
	cancelled := stopped && (f.role.RunsUserMain || f.Job.Framework == "")
	run.cutShort = run.cutShort || d.WorkFailed() || cancelled || d.Outcome == record.Unfinished
	run.named = run.named || r.Job.Name != ""
	if s.current == 0 || !f.isSizedBySettings() {
		return
	}
	run.framework = max(run.framework, f.Job.Framework)
	key := f.Job.Framework + " " + f.role.Title
	if run.roles[key] == nil {
		run.roles[key] = &roleRun{}
	}
	role := run.roles[key]
	role.merge(f.usage(found, s))
	if role.container.job.Name == "" || r.Job.Name != "" && r.Start.Time.After(role.started) {
		role.container, role.started = s, r.Start.Time
	}
}

// isSizedBySettings rules out a role that this release does not know, a container that ended before its JVM was seen,
// and a Spark resource profile, whose size is in the job's code.
func (f *facts) isSizedBySettings() bool {
	if f.Job.Framework == "" {
		return f.Job.Role == ""
	}
	known := slices.ContainsFunc(f.framework.Roles, func(r framework.Role) bool { return r.Name == f.Job.Role })
	return known && f.Job.Settings[framework.ResourceProfile] == "" &&
		f.framework.Settings(f.Job, framework.Size{HeapBytes: f.Job.MaxHeapBytes, Complete: true}) != nil
}

func (j *Job) runOf(r *record.Record) *jobRun {
	if j.runs == nil {
		j.runs = map[string]*jobRun{}
	}
	id := cmp.Or(r.Start.Application, r.Start.ID+" "+r.Start.Time.UTC().String())
	if j.runs[id] == nil {
		j.runs[id] = &jobRun{id: id, started: r.Start.Time, roles: map[string]*roleRun{}}
	}
	run := j.runs[id]
	if r.Start.Time.Before(run.started) {
		run.started = r.Start.Time
	}
	return run
}

// Next sizes each role for the next run, from the latest runs. An error says that there is too little history.
func (j *Job) Next(runs int) ([]RoleAdvice, error) {
	roles := j.recentRoles(runs)
	var list []RoleAdvice
	finished, ranShort := 0, false
	for _, key := range slices.Sorted(maps.Keys(roles)) {
		role := roles[key]
		s := role.next()
		title := "the " + cmp.Or(s.framework().Role(s.job.Role).Title, "job")
		capped := s.fitMaximum(role)
		if capped && s.heap+s.nonHeap > s.allocation.MaximumBytes {
			list = append(list, RoleAdvice{Title: title, Capped: true})
		} else if advice := s.advice(); s.job.Framework == "" || !advice[0].IsPlain() { // as after impossible figures
			list = append(list, RoleAdvice{title, advice, capped})
		}
		finished = max(finished, len(role.finishedRuns()))
		ranShort = ranShort || slices.ContainsFunc(role.runs, func(r *roleRun) bool {
			return len(r.failures) > 0 || r.hasBorrowed()
		})
	}
	if finished < MinRuns && !ranShort {
		return nil, fmt.Errorf("too little history: it takes %d recent runs that finished and could be measured, "+
			"and this job has %d", MinRuns, finished)
	}
	return list, nil
}

// recentRoles leaves out the runs from before a job moved to another framework.
func (j *Job) recentRoles(count int) map[string]roleHistory {
	runs := slices.SortedFunc(maps.Values(j.runs), func(a, b *jobRun) int {
		return cmp.Or(a.started.Compare(b.started), cmp.Compare(a.id, b.id))
	})
	runs = slices.DeleteFunc(runs, func(r *jobRun) bool { return !r.named || len(r.roles) == 0 })
	runs = runs[max(len(runs)-count, 0):]
	roles := map[string]roleHistory{}
	for i, run := range runs {
		for key, role := range run.roles {
			if role.container.job.Framework == runs[len(runs)-1].framework {
				role.index, role.finished = i, role.measured && !run.cutShort
				roles[key] = roleHistory{append(roles[key].runs, role), len(runs)}
			}
		}
	}
	return roles
}
