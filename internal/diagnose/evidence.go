package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

func (f *facts) evidence(found finding) []string {
	all := []string{
		f.requestEvidence(), f.partsEvidence(), f.nativeEvidence(found.cause), f.heapEvidence(),
		f.exhaustionEvidence(found.cause), f.taskEvidence(found.cause),
		listProcesses("Largest processes", f.end.Processes), f.mappingsEvidence(), f.rssEvidence(),
		listProcesses("Still running after its leader had exited, and so killed", f.end.Leftovers),
		f.sharedLeftEvidence(), f.logEvidence(found), f.libraryEvidence(found.cause), f.collectEvidence(found),
	}
	return slices.Clone(withoutEmpty(all)) // most are empty, and the list is kept for long
}

func (f *facts) requestEvidence() string {
	shares, bytes := f.request()
	if bytes == 0 {
		return ""
	}
	var terms []string
	for _, share := range shares {
		terms = append(terms, size.Format(share.Bytes)+" "+share.Name)
	}
	text := "It asked for " + size.Format(bytes)
	if len(terms) > 1 {
		text += " (" + strings.Join(terms, " + ") + ")"
	}
	if f.Start.Application == "" {
		return text + ", and was given " + size.Format(f.end.SizeBytes) + "."
	}
	return text + ", and YARN granted " + size.Format(f.end.SizeBytes) + "."
}

func (f *facts) taskEvidence(cause Cause) string {
	if !cause.Memory() || len(f.log.Unfinished) == 0 {
		return ""
	}
	var tasks []string
	for _, t := range f.log.Unfinished[:min(len(f.log.Unfinished), 4)] {
		tasks = append(tasks, fmt.Sprintf("task %d of stage %d", t.Index, t.Stage))
	}
	return "It did not finish " + strings.Join(tasks, ", ") + "."
}

func (f *facts) partsEvidence() string {
	if !f.hasParts {
		return ""
	}
	p := f.parts
	names := []string{"Java heap", "native", "Python", "other processes", "shared", "locked files", "kernel"}
	parts := listSizes(names, p.Heap, p.Native, p.Python, p.Other, p.Shared, p.Locked, p.Kernel)
	if parts == "" {
		return ""
	}
	return "At " + size.Format(p.Total()) + " it held: " + parts + "."
}

// listSizes gives each size after its name, and leaves out those under a MiB.
func listSizes(names []string, sizes ...uint64) string {
	var parts []string
	for i, bytes := range sizes {
		if bytes >= size.MiB {
			parts = append(parts, names[i]+" "+size.Format(bytes))
		}
	}
	return strings.Join(parts, ", ")
}

func (f *facts) heapEvidence() string {
	heap := size.Format(f.Job.MaxHeapBytes)
	switch {
	case f.Job.MaxHeapBytes == 0:
		return ""
	case f.lastJVM.Max == 0:
		return "The heap may grow to " + heap + ". The JVM gave no counters, as with -XX:-UsePerfData."
	case f.usedPeak == 0:
		return "The heap may grow to " + heap + ". The JVM had not yet reported how much of it was in use."
	}
	return fmt.Sprintf("The heap may grow to %s. Up to %s was in use, and at most %s was live after GC. "+
		"GC paused it for %s in all.",
		heap, size.Format(f.usedPeak), size.Format(f.livePeak), formatDuration(f.lastJVM.GC))
}

func (f *facts) exhaustionEvidence(cause Cause) string {
	if cause != HeapExhausted || f.lastFullGC.Starved == 0 {
		return ""
	}
	before := formatDuration(max(0, f.end.T-f.lastFullGC.Starved))
	return "The JVM ran a full GC for lack of heap " + before + " before the end."
}

func listProcesses(title string, list []record.Process) string {
	var parts []string
	for _, p := range list[:min(len(list), 3)] {
		parts = append(parts, fmt.Sprintf("%.15q (pid %d) %s", p.Name, p.PID, size.Format(p.HeldBytes)))
	}
	if parts == nil {
		return ""
	}
	return title + ": " + strings.Join(parts, ", ") + "."
}

func (f *facts) mappingsEvidence() string {
	var parts []string
	for _, m := range f.end.Mappings[:min(len(f.end.Mappings), 3)] {
		if m.HeldBytes >= size.MiB {
			parts = append(parts, fmt.Sprintf("%.30q (pid %d) %s", m.Name, m.PID, size.Format(m.HeldBytes)))
		}
	}
	if parts == nil {
		return ""
	}
	return "Largest mappings: " + strings.Join(parts, ", ") + "."
}

func (f *facts) rssEvidence() string {
	if !f.overLimitBy(rss) || f.overLimitBy(smaps) || f.Start.Accounting == rss {
		return ""
	}
	return "YARN's RSS rule would have killed it, at " + size.Format(f.end.PeakRSSBytes) +
		", by counting file cache and counting shared pages again."
}

func (f *facts) sharedLeftEvidence() string {
	if f.end.SharedLeftBytes < size.MiB {
		return ""
	}
	return "It left " + size.Format(f.end.SharedLeftBytes) +
		" of shared memory in RAM, such as files in /dev/shm. The job should remove them."
}

func (f *facts) logEvidence(found finding) string {
	switch logged := f.loggedFailures(); {
	case logged != "" && found.cause.Memory() && found.failure == nil:
		return "Its log has " + logged + "."
	case f.log.Partial && !found.cause.Memory():
		return "Its log is long, and only the end was read for errors."
	case f.logged(record.PeerError) && f.end.Outcome == record.Failed:
		return "Its log has a refused or lost connection, so another container may have died first."
	}
	return ""
}

// collectEvidence is for a driver's Python, which gets the rows only after the job has finished. The log does not say
// how large they are.
func (f *facts) collectEvidence(found finding) string {
	if found.cause != Python || found.detail == Collect || f.log.Collect == nil {
		return ""
	}
	return "Its last Spark job collected a result. If that is large, " + avoidCollect + "."
}

func (f *facts) libraryEvidence(cause Cause) string {
	if cause != Native || f.libraryNote() == "" {
		return ""
	}
	return "Each worker keeps its share of the training data in native memory, " +
		"so more workers also lower the need of each."
}
