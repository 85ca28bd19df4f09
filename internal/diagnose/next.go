package diagnose

import (
	"fmt"
	"math"
	"slices"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/text/size"
)

// roleHistory is one role's recent runs, oldest first.
type roleHistory struct {
	runs      []*roleRun
	nextIndex int
}

func (h roleHistory) finishedRuns() []*roleRun {
	return slices.DeleteFunc(slices.Clone(h.runs), func(r *roleRun) bool { return !r.finished })
}

// last is the latest run whose settings are known, if any are.
func (h roleHistory) last() *roleRun {
	for _, run := range slices.Backward(h.runs) {
		if run.container.job.Name != "" {
			return run
		}
	}
	return h.runs[len(h.runs)-1]
}

// next is the size for the next run. The limits within it stay as the last run had them, unless one was reached.
func (h roleHistory) next() sizing {
	last := h.last()
	s := last.container
	s.complete, s.collects = true, false
	s.need = need{
		direct: s.job.MaxDirectBytes, metaspace: s.job.MaxMetaspaceBytes, limitWhy: "The last run had this limit.",
	}
	if finished := h.finishedRuns(); len(finished) >= MinRuns || slices.ContainsFunc(finished, (*roleRun).hasBorrowed) {
		s.raise(h.measuredNeed())
	} else {
		const why = "Too few runs show what this role needs, so it keeps what it last had."
		nonHeap := size.Subtract(s.current, last.maxHeap)
		s.raise(need{heap: last.maxHeap, nonHeap: nonHeap, heapWhy: why, nonHeapWhy: why})
	}
	for _, run := range h.runs {
		const why = "A recent run had this much, and its record does not rule out trouble with memory."
		s.raise(need{heap: run.undecided.heap, nonHeap: run.undecided.nonHeap, heapWhy: why, nonHeapWhy: why})
		s.raise(run.borrowed)
		for _, failure := range run.failures {
			if !slices.ContainsFunc(h.runs, func(other *roleRun) bool {
				later := other.index > run.index
				return other.showsNeedOf(failure) && (later || other.loanPeak.replacesKill(failure.peak))
			}) {
				s.raiseAfterFailure(failure)
			}
		}
		if step := run.container.allocation.StepBytes; s.current%step == 0 { // it may be a guess from one size
			s.allocation.StepBytes = min(s.allocation.StepBytes, step)
		}
	}
	return s
}

// measuredNeed is that of the heaviest run, grown by the trend. A run that was cut short can only raise it.
func (h roleHistory) measuredNeed() (n need) {
	var most usage
	for _, run := range h.runs {
		if len(run.failures) == 0 {
			most.merge(run.usage)
		}
	}
	live, growth := h.project(most.heapForLive, func(r *roleRun) uint64 { return r.heapForLive })
	// enoughHeap may be mostly garbage, so it alone never raises the heap.
	n.heap = max(live, min(uint64(float64(most.enoughHeap)*growth), most.maxHeap))
	n.heapWhy = fmt.Sprintf("The heaviest of the last %d runs needed a heap of about %s, with room for GC.%s",
		h.nextIndex, size.Format(max(most.heapForLive, most.enoughHeap)), trendSentence(growth))

	peak, growth := h.project(most.nonHeapPeak, func(r *roleRun) uint64 { return r.nonHeapPeak })
	n.nonHeap = max(withMargin(peak), most.minNonHeap, n.heap/16)
	n.nonHeapWhy = fmt.Sprintf("%sat most %s in the last %d runs.%s This adds a margin.",
		sizing{need: n}.heldPhrase(), size.Format(most.nonHeapPeak), h.nextIndex, trendSentence(growth))

	if h.last().container.job.MaxDirectBytes == 0 && n.heap < most.maxHeap && most.mayBeDirect > n.heap/2 {
		n.direct = roundUp(most.maxHeap, size.MiB)
		n.limitWhy = "The limit on direct buffers would shrink with the heap, and they may need more. This keeps it."
	}
	return n
}

// project grows the heaviest run's figure by one run, or the last finished run's by up to three, whichever is more.
func (h roleHistory) project(heaviest uint64, figure func(*roleRun) uint64) (bytes uint64, growth float64) {
	finished := h.finishedRuns()
	growth = growthPerRun(finished, figure)
	last := finished[len(finished)-1]
	fromLast := float64(figure(last)) * math.Pow(growth, float64(min(h.nextIndex-last.index, 3)))
	return uint64(max(float64(heaviest)*growth, fromLast)), growth
}

// growthPerRun is the median over all pairs of runs, which one outlier hardly moves. It is from 1 to 1.25.
func growthPerRun(runs []*roleRun, figure func(*roleRun) uint64) float64 {
	var rates []float64
	for i, from := range runs {
		for _, to := range runs[i+1:] {
			if figure(from) > 0 && figure(to) > 0 {
				ratio := float64(figure(to)) / float64(figure(from))
				rates = append(rates, math.Pow(ratio, 1/float64(to.index-from.index)))
			}
		}
	}
	if len(rates) == 0 {
		return 1
	}
	slices.Sort(rates)
	return min(max(rates[(len(rates)-1)/2], 1), 1.25)
}

func trendSentence(growth float64) string {
	if growth < 1.005 {
		return ""
	}
	return fmt.Sprintf(" That rises by about %.0f%% a run.", 100*(growth-1))
}

// showsNeedOf reports whether a run finished with more than an earlier one had when it ran short. Its measured need
// then takes the place of the first try. A run that used less may only have had a smaller input.
func (r *roleRun) showsNeedOf(failure sizing) bool {
	switch {
	case !r.finished:
		return false
	case failure.short == framework.Heap:
		return max(r.enoughHeap, r.heapForLive) > failure.job.MaxHeapBytes/8*9
	}
	return r.nonHeapPeak > failure.nonHeapPeak
}

func (s *sizing) raiseAfterFailure(failure sizing) {
	why := "A recent run ran short of memory in a container of " + size.Format(failure.current) + "." + firstTry
	failure.heapWhy, failure.nonHeapWhy, failure.limitWhy = why, why, why
	s.raise(failure.need)
	s.collects = s.collects || failure.collects
}

// fitMaximum keeps the size to what YARN grants, since it would refuse the job otherwise. A part may grow by less than
// it should, but none that is needed gets less than a recent run had. So the size may still not fit.
func (s *sizing) fitMaximum(h roleHistory) (cut bool) {
	most, nonHeap := s.allocation.MaximumBytes&^(size.MiB-1), max(s.nonHeap, s.minNonHeap())
	if most == 0 || s.heapSetting()+nonHeap <= most {
		return false
	}
	const why = " It is no more, to fit yarn.scheduler.maximum-allocation-mb."
	var leastHeap, leastNonHeap uint64
	for _, run := range h.runs {
		leastHeap = max(leastHeap, min(s.heap, run.maxHeap))
		leastNonHeap = max(leastNonHeap, min(nonHeap, size.Subtract(run.container.current, run.maxHeap)))
	}
	room, wanted := size.Subtract(most, leastHeap+leastNonHeap), s.heap-leastHeap+nonHeap-leastNonHeap
	if share := float64(room) / float64(max(wanted, room, 1)); s.heap > leastHeap {
		s.heap, s.heapWhy = leastHeap+uint64(float64(s.heap-leastHeap)*share)&^(size.MiB-1), s.heapWhy+why
	}
	if nonHeap > leastNonHeap {
		s.nonHeapWhy += why
	}
	s.nonHeap = max(size.Subtract(most, s.heapSetting()), leastNonHeap)
	return true
}
