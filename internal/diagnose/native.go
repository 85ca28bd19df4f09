package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// nativeParts divides the native part at the highest split.
type nativeParts struct{ metaspace, code, stacks, arenas, rest uint64 }

func (f *facts) nativeParts() (n nativeParts) {
	n.rest = f.parts.Native
	take := func(bytes uint64) uint64 {
		bytes = min(bytes, n.rest)
		n.rest -= bytes
		return bytes
	}
	n.code, n.stacks, n.arenas = take(f.split.Code), take(f.split.Stacks), take(f.split.Arenas)
	n.metaspace = take(max(f.jvmAt(f.split.T).Metaspace, f.jvmAt(f.split.T).ClassBytes))
	return n
}

// jvmAt is the main JVM's first reading from some time on, or else its last.
func (f *facts) jvmAt(t record.Millis) record.JVM {
	if i := sort.Search(len(f.mainJVM), func(i int) bool { return f.mainJVM[i].T >= t }); i < len(f.mainJVM) {
		return f.mainJVM[i]
	}
	return f.lastJVM
}

// nativeKind names the kind of native memory that is furthest above what any JVM needs. It is empty for direct
// buffers and libraries, which nothing outside the JVM can tell apart.
func (f *facts) nativeKind() Detail {
	n, usual := f.nativeParts(), f.jvmOwnBytes()/2
	classes, rest := size.Subtract(n.metaspace+n.code, usual), size.Subtract(n.rest, usual)
	switch largest := max(classes, n.stacks, n.arenas, rest); {
	case f.fallsAtGC():
		return FreedAtGC
	case largest == rest || largest == n.arenas && f.libraryNote() != "": // whose threads hold their data there
		return ""
	case largest == classes:
		return Classes
	case largest == n.stacks:
		return Stacks
	}
	return Arenas
}

// fallsAtGC reports whether non-heap memory fell by much at collections, and only then.
func (f *facts) fallsAtGC() bool {
	falls := slices.DeleteFunc(findFalls(f.heldLevels()), func(fall fall) bool {
		return fall.from.bytes-fall.to.bytes < float64(max(f.nonHeapPeak/5, f.heapFall(fall)*2))
	})
	if len(falls) < 2 || len(f.mainJVM) == 0 {
		return false
	}
	old := func(j record.JVM) uint64 { return j.OldGCs }
	all := func(j record.JVM) uint64 { return j.OldGCs + j.YoungGCs }
	return f.coincide(falls, old) || f.coincide(falls, all)
}

// heapFall is how much of a fall may have been the heap's, whose size is read less often.
func (f *facts) heapFall(fall fall) uint64 {
	after := sort.Search(len(f.Splits), func(i int) bool { return f.Splits[i].T > fall.to.t })
	before := sort.Search(len(f.Splits), func(i int) bool { return f.Splits[i].T > fall.from.t }) - 1
	if before < 0 || after == len(f.Splits) {
		return 0
	}
	return size.Subtract(f.Splits[before].Heap, f.Splits[after].Heap)
}

// coincide reports whether a collection came with each fall, and few came at other times.
func (f *facts) coincide(falls []fall, collections func(record.JVM) uint64) bool {
	const slack = 1500 // between readings of the JVM's counters
	var during uint64
	for _, fall := range falls {
		last := sort.Search(len(f.mainJVM), func(i int) bool { return f.mainJVM[i].T > fall.from.t-slack }) - 1
		count := size.Subtract(collections(f.jvmAt(fall.to.t+slack)), collections(f.mainJVM[max(last, 0)]))
		if count == 0 {
			return false
		}
		during += count
	}
	sinceLast := size.Subtract(collections(f.lastJVM), collections(f.jvmAt(falls[len(falls)-1].to.t+slack)))
	return sinceLast == 0 && during <= 4*uint64(len(falls))
}

func (f *facts) nativeName(kind Detail) string {
	if !f.hasJVM() && kind == "" {
		return "The program"
	}
	return cmp.Or(map[Detail]string{
		Classes: "Metaspace and compiled code", Stacks: "Thread stacks",
		Arenas:    "Native memory in several of malloc's arenas",
		FreedAtGC: "Native memory that is freed only at a GC",
	}[kind], "Native memory")
}

func nativeCure(kind Detail) string {
	return map[Detail]string{
		Classes:   "find what keeps loading classes",
		Stacks:    "use fewer threads or smaller stacks",
		Arenas:    "try MALLOC_ARENA_MAX=1 or jemalloc",
		FreedAtGC: "close or dispose of the objects that own it",
	}[kind]
}

func (f *facts) describeNative(kind Detail) string {
	n := f.nativeParts()
	directLimit := cmp.Or(f.Job.MaxDirectBytes, f.Job.MaxHeapBytes)
	switch {
	case kind == FreedAtGC:
		return "It fell at each earlier GC, so it waits for finalizers or cleaners. " +
			"A heap with room to spare is seldom collected."
	case kind == Classes:
		return "Metaspace and compiled code were " + size.Format(n.metaspace+n.code) + " of that."
	case kind == Stacks:
		return sentences("Thread stacks were "+size.Format(n.stacks)+" of that.", f.describeThreads())
	case kind == Arenas:
		return "The arenas held " + size.Format(n.arenas) + " of that. The allocator does not reuse in one arena " +
			"what was freed in another; how much of it is free cannot be seen from outside."
	case !f.hasJVM() || f.libraryNote() != "" || f.end.Log == nil: // the first release did not divide it
		return ""
	case size.Subtract(n.rest, f.jvmOwnBytes()) > directLimit:
		return "That is more than direct buffers may take, so look for a native library or Unsafe."
	}
	return "Most of it is direct buffers or a native library's."
}

func (f *facts) describeThreads() string {
	var most uint64
	for _, j := range f.mainJVM {
		most = max(most, j.Threads)
	}
	if most == 0 {
		return ""
	}
	return fmt.Sprintf("The JVM had up to %d threads.", most)
}

func (f *facts) nativeEvidence(cause Cause) string {
	n := f.nativeParts()
	names := []string{"metaspace", "compiled code", "thread stacks", "large arenas of malloc"}
	parts := listSizes(names, n.metaspace, n.code, n.stacks, n.arenas)
	if cause != Native || !f.hasParts || parts == "" {
		return ""
	}
	return "Of the native memory: " + parts + ", and " + size.Format(n.rest) + " of other kinds."
}
