package diagnose

import (
	"slices"
	"time"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// facts are what the rules read from a record.
type facts struct {
	*record.Record
	framework framework.Framework
	role      framework.Role
	end       record.End // made up from the samples if the record has none

	hasParts bool         // parts is known
	parts    record.Parts // at the highest split
	split    record.Split // that one
	log      record.Log

	heapPeak, nonHeapPeak uint64 // the most that the heaps, and all else, were seen to hold

	livePeak, usedPeak uint64       // by the main JVM's counters; 0 if unknown
	mainJVM            []record.JVM // its readings
	lastJVM            record.JVM
	lastFullGC         record.JVM // the reading with the latest full GC for lack of heap
}

func readFacts(r *record.Record) *facts {
	f := &facts{Record: r, framework: framework.Named(r.Job.Framework)}
	f.role = f.framework.Role(r.Job.Role)
	if r.End != nil {
		f.end = *r.End
	} else {
		f.end = provisionalEnd(r)
	}
	f.end.Signal = min(f.end.Signal, record.SignalOf(f.end.Outcome, 128+f.end.Signal))
	// The first release does not say whether it read the logs. It did on a node, but only under the names that Spark
	// and MapReduce use, so another framework's JVM may have logged elsewhere.
	f.log.Read = r.Start.Application != "" && r.End != nil && !f.end.Gap &&
		(r.Job.Framework != "" || r.Job.MaxHeapBytes == 0)
	if f.end.Log != nil {
		f.log = *f.end.Log
	}
	f.readSplits()
	for _, j := range r.JVMs {
		if j.Starved > f.lastFullGC.Starved {
			f.lastFullGC = j
		}
		if j.Max == r.Job.MaxHeapBytes {
			f.mainJVM = append(f.mainJVM, j)
			f.livePeak, f.usedPeak, f.lastJVM = max(f.livePeak, j.Live), max(f.usedPeak, j.Used), j
		}
	}
	f.readBetweenSplits()
	return f
}

func (f *facts) readSplits() {
	for _, s := range f.Splits {
		atKill := f.end.Outcome == record.KilledMemory && s.T >= f.end.T
		if f.end.Gap && f.end.Outcome == record.KilledMemory && !atKill { // it may be from long before the growth
			continue
		}
		if s.Total() >= f.parts.Total() || atKill && s.Total() >= f.parts.Total()/2 {
			f.parts, f.split = s.Parts, s
		}
		f.heapPeak, f.nonHeapPeak = max(f.heapPeak, s.Heap), max(f.nonHeapPeak, s.Total()-s.Heap)
	}
	// A split that saw little of the peak says nothing about it.
	f.hasParts = f.parts.Total() > 0 && f.parts.Total() >= f.end.PeakHeldBytes/2
	if !f.hasParts && f.end.Outcome == record.KilledMemory && !f.end.Gap && len(f.Samples) > 0 {
		f.readCountedParts(f.Samples[len(f.Samples)-1])
	}
}

// readCountedParts takes the parts that the kernel's counters show without a scan, if one of them is most of the peak.
func (f *facts) readCountedParts(s record.Sample) {
	if most := max(s.Shared, s.Locked, s.Kernel); most > f.end.PeakHeldBytes/2 && most <= f.end.PeakHeldBytes {
		f.parts, f.hasParts = record.Parts{Shared: s.Shared, Locked: s.Locked, Kernel: s.Kernel}, true
	}
}

// readBetweenSplits adds the peaks that no split saw. What the JVM's counters show in use is resident.
func (f *facts) readBetweenSplits() {
	if f.heapPeak > 0 {
		f.heapPeak = max(f.heapPeak, min(f.usedPeak, f.Job.MaxHeapBytes, f.end.PeakHeldBytes), f.heapAfterSplit())
	}
	f.nonHeapPeak = max(f.nonHeapPeak, size.Subtract(f.end.PeakHeldBytes, f.heapPeak))
	next := 0
	for _, s := range f.Samples {
		for next < len(f.Splits) && f.Splits[next].T < s.T {
			next++
		}
		if next > 0 && next < len(f.Splits) {
			heap := max(f.Splits[next-1].Heap, f.Splits[next].Heap, f.jvmAt(s.T).Used)
			f.nonHeapPeak = max(f.nonHeapPeak, size.Subtract(min(s.Held, f.end.PeakHeldBytes), heap))
		}
	}
}

// heapAfterSplit puts the growth after the highest split down to the heap, if the heap was most of that split and its
// counters show that it went on growing. Otherwise it is 0.
func (f *facts) heapAfterSplit() (bytes uint64) {
	if f.parts.Heap < f.parts.Total()/3*2 || f.usedPeak <= f.jvmAt(f.split.T).Used {
		return 0
	}
	for _, j := range f.mainJVM {
		bytes = max(bytes, j.Committed)
	}
	return min(bytes, f.Job.MaxHeapBytes, size.Subtract(f.end.PeakHeldBytes, f.nonHeapPeak))
}

// provisionalEnd sums up a record that has no end.
func provisionalEnd(r *record.Record) record.End {
	end := record.End{Outcome: record.Unfinished, SizeBytes: r.Start.SizeBytes}
	var borrowedAt uint64
	for _, e := range r.Events {
		switch e.Kind {
		case record.Resized:
			end.SizeBytes = e.Bytes
		case record.WouldKill:
			end.WouldKill = []string{r.Start.Accounting}
			if r.Start.Accounting == smaps { // which charges held memory
				end.PeakHeldBytes = max(end.PeakHeldBytes, e.Bytes)
			}
		case record.Borrowing:
			end.WouldKill, borrowedAt = []string{r.Start.Accounting}, max(e.Bytes, 1)
		}
	}
	for _, s := range r.Samples {
		seconds := max(0, (s.T - end.T).Duration().Seconds())
		end.HeldByteSeconds += float64(s.Held) * seconds
		end.GrantedByteSeconds += float64(end.SizeBytes) * seconds
		end.T, end.PeakHeldBytes, end.PeakRSSBytes = s.T, max(end.PeakHeldBytes, s.Held), max(end.PeakRSSBytes, s.RSS)
	}
	if borrowedAt > 0 {
		end.BorrowedBytes = size.Subtract(max(borrowedAt, end.PeakHeldBytes), r.Start.Limit(end.SizeBytes))
	}
	return end
}

// timeAt stays within what JSON can hold, whatever a forged record says.
func (f *facts) timeAt(t record.Millis) time.Time {
	if date := f.At(t); t >= 0 && date.Year() >= 0 && date.Year() <= 9999 {
		return date
	}
	return f.Start.Time
}

func (f *facts) logged(e record.Error) bool { return slices.Contains(f.end.Errors, e) }

// request is what the job asked YARN for, unless that cannot be what gave the container.
func (f *facts) request() (shares []framework.Share, bytes uint64) {
	if f.framework.Request == nil {
		return nil, 0
	}
	for _, share := range f.framework.Request(f.Job) {
		if share.Bytes > 0 {
			shares, bytes = append(shares, share), bytes+min(share.Bytes, size.Max)
		}
	}
	if bytes >= f.end.SizeBytes+size.MiB {
		return nil, 0
	}
	return shares, min(bytes, f.end.SizeBytes)
}

func (f *facts) requestedBytes() uint64 {
	_, bytes := f.request()
	return bytes
}

func (f *facts) overLimitBy(accounting string) bool {
	return slices.Contains(f.end.WouldKill, accounting)
}

func (f *facts) hasJVM() bool {
	return f.Job.MaxHeapBytes > 0 || f.heapPeak > 0 ||
		slices.ContainsFunc(f.end.Processes, func(p record.Process) bool {
			return p.Kind == record.Java && p.HeldBytes > f.parts.Total()/4
		})
}
