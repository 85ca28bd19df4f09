package diagnose

import (
	"cmp"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// These size a container that ran short. If that stopped it, its peak is only a lower bound on its need.

const firstTry = " That is a lower bound on its need, so this is a first try."

// largestStep is the most to add to a part when nothing says how much it needs. It keeps the container under three
// times its size. A large part gets at most 4 GiB more, or half as much again.
func (f *facts) largestStep(part uint64) uint64 {
	return min(f.end.SizeBytes/10*19, max(part/2, 4*size.GiB))
}

// stepByGrowth is what a part would gain in twice the container's life so far, at its last rate of growth.
func (f *facts) stepByGrowth(levels []level, least, most uint64) uint64 {
	if len(levels) < 3 {
		return most
	}
	gain := lastGrowth(levels) * 2 * f.end.T.Duration().Seconds()
	return min(max(uint64(min(max(gain, 0), size.Max)), least), most)
}

func (f *facts) heapStep(heap uint64, detail Detail) uint64 {
	most := min(f.largestStep(heap), 4*heap)
	if p := f.log.Collect; detail == Collect && f.heapWasFull() && p.Finished > 0 && p.Finished < p.Tasks {
		whole := float64(heap) * float64(p.Tasks) / float64(p.Finished)
		return max(heap, uint64(min(whole*1.25, 16*float64(heap)))-heap)
	}
	switch {
	case detail == SortBuffer && f.minHeap() > heap:
		return f.minHeap()/4*5 - heap
	// One large request leaves no trace in the counters, and a JVM that mostly collects seems to have stopped growing.
	case !f.heapWasFull() || f.lastJVM.GC > f.end.T/10 || len(f.mainJVM) < 4:
		return most
	}
	return f.stepByGrowth(f.heapLevels(), heap/4*3, most)
}

func (f *facts) growHeap(s *sizing, detail Detail) {
	heap := s.heap
	if heap == 0 || f.lastFullGC.Max != 0 && f.lastFullGC.Max != heap { // another JVM's, which advice cannot change
		return
	}
	s.advised, s.guessed, s.short = true, true, framework.Heap
	s.heap = heap + f.heapStep(heap, detail)
	s.nonHeapWhy = "This holds the larger heap, and as much non-heap memory as before."
	s.nonHeap = f.askedNonHeap()
	if needed := f.nonHeapPeak + max(f.nonHeapPeak/10, (s.heap-heap)/16); needed > s.nonHeap {
		s.nonHeap = needed
		s.nonHeapWhy = "Outside the heap it held " + size.Format(f.nonHeapPeak) +
			", and GC needs more for a larger heap."
	}
	if fits := size.Subtract(s.allocation.MaximumBytes, s.nonHeap); fits > heap {
		s.heap = min(s.heap, fits&^(size.MiB-1))
	}
	s.roundIntoHeap()
	s.heapWhy = "The heap ran out at " + size.Format(heap) + "." + firstTry
	if detail == SortBuffer {
		s.heapWhy = "The sort buffer must fit the old generation, which may be only two thirds of the heap."
	}
}

// roundIntoHeap gives the heap what YARN's rounding adds.
func (s *sizing) roundIntoHeap() {
	s.heap = max(s.heap, size.Subtract(s.total(), s.nonHeap)&^(size.MiB-1))
}

// nonHeapToGrow is the least non-heap memory with which YARN would grant a larger container than the present one.
func (s sizing) nonHeapToGrow() uint64 { return size.Subtract(s.current+size.MiB, s.heap) }

// usableHeap is the heap of a run that was cut short. It may not have reached the stage that fills its heap, so that is
// kept. The exception is a maximum that no container near this size could hold, such as the JVM's default.
func (f *facts) usableHeap(s *sizing, most uint64) {
	if f.borrowed() > 0 { // its heap may have held more than its size
		most = max(most, roundUp(f.heapPeak, size.MiB))
	}
	if s.heap > most {
		s.heap = most &^ (size.MiB - 1)
		s.heapWhy = "The maximum heap was far larger than the container. This is at least all that it could use."
	}
}

func (f *facts) fitHeap(s *sizing) {
	s.advised, s.short = true, framework.NonHeap
	if f.finishedItsWork() {
		f.fitToPeak(s)
		if room := size.Subtract(s.current, s.nonHeap) &^ (size.MiB - 1); s.heap <= room {
			s.heap = room
		}
		return
	}
	s.nonHeap = max(f.nonHeapPeak/2*3, f.usualNonHeap(), f.minNonHeap())
	s.nonHeapWhy = "The container must hold a full heap, and the " + size.Format(f.nonHeapPeak) +
		" or more that the JVM needs beside it."
	f.usableHeap(s, max(s.current, size.Subtract(s.current+f.largestStep(s.current), s.nonHeap)))
	s.nonHeap = max(s.nonHeap, s.heap/10, s.nonHeapToGrow())
}

func (f *facts) growNonHeap(s *sizing) {
	used, what := f.nonHeapPeak, s.heldPhrase()
	if f.Start.Accounting != smaps && !f.overLimitBy(smaps) {
		used, what = max(used, size.Subtract(min(f.end.ChargedBytes, size.Max), f.heapPeak)), "It was charged "
	}
	s.advised, s.short = true, framework.NonHeap
	if f.finishedItsWork() {
		f.fitToPeak(s)
		return
	}
	f.usableHeap(s, s.current)
	// The heap may have had room to grow, and that room is now needed too.
	most := max(used/3, size.Subtract(f.largestStep(used), size.Subtract(s.heap+used, s.current)))
	step := f.stepByGrowth(f.nonHeapLevels(), used/3, most)
	s.nonHeapWhy = what + size.Format(used) + " at its peak." + firstTry
	if untouched := f.split.Untouched; untouched > step/2 && untouched < 8*s.current {
		step = max(step, untouched+(used+untouched)/4)
		s.nonHeapWhy = what + size.Format(used) + ", and had allocated " + size.Format(untouched) +
			" more that it had yet to fill." + firstTry
	}
	s.guessed, s.nonHeap = true, max(used+step, f.minNonHeap())
	s.nonHeap = max(s.nonHeap, s.nonHeapToGrow())
}

// raiseLimit sizes a container in which an allocation failed, if that was at a limit that a setting can raise.
func (f *facts) raiseLimit(s *sizing, failure *failure) {
	var step uint64
	failed := min(f.log.FailedBytes, 8*s.current)
	switch limit := cmp.Or(f.Job.MaxDirectBytes, f.Job.MaxHeapBytes); {
	case failure.kind == record.DirectError && limit > 0:
		step = max(min(f.largestStep(limit), 6*limit), failed/4*5)
		s.short, s.direct = framework.Direct, roundUp(limit+step, size.MiB)
		s.limitWhy = "Direct buffers reached their limit of " + size.Format(limit) + "." + firstTry
	case failure.kind == record.MetaspaceError && f.Job.MaxMetaspaceBytes > 0:
		limit = f.Job.MaxMetaspaceBytes
		step = min(f.largestStep(limit), 6*limit)
		s.short, s.metaspace = framework.Metaspace, roundUp(limit+step, size.MiB)
		s.limitWhy = "Metaspace reached its limit of " + size.Format(limit) + "." + firstTry
	case f.hitPythonLimit(failure), failure.kind == record.WorkerError:
		step = max(f.largestStep(f.nonHeapPeak), failed/4*5)
		s.short, s.liftAddressLimit = framework.NonHeap, failure.kind != record.WorkerError
	default:
		return
	}
	f.usableHeap(s, s.current)
	s.advised, s.guessed = true, true
	s.nonHeap = max(f.askedNonHeap(), withMargin(f.nonHeapPeak)) + roundUp(step, size.MiB)
	s.nonHeapWhy = "This makes room for the " + size.Format(step) + " more that it may now take."
}

// alternatives are remedies that need no more memory.
func (f *facts) alternatives(found finding) (list []Advice) {
	offer := func(remedy func(record.Job) framework.Setting, why string) {
		if remedy == nil {
			return
		}
		if s := remedy(f.Job); s.Key != "" {
			list = append(list, Advice{s.Key, s.Value, why, s.Old})
		}
	}
	perTask := found.cause == Python && (f.split.Workers != 1 || found.failure != nil) ||
		found.cause.Memory() && len(f.log.Unfinished) > 1 && found.detail != Classes && found.cause != HeapTooLarge
	switch room := size.Subtract(f.end.SizeBytes, max(f.nonHeapPeak/2*3, f.usualNonHeap())) &^ (size.MiB - 1); {
	case f.role.IsMaster:
	case found.detail == SortBuffer:
		offer(f.framework.SmallerSortBuffer, "This fits the present heap. The task then spills to disk more often.")
	case perTask:
		offer(f.framework.FewerTasks, "Each running task needs memory of its own, so one at a time may fit in the "+
			"present size. Add containers to keep the job as fast.")
	case found.cause == HeapTooLarge && f.livePeak > 0 && room >= max(2*f.livePeak, f.minHeap()) &&
		f.Job.Framework == "" && !f.finishedItsWork():
		why := "This fits the present size. At most " + size.Format(f.livePeak) +
			" was live after GC, but a later stage may need more."
		list = append(list, Advice{HeapSetting, mebibytes(room), why, mebibytes(f.Job.MaxHeapBytes)})
	}
	return list
}
