package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yarnshim/internal/record"
	"yarnshim/internal/text/printable"
)

// scope says what the report covers.
func (r *Report) scope() string {
	if r.Containers == 0 {
		return strings.TrimSpace("No containers were found. " + printable.Line(r.whyEmpty))
	}
	const layout = "2006-01-02 15:04"
	return fmt.Sprintf("%s of %s on %s, from %s to %s UTC.",
		countOf(r.Containers, "container"), countOf(len(r.Users), "user"), countOf(len(r.Nodes), "node"),
		r.From.Format(layout), r.To.Format(layout))
}

// whyPartial says why the totals are partial, if they are.
func (r *Report) whyPartial() string {
	var why []string
	if r.Skipped > 0 {
		why = append(why, countOf(r.Skipped, "input")+" could not be read in full")
	}
	if r.RecordsDropped > 0 {
		why = append(why, "at least "+countOf(int(r.RecordsDropped), "record")+" never reached a spool")
	}
	if why == nil {
		return ""
	}
	return "These totals are partial: " + strings.Join(why, ", and ") + "."
}

// skipped names the first inputs that were left out.
func (r *Report) skipped() (lines []string) {
	const most = 20
	for _, p := range r.Problems[:min(most, len(r.Problems))] {
		lines = append(lines, p.String())
	}
	if r.Skipped > most {
		lines = append(lines, "and "+withCommas(r.Skipped-most)+" more")
	}
	return lines
}

// headline is what right-sizing would free.
func (r *Report) headline() string {
	if r.FreeableByteSeconds == 0 {
		return "No job could be given less memory."
	}
	text := fmt.Sprintf("Right-sizing would free %s GB-hours, %s of what was granted", gbHours(r.FreeableByteSeconds),
		percent(r.FreeableByteSeconds, r.GrantedByteSeconds))
	if seconds := r.To.Sub(*r.From).Seconds(); seconds > 0 {
		text += ": " + formatAverage(r.FreeableByteSeconds/seconds) + " on average over that time"
	}
	return text + "."
}

// findings follow the headline.
func (r *Report) findings() []string {
	lines := []string{fmt.Sprintf("Containers were granted %s GB-hours and held %s (%s).",
		gbHours(r.GrantedByteSeconds), gbHours(r.HeldByteSeconds), percent(r.HeldByteSeconds, r.GrantedByteSeconds))}
	say := func(holds bool, format string, args ...any) {
		if holds {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	observed, unfinished := countOf(r.Observed, "observed container"), r.Outcomes[record.Unfinished]
	say(r.OnceEnforcingByteSeconds > 0,
		"Of the saving, %s GB-hours must wait until yarnshim enforces: "+
			"YARN's RSS rule would kill those jobs at the smaller size.",
		gbHours(r.OnceEnforcingByteSeconds))
	say(r.LackingByteSeconds > 0, "Jobs that need more would take %s GB-hours.", gbHours(r.LackingByteSeconds))
	say(r.SparedByObserving > 0, "Enforcing would have killed %s of %s.", withCommas(r.SparedByObserving), observed)
	say(r.SparedByObserving == 0 && r.Observed > 0, "Enforcing would have killed none of %s.", observed)
	say(r.MemoryKills > 0, "yarnshim killed %s for memory.", countOf(r.MemoryKills, "container"))
	say(r.BorrowersKilled > 0, "Of those, %s had borrowed first.", withCommas(r.BorrowersKilled))
	say(r.Borrowed > 0, "%s borrowed memory, and would have been killed on a busy node.",
		countOf(r.Borrowed, "container"))
	say(r.Evicted > 0, "Nodes that ran short evicted %s, through no fault of the jobs.",
		countOf(r.Evicted, "container"))
	say(r.FailedAfterEviction > 0, "%s failed because a peer was evicted.", countOf(r.FailedAfterEviction, "container"))
	say(r.NodeRanShort > 0, "The kernel killed in %s because the node ran short. No larger size would have helped.",
		countOf(r.NodeRanShort, "container"))
	say(r.MemoryFailures > 0, "%s ran out of memory in other ways.", countOf(r.MemoryFailures, "container"))
	say(r.SparedFromRSS > 0, "YARN's RSS rule would kill %s that yarnshim's lets live.",
		countOf(r.SparedFromRSS, "container"))
	say(r.Unsized > 0, "The size of %s is unknown: held memory counts, but no grant.", countOf(r.Unsized, "container"))
	say(unfinished > 0, "The end of %s is unknown: the time up to the last sample counts.",
		countOf(unfinished, "container"))
	say(r.Damaged > 0, "Some lines of %s could not be read, so advice rests on the others. The first is %s.",
		countOf(r.Damaged, "record"), r.DamagedExample)
	return lines
}

func (j *Job) title() string { return cmp.Or(j.Name, j.Application) }

func (j *Job) role() string { return cmp.Or(strings.TrimSpace(j.Framework+" "+j.Role), "-") }

func (j *Job) size() string {
	return strings.Join(slices.Compact([]string{sizeOrDash(j.MinLimitBytes), sizeOrDash(j.MaxLimitBytes)}), " to ")
}
