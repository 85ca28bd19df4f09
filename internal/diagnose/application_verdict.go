package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yarnshim/internal/record"
	"yarnshim/internal/text/printable"
)

func (a *Application) verdict(members []*Diagnosis, first *Diagnosis) string {
	var unseen string
	if a.DriverUnseen && (first == nil || !first.Cause.Memory()) {
		unseen = "The driver ran in client mode, outside YARN, and was not seen: " +
			"if the job failed, look in its output for an OutOfMemoryError."
	}
	troubled := slices.DeleteFunc(slices.Clone(members), func(d *Diagnosis) bool {
		return d == first || !d.Cause.Memory()
	})
	failedFirst, none := " failed first.", "No container failed, but "
	if a.Partial != nil {
		failedFirst, none = " failed first, of those that were read.", "Of the containers that were read, "
	}
	evictions := a.describeEvictions()
	if first != nil && first.Outcome == record.Evicted {
		failedFirst = " was evicted, and the failures came from that."
		if first.Gang {
			failedFirst += " XGBoost and LightGBM lose the whole training with one worker."
		}
		if len(a.Evicted) == 1 {
			evictions = ""
		}
	}
	warned := slices.IndexFunc(members, func(d *Diagnosis) bool { return d.Warning != "" || d.Cause.Memory() })
	switch {
	case first != nil && first.Cause == None && first.Outcome != record.Evicted && warned >= 0:
		// A master can fail for a worker that is only slow.
		d := members[warned]
		return sentences("Trouble with memory cannot be ruled out.", first.title()+failedFirst,
			strings.TrimPrefix(first.Verdict, notMemory+". "), d.title()+":", cmp.Or(d.Warning, d.Verdict), unseen)
	case first != nil:
		return sentences(a.Skew.describe(), first.Verdict, first.title()+failedFirst,
			countPhrase(len(troubled), "other container had a memory problem too.",
				"other containers had memory problems too."),
			countPhrase(len(a.Followers), "other container only followed, with no memory problem of its own.",
				"other containers only followed, with no memory problem of their own."),
			countPhrase(len(a.Waiting), "worker sat idle afterwards, probably waiting for it.",
				"workers sat idle afterwards, probably waiting for it."), evictions, unseen)
	case len(troubled) > 0:
		passed := countPhrase(len(troubled), "passed its limit.", "passed their limits.")
		if !slices.ContainsFunc(troubled, func(d *Diagnosis) bool { return !d.OnlyBorrowed() }) {
			passed = countPhrase(len(troubled), "borrowed memory.", "borrowed memory.")
		}
		return sentences(a.Skew.describe(), troubled[0].Verdict, none+passed,
			troubled[0].title()+" was the first.", evictions, unseen)
	}
	return sentences(evictions, a.withoutFailure(members), unseen)
}

// withoutFailure gives the all-clear only if no container has a sign of trouble.
func (a *Application) withoutFailure(members []*Diagnosis) string {
	warned := slices.IndexFunc(members, func(d *Diagnosis) bool { return d.Warning != "" })
	unfinished := func(d *Diagnosis) bool { return d.Outcome == record.Unfinished }
	const unread = "Some containers may be missing, so a failure cannot be ruled out."
	switch {
	case a.Partial != nil && warned >= 0:
		return sentences(unread, members[warned].title()+":", members[warned].Warning)
	case a.Partial != nil:
		return unread
	case warned >= 0:
		d := members[warned]
		return sentences("No container is known to have failed, but trouble with memory cannot be ruled out.",
			d.title()+":", d.Warning)
	case slices.ContainsFunc(members, func(d *Diagnosis) bool { return d.Cause == Unknown && !unfinished(d) }):
		return "No container is known to have failed, but not every record says how its container ended, or why."
	case slices.ContainsFunc(members, unfinished):
		return "No container is known to have failed so far. Not all have ended, according to their records."
	case a.Evicted != nil:
		return "No container failed by itself."
	case slices.ContainsFunc(members, (*Diagnosis).WorkFailed):
		return "Some tasks failed, but none of these containers ran short of memory: look in their logs."
	case a.DriverUnseen && len(a.Advice) > 0:
		return "No container failed. If the job succeeded, they could be smaller."
	case a.DriverUnseen:
		return "No container failed."
	case len(a.Advice) > 0:
		return "No container failed, and they could be smaller."
	}
	return "No container failed or ran short of memory."
}

func (d *Diagnosis) shortID() string { return printable.Line(d.ID[:min(len(d.ID), 80)]) }

func (d *Diagnosis) title() string {
	id := d.shortID()
	if title := d.role().Title; title != "" {
		return "The " + title + " in " + id
	}
	return id
}

func countPhrase(n int, one, many string) string {
	switch n {
	case 0:
		return ""
	case 1:
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
