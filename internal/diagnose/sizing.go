package diagnose

import (
	"cmp"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// sizing is what a container should be given. docs/sizing.md has the arithmetic.
type sizing struct {
	need
	advised  bool           // if not, need is only what would have been enough
	short    framework.Part // what it ran short of; 0 if nothing
	guessed  bool           // that stopped it, so the need is a first try
	collects bool
	cutShort bool // by a failure elsewhere in its application
	complete bool // the advice gives every setting, and not only those that change

	// inOwnKeys is the framework's Settings, unless a message lacks what that needs. It is nil for plain sizes.
	inOwnKeys func(record.Job, framework.Size) []framework.Setting

	job         record.Job
	allocation  record.Allocation
	current     uint64 // the container's present size
	overhead    uint64 // what it asked for beyond the heap and the framework's own parts
	peak        uint64
	nonHeapPeak uint64
}

// framework is looked up and not stored, since explain keeps a sizing for each of many thousands of containers.
func (s sizing) framework() framework.Framework { return framework.Named(s.job.Framework) }

// need is the two parts of a container's size, in bytes, and the limits within it. Each has a reason.
type need struct {
	heap, nonHeap       uint64 // heap is the JVM's maximum, and 0 with no JVM
	heapWhy, nonHeapWhy string

	direct, metaspace uint64 // 0 leaves the limit as it is
	limitWhy          string
	liftAddressLimit  bool
}

func (f *facts) chooseSize(found finding) sizing {
	s := sizing{
		inOwnKeys: f.framework.Settings, job: f.Job, allocation: f.allocation(), collects: found.detail == Collect,
		current: f.end.SizeBytes, peak: f.end.PeakHeldBytes, nonHeapPeak: f.nonHeapPeak,
		need: need{heap: f.Job.MaxHeapBytes},
	}
	if s.current == 0 || max(s.current, f.end.PeakHeldBytes, s.heap, f.nonHeapPeak, f.Job.MaxDirectBytes,
		f.Job.MaxMetaspaceBytes) > size.Max {
		return sizing{}
	}
	if s.heap == 0 && f.heapPeak > 0 { // a JVM that does not say how far its heap may grow
		s.heap = 2 * min(f.heapPeak, size.Max)
	}
	s.overhead, s.nonHeap = f.askedOverhead(), max(withMargin(f.nonHeapPeak), f.minNonHeap())
	switch {
	case found.cause == HeapExhausted:
		f.growHeap(&s, found.detail)
	case found.failure != nil:
		f.raiseLimit(&s, found.failure)
	case f.end.Outcome == record.Evicted && f.borrowed() == 0: // its peak says nothing of its need
	case found.cause == HeapTooLarge:
		f.fitHeap(&s)
	case f.end.Outcome == record.KilledMemory || f.exceededLimit():
		f.growNonHeap(&s)
	case found.cause == None && found.warning == "" && !f.workFailed():
		f.fitToPeak(&s)
		s.advised = f.ranLongEnough() && s.worthShrinking()
	}
	if f.borrowed() > 0 && s.advised && f.finishedItsWork() {
		f.keepSize(&s)
	}
	return s
}

// withMargin is what to allow for a peak that was seen in full.
func withMargin(peak uint64) uint64 { return peak + max(peak/10, 16*size.MiB) }

func (s sizing) worthShrinking() bool { return s.total() <= s.current/20*19 }

// leastOverhead replaces a framework's larger default, since the need has been measured.
const leastOverhead = 192 * size.MiB

func (f *facts) minNonHeap() uint64 {
	if f.hasJVM() {
		return max(min(f.framework.MinOverheadBytes, f.askedOverhead(), leastOverhead), 128*size.MiB)
	}
	return 0
}

func (f *facts) minHeap() uint64 {
	least := uint64(64 * size.MiB)
	if f.role.IsMaster {
		least = 256 * size.MiB
	} else if f.Job.Framework != "" {
		least = 128 * size.MiB
	}
	if f.framework.MinHeapBytes != nil {
		least = max(least, min(f.framework.MinHeapBytes(f.Job), size.Max))
	}
	return least
}

// askedNonHeap is what the job's own settings leave beside its heap.
func (f *facts) askedNonHeap() uint64 {
	return size.Subtract(cmp.Or(f.requestedBytes(), f.end.SizeBytes), f.Job.MaxHeapBytes)
}

func (f *facts) askedOverhead() uint64 {
	if f.framework.ExtraBytes == nil {
		return f.askedNonHeap()
	}
	return size.Subtract(f.askedNonHeap(), f.framework.ExtraBytes(f.Job))
}

// finishedItsWork reports whether its peak is its need. YARN stops most workers when their application ends.
func (f *facts) finishedItsWork() bool {
	stopped := f.end.Outcome == record.KilledByYARN && f.Job.Framework != "" && !f.role.RunsUserMain
	return (f.end.Outcome == record.Succeeded || stopped) && !f.workFailed() && len(f.log.Unfinished) == 0
}

// ranLongEnough rules out a failure, a run too short to measure, and a framework's container that hardly worked.
func (f *facts) ranLongEnough() bool {
	measured := f.end.T >= 1000 && len(f.Samples) > 0 && (f.hasParts || !f.hasJVM() || f.heapPeak > 0 && f.usedPeak > 0)
	mayHideErrors := f.Start.Application != "" && f.hasJVM() && !f.log.Read // a framework exits with 0 after them
	if !measured || mayHideErrors || !f.finishedItsWork() {
		return false
	}
	cpu := f.Samples[len(f.Samples)-1].CPU
	return len(f.log.Stages) > 0 || f.end.T >= f.framework.MinRunTime || cpu >= f.framework.MinCPUTime
}

// liveAtMost is the most of the heap that was probably live. The counters miss what came after the last GC, which
// matters less in a JVM that has collected often: most of what that one allocates is garbage.
func (f *facts) liveAtMost() uint64 {
	const oftenCollected = 12
	resident := min(f.heapPeak+size.Subtract(f.end.PeakHeldBytes, f.parts.Total()), f.end.PeakHeldBytes, size.Max)
	if f.livePeak == 0 || f.livePeak > size.Max {
		return resident
	}
	unknown := size.Subtract(min(resident, f.usedPeak), f.livePeak)
	if f.lastJVM.YoungGCs >= oftenCollected {
		unknown /= 3
	}
	return min(f.livePeak+unknown, resident)
}

// sufficientHeap is for a run that finished its work. It leaves G1 a fifth more to work in. Under another collector,
// all that was live may have to fit the old generation, which is two thirds of the heap.
func (f *facts) sufficientHeap(heap uint64) uint64 {
	if f.heapPeak == 0 || f.lastFullGC.Starved > 0 && f.heapWasFull() {
		return heap
	}
	return min(heap, roundUp(max(f.withRoomForGC(f.liveAtMost()), f.minHeap()), size.MiB))
}

func (f *facts) withRoomForGC(live uint64) uint64 {
	if f.Job.Collector == "G1" {
		return live / 5 * 6
	}
	return live / 2 * 3
}

// fitToPeak sizes a container whose peak is its need.
func (f *facts) fitToPeak(s *sizing) {
	s.heap = f.sufficientHeap(s.heap)
	s.nonHeap = max(s.nonHeap, s.heap/16)
	if f.Start.Accounting != smaps {
		s.nonHeap = max(s.nonHeap, size.Subtract(min(f.end.PeakRSSBytes, size.Max)/4*5, s.heap))
	}
	f.lowerLimits(s)
	s.heapWhy = "At most about " + size.Format(f.liveAtMost()) + " of the heap was live. This leaves room for GC."
	if s.heap == roundUp(f.minHeap(), size.MiB) {
		s.heapWhy = "This is the least heap that its framework and settings need."
	}
	s.nonHeapWhy = s.heldPhrase() + "at most " + size.Format(f.nonHeapPeak) + ". This adds a margin."
	if f.Start.Mode == "observe" && f.end.PeakRSSBytes > s.total() {
		s.nonHeapWhy += " YARN's RSS rule would kill it at this size, so wait until yarnshim enforces."
	}
}

// lowerLimits is for a framework that sets memory aside for the JVM's limits, used or not. They stay at least at
// Flink's defaults.
func (f *facts) lowerLimits(s *sizing) {
	if f.framework.TaskDirectBytes == nil || f.lastJVM.Metaspace == 0 {
		return
	}
	var classes uint64
	for _, j := range f.mainJVM {
		classes = min(max(classes, j.Metaspace, j.ClassBytes), size.Max)
	}
	if need := max(withMargin(classes), 256*size.MiB); need < f.Job.MaxMetaspaceBytes/10*9 {
		s.metaspace = roundUp(need, size.MiB)
	}
	least := size.Subtract(f.Job.MaxDirectBytes, f.framework.TaskDirectBytes(f.Job))
	mayBeDirect := size.Subtract(f.nonHeapPeak, f.lastJVM.Metaspace)
	if need := max(withMargin(mayBeDirect), least); need < f.Job.MaxDirectBytes/10*9 {
		s.direct = roundUp(need, size.MiB)
	}
	s.limitWhy = "This is the most that it can have used, and a margin."
}

func (s sizing) heldPhrase() string {
	if s.heap > 0 {
		return "Outside the heap it held "
	}
	return "It held "
}

func (n *need) raise(to need) {
	if to.heap > n.heap {
		n.heap, n.heapWhy = to.heap, to.heapWhy
	}
	if to.nonHeap > n.nonHeap {
		n.nonHeap, n.nonHeapWhy = to.nonHeap, to.nonHeapWhy
	}
	if to.direct > n.direct || to.metaspace > n.metaspace {
		n.direct, n.metaspace, n.limitWhy = max(n.direct, to.direct), max(n.metaspace, to.metaspace), to.limitWhy
	}
	n.liftAddressLimit = n.liftAddressLimit || to.liftAddressLimit
}
