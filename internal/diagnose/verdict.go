package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

func sentences(parts ...string) string {
	return strings.Join(withoutEmpty(parts), " ")
}

func withoutEmpty(list []string) []string {
	return slices.DeleteFunc(list, func(s string) bool { return s == "" })
}

func formatDuration(t record.Millis) string {
	switch d := t.Duration(); {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	default:
		return fmt.Sprintf("%.1f h", d.Hours())
	}
}

// describeEnd says how the container ended, and who ended it.
func (f *facts) describeEnd() string {
	e := f.end
	after := " after " + formatDuration(e.T)
	switch e.Outcome {
	case record.Succeeded:
		if f.role.AlwaysExitsZero || f.workFailed() {
			return "It exited with 0, and held " + f.describePeak() + "."
		}
		return "It succeeded, and held " + f.describePeak() + "."
	case record.KilledMemory:
		return sentences(fmt.Sprintf("It was killed for memory%s, at %s of %s.", after,
			size.Format(cmp.Or(e.ChargedBytes, e.PeakHeldBytes)), size.Format(e.SizeBytes)), f.describeLoanAtKill())
	case record.Evicted:
		return "The node had granted more memory than it has, and ended it" + after +
			". YARN reports that as PREEMPTED."
	case record.KilledByYARN:
		return "YARN stopped it" + after + "."
	case record.KilledByHostOOM:
		return "The kernel's OOM killer ended it" + after + "."
	case record.KilledBySignal:
		return fmt.Sprintf("Signal %d ended it%s, and came from neither yarnshim nor YARN.", e.Signal, after)
	case record.Failed:
		if f.endedByOOMHook() && f.heapExhausted(f.ownFailure()) {
			return fmt.Sprintf("It ended itself on the OutOfMemoryError%s, with exit code %d.", after, e.ExitCode)
		}
		if e.Signal != 0 {
			return fmt.Sprintf("It failed%s with exit code %d, which stands for signal %d; "+
				"neither yarnshim nor YARN sent that.", after, e.ExitCode, e.Signal)
		}
		return fmt.Sprintf("It failed%s with exit code %d.", after, e.ExitCode)
	}
	return "Its record has no end" + after + ", which is normal while it runs " +
		"(otherwise its supervisor or node died, or the file was cut off)."
}

func (f *facts) describePeak() string {
	if f.end.SizeBytes == 0 {
		return "at most " + size.Format(f.end.PeakHeldBytes)
	}
	if f.end.PeakHeldBytes > f.end.SizeBytes {
		return "up to " + size.Format(f.end.PeakHeldBytes) + ", more than its " + size.Format(f.end.SizeBytes)
	}
	return "at most " + size.Format(f.end.PeakHeldBytes) + " of its " + size.Format(f.end.SizeBytes)
}

// reason says what memory had to do with it.
func (f *facts) reason(found finding) string {
	spared := slices.ContainsFunc(f.Events, func(e record.Event) bool { return e.Kind == record.WouldKill })
	leak := found.leak.sentence(true)
	switch {
	case found.cause == None && f.end.Outcome == record.Succeeded:
		return ""
	case found.cause == None:
		return "It held " + f.describePeak() + "."
	case found.cause == Unknown:
		return f.whyUnknown()
	case found.failure != nil:
		return sentences(f.describeFailure(found.failure), leak)
	case found.cause == HeapExhausted:
		return sentences(f.describeExhaustion(found.detail), leak)
	case f.end.Outcome == record.KilledMemory || f.borrowed() > 0:
		return sentences(f.describeCause(found), leak)
	case f.overLimitBy(smaps) && !spared:
		return sentences("It held more than its size.", f.describeCause(found), leak)
	case f.overLimitBy(smaps):
		return sentences("It passed its limit, and was spared only because it was being observed.",
			f.describeCause(found), leak)
	}
	return sentences("It had reached the kernel's limit on it.", f.describeCause(found))
}

func (f *facts) describeExhaustion(detail Detail) string {
	var heap, progress string
	if f.Job.MaxHeapBytes > 0 {
		heap = "Its maximum heap is " + size.Format(f.Job.MaxHeapBytes) + "."
	}
	if p := f.log.Collect; detail == Collect && p.Finished > 0 && p.Finished < p.Tasks {
		progress = fmt.Sprintf("It had the rows of %d of %d partitions.", p.Finished, p.Tasks)
	}
	if f.wasStuckInGC() {
		progress = sentences("At its end it did little but run GC.", progress)
	}
	return sentences(heap, progress)
}

func (f *facts) describeCause(found finding) string {
	cause, p, heapNote := found.cause, f.parts, ""
	if p.Heap > 0 {
		heapNote = ", while the Java heap held " + size.Format(p.Heap)
	}
	switch {
	case cause == HeapTooLarge:
		return fmt.Sprintf("The Java heap is too large for the container: it held %s, "+
			"and left too little for the JVM's own %s.", size.Format(p.Heap), size.Format(p.Total()-p.Heap))
	case cause == Python:
		return "Python processes took " + size.Format(p.Python) + heapNote + "."
	case cause == ChildProcess:
		return "Child processes" + f.largestChildNote() + " took " + size.Format(p.Other) + heapNote + "."
	case cause == SharedMemory:
		return "Shared memory, such as files in /dev/shm, took " + size.Format(p.Shared) + heapNote + "."
	case cause == LockedMemory:
		return "Files locked in memory took " + size.Format(p.Locked) + heapNote +
			". The kernel cannot drop them as it drops cache: " +
			"map them without mlock, and keep them on a disk instead of ramfs."
	case cause == KernelMemory:
		return "Kernel memory took " + size.Format(p.Kernel) + heapNote + ". Look for sockets or pipes that " +
			"are not read or not closed, thousands of threads or tmpfs files, or page tables for huge sparse mappings."
	case p.Heap > 0:
		return sentences("Native memory"+f.libraryNote()+" took "+size.Format(p.Native)+
			" outside the Java heap, which held "+size.Format(p.Heap)+"; a larger heap would not help.",
			f.describeNative(found.detail))
	}
	return sentences("The program's own allocations took "+size.Format(p.Native)+".", f.describeNative(found.detail))
}

func (f *facts) largestChildNote() string {
	if i := slices.IndexFunc(f.end.Processes, func(p record.Process) bool { return p.Kind == record.Other }); i >= 0 {
		return fmt.Sprintf(", of which %.15q was the largest,", f.end.Processes[i].Name)
	}
	return ""
}

func (f *facts) libraryNote() string {
	for _, known := range [][2]string{{"xgboost", "XGBoost"}, {"lightgbm", "LightGBM"}} {
		if slices.Contains(f.Job.Libraries, known[0]) {
			return ", where " + known[1] + " keeps its data,"
		}
	}
	return ""
}

// whyUnknown leaves the signs of trouble to the warning.
func (f *facts) whyUnknown() string {
	killed := f.end.Outcome == record.KilledMemory
	switch {
	case f.end.Gap && (killed || f.exceededLimit()):
		return gapWarning
	case killed && f.Start.Accounting != smaps && !f.overLimitBy(smaps):
		return fmt.Sprintf("That is by the node's accounting, %.20q, which counts file cache "+
			"or counts shared pages again; it held only %s.",
			f.Start.Accounting, size.Format(f.end.PeakHeldBytes))
	case killed || f.exceededLimit():
		return "What held the memory is unknown, because it could not be divided into its parts."
	case f.end.Outcome == record.Unfinished:
		return "Until then it held " + f.describePeak() + "."
	case f.end.Outcome == record.Succeeded:
		return ""
	}
	return "It held " + f.describePeak() + "."
}

func (l leak) sentence(fatal bool) string {
	if l.rate == 0 {
		return ""
	}
	rate := size.Format(uint64(l.rate)) + "/s"
	if l.rate < size.MiB {
		rate = size.Format(uint64(l.rate*3600)) + " an hour"
	}
	text := "It grew by a steady " + rate + " for its last " + formatDuration(l.length)
	if fatal {
		return text + ": unless it was still loading its data, it leaks, and more memory only delays the kill."
	}
	return text + ", so it may leak."
}
