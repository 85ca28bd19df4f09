package recorder

import (
	"yarnshim/internal/record"
	"yarnshim/internal/record/jvm"
	"yarnshim/internal/text/size"
	"yarnshim/procfs"
)

const (
	// Each of glibc's arenas but the first is a chain of aligned blocks of this size. Only the last block of a chain
	// has much of it still without access.
	arenaBlockBytes = 64 * size.MiB
	largeArenaBytes = 8 * size.MiB
	manyArenas      = 3

	// A thread's stack lies just above a few pages without access.
	maxGuardBytes = 32 << 10
	maxStackBytes = 64 * size.MiB

	largeAllocationBytes = 32 * size.MiB
	maxCandidates        = 1024
)

// nativeLayout tells the kinds of a process's anonymous memory apart by the shapes of its mappings.
type nativeLayout struct {
	previous     procfs.Mapping // without its name
	previousAnon bool
	guardBytes   uint64 // that end where the next mapping starts

	code, stacks uint64
	// These may yet turn out to be parts of a Java heap.
	arenas, partlyTouched []addressed
}

type addressed struct{ address, bytes uint64 }

func (l *nativeLayout) add(m procfs.Mapping) {
	anon, length, adjacent := len(m.Name) == 0, m.End-m.Start, m.Start == l.previous.End
	guardBytes := l.guardBytes
	if l.guardBytes = 0; !adjacent {
		guardBytes = 0
	}
	switch {
	case !anon:
	case m.Executable:
		l.code += m.HeldBytes()
	case !m.Writable:
		l.guardBytes = length
		if adjacent && l.previousAnon {
			l.addArena(l.previous, m)
		}
	case guardBytes > 0 && guardBytes <= maxGuardBytes && length <= maxStackBytes && m.Start%arenaBlockBytes != 0:
		l.stacks += m.HeldBytes()
	case length >= largeAllocationBytes && m.HeldBytes() >= largeAllocationBytes/4:
		untouched := size.Subtract(length, m.AnonBytes+m.SwapBytes)
		l.partlyTouched = appendCandidate(l.partlyTouched, addressed{m.Start, untouched})
	}
	l.previous, l.previousAnon = m, anon
	l.previous.Name = nil
}

// addArena takes a mapping and the one without access that follows it.
func (l *nativeLayout) addArena(used, rest procfs.Mapping) {
	aligned := used.Start%arenaBlockBytes == 0 && rest.End >= used.End+arenaBlockBytes-used.End%arenaBlockBytes
	if used.Writable && aligned && rest.End-rest.Start >= size.MiB && used.HeldBytes() >= largeArenaBytes {
		l.arenas = appendCandidate(l.arenas, addressed{used.Start, used.HeldBytes()})
	}
}

func appendCandidate(list []addressed, a addressed) []addressed {
	if len(list) == maxCandidates {
		return list
	}
	return append(list, a)
}

func sumOutside(heap jvm.Heap, list []addressed) (bytes uint64, count int) {
	for _, a := range list {
		if !heap.Contains(a.address) {
			bytes, count = bytes+a.bytes, count+1
		}
	}
	return bytes, count
}

func (l *nativeLayout) addKinds(split *record.Split, heap jvm.Heap) {
	split.Code, split.Stacks = split.Code+l.code, split.Stacks+l.stacks
	if bytes, count := sumOutside(heap, l.arenas); count >= manyArenas {
		split.Arenas += bytes
	}
}

// untouched is what the process is about to hold if it is in the middle of filling a large allocation.
func (l *nativeLayout) untouched(heap jvm.Heap) uint64 {
	bytes, _ := sumOutside(heap, l.partlyTouched)
	return bytes
}
