package diagnose

import (
	"slices"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// The accountings that have rules of their own.
const (
	smaps = "smaps"
	rss   = "rss"
)

// Memory reports whether the cause is a known memory problem.
func (c Cause) Memory() bool { return c != "" && c != None && c != Unknown }

// finding is what the rules make of one record.
type finding struct {
	cause   Cause
	detail  Detail
	failure *failure // the error of its log that gave the cause, if one did
	leak    leak
	warning string
}

// find applies the rules of docs/causes.md, in order.
func (f *facts) find() (found finding) {
	killed, failure := f.end.Outcome == record.KilledMemory, f.ownFailure()
	switch {
	case killed && f.Start.Accounting != smaps && !f.overLimitBy(smaps):
		return finding{cause: Unknown} // for pages that another accounting would not have charged
	case !killed && f.heapExhausted(failure):
		found = finding{cause: HeapExhausted, detail: f.heapDetail()}
	case !killed && failure != nil:
		found = finding{cause: failure.cause, detail: Detail(failure.kind), failure: failure}
	case f.end.Outcome == record.Evicted && f.borrowed() == 0: // even if the kernel came before the policy
		return finding{cause: None}
	case killed || f.exceededLimit():
		found.cause = f.partOverLimit()
		found.detail = f.partDetail(found.cause)
	default:
		return f.withoutKnownCause()
	}
	if found.detail != Collect && found.detail != FreedAtGC {
		found.leak = f.findLeak(found.cause)
	}
	return found
}

// withoutKnownCause rules memory out only with evidence, and over no sign of trouble.
func (f *facts) withoutKnownCause() finding {
	found := finding{cause: Unknown, leak: f.findLeak(None), warning: f.missedTrouble()}
	if f.end.KernelKills > 0 {
		found.detail = KernelKill
	}
	if found.warning != "" || f.end.Outcome == record.Unfinished {
		return found
	}
	found.warning = f.signOfShortage(found.leak)
	ended := f.end.Outcome == record.Succeeded || f.end.Outcome == record.KilledByYARN
	if found.warning == "" && !ended {
		found.warning = f.lackOfEvidence()
	}
	if found.warning == "" || f.end.Outcome == record.Succeeded && !f.logged(record.TaskError) {
		found.cause = None
	}
	return found
}

// exceededLimit covers a container that borrowed or was only observed, and one that the kernel killed at the
// NodeManager's limit. Under node.limit the kernel chooses among all containers, and most often a full one.
func (f *facts) exceededLimit() bool {
	nearLimit := isNear(f.end.PeakHeldBytes, f.end.SizeBytes)
	return f.overLimitBy(smaps) || f.borrowed() > 0 || f.end.KernelKills > 0 && nearLimit && f.Start.NodeLimitBytes == 0
}

// crashed reports whether it failed by itself, or by a signal from neither yarnshim, YARN nor the OOM killer.
func (f *facts) crashed() bool {
	return f.end.Outcome == record.Failed || f.end.Outcome == record.KilledBySignal
}

func (f *facts) fullGCWithin(t record.Millis) bool {
	return f.lastFullGC.Starved > 0 && f.end.T-f.lastFullGC.Starved <= t
}

// How long before its end a JVM's last full GC can be, if its heap ran out.
const soonAfterFullGC, afterShutdownHooks = 5_000, 60_000

// heapExhausted goes by the log if that names what ran out, and otherwise by the JVM's counters.
func (f *facts) heapExhausted(failure *failure) bool {
	switch {
	case failure != nil && failure.kind == record.OtherMemoryError:
		// With no heap left, a JVM cannot even print the message.
		return f.fullGCWithin(afterShutdownHooks) && f.heapWasFull() || len(f.JVMs) == 0 && f.touchedMostOfItsHeap()
	case failure != nil:
		return failure.cause == HeapExhausted
	case f.wasStuckInGC():
		return true
	case !f.crashed():
		return false
	case f.end.Signal != 0:
		return f.endedByOOMHook() && f.fullGCWithin(afterShutdownHooks)
	}
	// A heap that grows fast has full GCs in a row too.
	return f.fullGCWithin(soonAfterFullGC) && (f.heapWasFull() || f.endedByOOMHook() || !f.sawItsLog())
}

// wasStuckInGC is true of a JVM that was ended while it did little but collect a full heap. It may never throw an
// OutOfMemoryError: its master gives it up when its heartbeats stop.
func (f *facts) wasStuckInGC() bool {
	const shortestSpan, longestSpan = 5_000, 30_000
	last := f.lastJVM
	ended := f.crashed() || f.end.Outcome == record.KilledByYARN
	if !ended || !f.fullGCWithin(longestSpan) || last.Live <= f.Job.MaxHeapBytes/10*9 {
		return false
	}
	return slices.ContainsFunc(f.mainJVM, func(j record.JVM) bool {
		span := last.T - j.T
		return span >= shortestSpan && span <= longestSpan && last.GC-j.GC >= span/4*3
	})
}

func (f *facts) sawItsLog() bool { return f.end.Log != nil && f.log.Read && !f.log.Empty }

// heapWasFull allows for the serial and parallel collectors, whose old generation is two thirds of the heap.
func (f *facts) heapWasFull() bool { return f.livePeak > f.Job.MaxHeapBytes/20*11 }

func (f *facts) touchedMostOfItsHeap() bool { return f.heapPeak > f.Job.MaxHeapBytes/10*7 }

func (f *facts) heapDetail() Detail {
	switch {
	case f.log.InSortBuffer:
		return SortBuffer
	case f.wasCollecting(f.heapLevels()):
		return Collect
	}
	return ""
}

// wasCollecting is also true just after the last partition has arrived, since its rows are then decoded.
// That is quick, so a slow rise is something else that the driver went on to do.
func (f *facts) wasCollecting(levels []level) bool {
	const decodingRate = 24 * size.MiB // a second, at least
	if p := f.log.Collect; p == nil || !p.Complete() {
		return p != nil
	}
	return lastGrowth(levels) >= decodingRate
}

// partDetail covers a driver whose heap or Python process is being filled by a result.
func (f *facts) partDetail(cause Cause) Detail {
	switch {
	case cause == Native:
		return f.nativeKind()
	case cause == Python && f.log.Collect != nil && !f.log.Collect.Complete(),
		cause == HeapTooLarge && f.wasCollecting(f.heapLevels()):
		return Collect
	}
	return ""
}

// endedByOOMHook reports whether the end was one that the JVM's own hook gives: kill, kill -9, a crash or status 3.
func (f *facts) endedByOOMHook() bool {
	code := f.end.ExitCode
	return f.Job.OOMHook && (code == 143 || code == 137 || code == 134 || code == 3)
}

// usualNonHeap is the non-heap memory that a JVM is commonly given in a container of this size.
func (f *facts) usualNonHeap() uint64 {
	return max(f.framework.MinOverheadBytes, 64*size.MiB, min(256*size.MiB, f.end.SizeBytes/5), f.end.SizeBytes/12)
}

// jvmOwnBytes is about what the JVM itself takes for code, classes and threads.
func (f *facts) jvmOwnBytes() uint64 {
	if !f.hasJVM() {
		return 0
	}
	return max(f.framework.JVMBytes, 48*size.MiB)
}

// partOverLimit names the part that took a container over its limit.
func (f *facts) partOverLimit() Cause {
	p := f.parts
	largestOther := max(p.Python, p.Other, p.Shared, p.Locked, p.Kernel)
	if !f.hasParts || f.hasJVM() && p.Heap == 0 && p.Native >= largestOther { // the heap was not found
		return Unknown
	}
	rest := p.Total() - p.Heap
	crowded := f.Job.MaxHeapBytes == 0 || size.Subtract(f.end.SizeBytes, f.Job.MaxHeapBytes) < f.usualNonHeap()
	if p.Heap >= rest && crowded && rest <= f.usualNonHeap()/4*5 {
		return HeapTooLarge
	}
	native := max(size.Subtract(p.Native, f.jvmOwnBytes()), p.Native/4)
	switch max(native, largestOther) {
	case native:
		return Native
	case p.Python:
		return Python
	case p.Other:
		return ChildProcess
	case p.Locked:
		return LockedMemory
	case p.Kernel:
		return KernelMemory
	}
	return SharedMemory
}
