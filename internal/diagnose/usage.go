package diagnose

import (
	"slices"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// usage is what the containers of one role show in one run. Each figure is the most of any of them, in bytes.
type usage struct {
	measured bool // one of them finished enough work for its peak to be its need

	maxHeap     uint64 // that it ran with
	enoughHeap  uint64 // for this run's input; never above maxHeap
	heapForLive uint64 // what the data that was live after GC calls for; may be above maxHeap
	nonHeapPeak uint64
	minNonHeap  uint64
	mayBeDirect uint64 // native memory beyond the JVM's own

	borrowed  need // what one needs that finished on a loan
	loanPeak  loanPeak
	undecided need     // all that one had, if its record does not show whether that was enough
	failures  []sizing // for each part that ran short, the largest first try
}

func (f *facts) usage(found finding, s sizing) usage {
	u := usage{
		maxHeap: s.heap, nonHeapPeak: max(f.nonHeapPeak, size.Subtract(f.chargedRSS(), f.heapPeak)),
		minNonHeap: f.minNonHeap(),
	}
	if f.Job.MaxHeapBytes > 0 {
		u.maxHeap = f.Job.MaxHeapBytes
	}
	u.enoughHeap, u.heapForLive = f.sufficientHeap(u.maxHeap), f.heapForLive()
	for _, split := range f.Splits {
		u.mayBeDirect = max(u.mayBeDirect, size.Subtract(split.Native, max(f.jvmOwnBytes(), 128*size.MiB)))
	}
	if f.spentMostTimeInGC() {
		u.enoughHeap = u.maxHeap
	}
	switch {
	case s.short != 0 && (s.guessed || !f.finishedItsWork()):
		u.failures = []sizing{s}
	case s.short == 0 && (found.cause.Memory() || f.missedTrouble() != ""):
		u.undecided = need{heap: u.maxHeap, nonHeap: size.Subtract(s.current, u.maxHeap)}
	default:
		u.measured = f.ranLongEnough()
		if f.borrowed() > 0 && s.advised {
			u.borrowed, u.loanPeak = s.need, loanPeak(s.peak)
		}
	}
	return u
}

// chargedRSS is its peak by YARN's RSS rule if that rule may apply, and otherwise 0. A container that was observed
// living on above its size shows that Hadoop's own monitor is off.
func (f *facts) chargedRSS() uint64 {
	monitored := f.Start.Mode == "observe" &&
		(f.end.PeakRSSBytes <= f.end.SizeBytes || f.end.Outcome == record.KilledByYARN && f.hadoopMayHaveKilled())
	if f.Start.Accounting == smaps && !monitored {
		return 0
	}
	return min(f.end.PeakRSSBytes, size.Max)
}

// heapForLive leaves the same room for GC as sufficientHeap. Garbage in the old generation counts as live until it is
// collected, and fills a heap of any size. So if the heap was cleared from near its peak more than once, only what
// stayed counts. Otherwise each larger heap would call for a larger one.
func (f *facts) heapForLive() uint64 {
	live := float64(min(f.livePeak, f.Job.MaxHeapBytes))
	falls := slices.DeleteFunc(findFalls(f.heapLevels()), func(d fall) bool { return d.from.bytes < live*0.75 })
	if len(falls) > 1 {
		stayed := float64(f.lastFullGC.Live)
		for _, d := range falls {
			stayed = max(stayed, d.to.bytes)
		}
		live = min(live, stayed)
	}
	return f.withRoomForGC(uint64(live))
}

func (u *usage) hasBorrowed() bool { return u.borrowed.nonHeap > 0 }

func (u *usage) merge(other usage) {
	u.measured = u.measured || other.measured
	u.maxHeap, u.enoughHeap = max(u.maxHeap, other.maxHeap), max(u.enoughHeap, other.enoughHeap)
	u.heapForLive, u.nonHeapPeak = max(u.heapForLive, other.heapForLive), max(u.nonHeapPeak, other.nonHeapPeak)
	u.minNonHeap, u.mayBeDirect = max(u.minNonHeap, other.minNonHeap), max(u.mayBeDirect, other.mayBeDirect)
	u.undecided.raise(other.undecided)
	u.borrowed.raise(other.borrowed)
	u.loanPeak = max(u.loanPeak, other.loanPeak)
	for _, s := range other.failures {
		if i := slices.IndexFunc(u.failures, func(known sizing) bool { return known.short == s.short }); i >= 0 {
			u.failures[i].raise(s.need)
			u.failures[i].peak = max(u.failures[i].peak, s.peak)
			u.failures[i].nonHeapPeak = max(u.failures[i].nonHeapPeak, s.nonHeapPeak)
		} else {
			u.failures = append(u.failures, s)
		}
	}
}
