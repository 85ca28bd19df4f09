package recorder

import (
	"bytes"
	"math"
	"slices"

	"yarnshim/internal/executor/guard"
	"yarnshim/internal/record"
	"yarnshim/internal/record/jvm"
	"yarnshim/internal/text/size"
	"yarnshim/procfs"
)

// scan is one pass over every process's smaps.
type scan struct {
	split     record.Split
	processes []record.Process
	mappings  []record.Mapping

	mappedShared   uint64 // that is no heap
	sharedHeaps    uint64
	processCount   int
	pythons        []uint64 // what each holds
	hasJVMOrPython bool     // there is a JVM or a Python
	ownShared      uint64   // the most that a process can map without mapping another container's
}

func (in *inspector) scan() (s scan) {
	var before guard.Reading
	in.r.update(func() { before = in.r.estimator.reading })
	reader, err := in.proc.SmapsReader()
	if err != nil {
		return s
	}
	s.ownShared = math.MaxUint64
	if before.Counted {
		s.ownShared = before.Held.SharedBytes
	}
	s.hasJVMOrPython = slices.ContainsFunc(in.members, func(m member) bool { return m.kind != record.Other })
	for _, m := range in.members {
		scanned := in.scanProcess(reader, m, &s)
		if !scanned && m.kind == record.Java && m.RSSBytes > before.Held.Bytes/4 {
			return scan{} // it has just exited, and a split without it would mislead
		}
	}
	if len(s.processes) > 0 {
		in.nameJobAfter(s.processes[0])
		in.r.update(func() { in.r.addScan(before, &s) })
	}
	return s
}

// processScan is what one process's file showed.
type processScan struct {
	java      *javaProcess // nil unless it is a JVM that is followed
	layout    jvm.Layout
	native    nativeLayout
	top       []procfs.Mapping // each named by mappingKind
	fileBytes uint64
}

func (in *inspector) scanProcess(reader *procfs.SmapsReader, m member, s *scan) bool {
	seen := processScan{java: in.findJVM(m)}
	// Advice can change only the main JVM's heap, so any other JVM counts as a child process.
	main := seen.java != nil && seen.java == in.job.main
	reader.Visit = func(mapping procfs.Mapping) {
		in.job.detectLibrary(mapping.Name)
		listed := mapping
		listed.ShmemBytes = min(listed.ShmemBytes, s.ownShared)
		seen.add(listed)
		seen.native.add(mapping)
		if main {
			seen.layout.Add(mapping)
		}
	}
	usage, err := reader.Usage(m.Process)
	now, gone := in.proc.Process(m.PID)
	if err != nil || gone != nil || now.Thread == 0 {
		return false
	}
	usage = usage.Within(max(m.RSSBytes, now.RSSBytes) + guard.CounterLag())
	var heap jvm.Heap
	if seen.java != nil {
		in.openCounters(seen.java)
	}
	if main {
		heap = seen.layout.Heap(seen.java.maxHeapBytes(), seen.java.counters.CommittedBytes())
	} else if m.kind == record.Java && in.job.main != nil {
		m.kind = record.Other
	}
	s.split.File += seen.fileBytes
	s.add(m, usage, heap)
	s.split.Untouched += seen.native.untouched(heap)
	if main || !s.hasJVMOrPython {
		seen.native.addKinds(&s.split, heap)
	}
	s.addMappings(m.PID, seen.top, heap)
	return true
}

func (p *processScan) add(m procfs.Mapping) {
	p.fileBytes += m.FileBytes
	if p.java != nil && p.java.path == "" && bytes.Contains(m.Name, []byte("/hsperfdata_")) {
		p.java.path = string(m.Name)
	}
	held := func(m procfs.Mapping) uint64 { return m.HeldBytes() }
	if held(m) > 0 && (len(p.top) < maxListed || held(m) > held(p.top[maxListed-1])) {
		m.Name = []byte(mappingKind(m))
		p.top = largest(append(p.top, m), held)
	}
}

const javaHeap = "Java heap"

// mappingKind never gives a file's name, which the job chose and which could be a secret.
func mappingKind(m procfs.Mapping) string {
	switch {
	case jvm.IsSharedHeap(m):
		return javaHeap
	case m.Shmem && bytes.HasPrefix(m.Name, []byte("/dev/shm/")):
		return "/dev/shm"
	case m.Shmem:
		return "shared memory"
	case string(m.Name) == "[heap]":
		return "malloc's heap"
	case string(m.Name) == "[stack]":
		return "stack"
	case bytes.HasPrefix(m.Name, []byte("/")):
		return "written copy of a file"
	}
	return "anonymous"
}

func (s *scan) add(m member, u procfs.Usage, heap jvm.Heap) {
	private, shared := u.HeldBytes()-u.ShmemBytes, u.ShmemBytes
	if heap.SharedBytes > 0 {
		s.sharedHeaps, shared = s.sharedHeaps+heap.SharedBytes, size.Subtract(shared, heap.HeldBytes)
	} else {
		s.split.Heap, private = s.split.Heap+heap.HeldBytes, size.Subtract(private, heap.HeldBytes)
	}
	s.mappedShared += shared
	switch {
	case m.kind == record.Java || !s.hasJVMOrPython:
		s.split.Native += private
	case m.kind == record.Python:
		s.split.Python += private
		s.pythons = append(s.pythons, private)
	default:
		s.split.Other += private
	}
	if !guard.IsYoungFork(m.Process) {
		s.split.RSS += u.RSSBytes
		s.split.Hadoop28 += u.Hadoop28Bytes
		s.split.Hadoop29 += u.Hadoop29Bytes
	}
	u.ShmemBytes = min(u.ShmemBytes, s.ownShared)
	p := record.Process{PID: m.PID, Name: processName(m.Process), Kind: m.kind, HeldBytes: u.HeldBytes()}
	s.processCount++
	s.processes = largest(append(s.processes, p), func(p record.Process) uint64 { return p.HeldBytes })
}

// addMappings lists a heap as one mapping, however many it is.
func (s *scan) addMappings(pid int, top []procfs.Mapping, heap jvm.Heap) {
	if heap.HeldBytes > 0 {
		held := max(heap.HeldBytes, heap.SharedBytes)
		s.mappings = append(s.mappings, record.Mapping{PID: pid, Name: javaHeap, HeldBytes: held})
	}
	for _, m := range top {
		if held := heap.HeldOutside(m); held > 0 && string(m.Name) != javaHeap {
			s.mappings = append(s.mappings, record.Mapping{PID: pid, Name: string(m.Name), HeldBytes: held})
		}
	}
	s.mappings = largest(s.mappings, func(m record.Mapping) uint64 { return m.HeldBytes })
}

// addScan completes a split with what only the counters show, and notes it.
func (r *Recorder) addScan(before guard.Reading, s *scan) {
	split := s.split
	if !r.estimator.reading.Counted {
		split.Heap, split.Shared = split.Heap+s.sharedHeaps, s.mappedShared
		r.estimator.calibrate(before, split.Total())
	} else {
		held := r.estimator.reading.Held
		if before.Held.Bytes > held.Bytes {
			held = before.Held
		}
		split.Parts = s.partsOf(held)
		s.scaleLists(held.Bytes)
	}
	scaleToFit(split.Native, &split.Code, &split.Stacks, &split.Arenas)
	split.Workers = countLarge(s.pythons)
	split.T = r.now()
	if r.ended {
		split.T = r.totals.T
	}
	r.timeline.addSplit(split)
	r.heap = split.Heap
	r.noteCharge(guard.RSS, split.RSS)
	r.noteCharge(guard.Hadoop28, split.Hadoop28)
	r.noteCharge(guard.Hadoop29, split.Hadoop29)
}

// countLarge counts the processes that hold at least a third of what the largest does.
func countLarge(held []uint64) (count uint64) {
	if len(held) == 0 {
		return 0
	}
	least := max(slices.Max(held)/3, 16*size.MiB)
	for _, bytes := range held {
		if bytes >= least {
			count++
		}
	}
	return count
}

// partsOf divides held memory. The processes' own parts are cut down together if smaps showed more than the
// whole, as it does when memory moves while it is read.
func (s *scan) partsOf(held guard.Held) record.Parts {
	p := s.split.Parts
	p.Shared, p.Locked, p.Kernel = held.SharedBytes, held.LockedBytes, held.KernelBytes
	scaleToFit(size.Subtract(held.Bytes, p.Shared+p.Locked+p.Kernel), &p.Heap, &p.Native, &p.Python, &p.Other)
	heaps := min(s.sharedHeaps, size.Subtract(p.Shared, s.mappedShared))
	p.Heap, p.Shared = p.Heap+heaps, p.Shared-heaps
	return p
}

func (s *scan) scaleLists(whole uint64) {
	var processes, mappings []*uint64
	for i := range s.processes {
		processes = append(processes, &s.processes[i].HeldBytes)
	}
	for i := range s.mappings {
		mappings = append(mappings, &s.mappings[i].HeldBytes)
	}
	scaleToFit(whole, processes...)
	scaleToFit(whole, mappings...)
}

// scaleToFit scales parts down until their sum is within the whole.
func scaleToFit(whole uint64, parts ...*uint64) {
	var sum uint64
	for _, part := range parts {
		sum += *part
	}
	if sum <= whole {
		return
	}
	for _, part := range parts {
		*part = uint64(float64(*part) / float64(sum) * float64(whole))
	}
}
