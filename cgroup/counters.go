package cgroup

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Counters are the kernel's running totals for a group. They cost the same to read at any size, count
// each page once, and can lag by about 256 KiB for each CPU.
type Counters struct {
	AnonBytes        uint64 // lazily freed pages included
	ShmemBytes       uint64 // mapped or not
	AnonListBytes    uint64 // anonymous and shared pages that are neither lazily freed nor locked
	UnevictableBytes uint64 // locked pages, of files too
	CacheBytes       uint64 // page cache that the kernel can take back
	SwapBytes        uint64 // may include pages that are also in RAM
	SwapOnlyBytes    uint64 // certainly not in RAM
}

// Counters reads the totals. One goroutine may call it at a time.
func (g *Group) Counters() (Counters, error) {
	if err := g.openCounters(); err != nil {
		return Counters{}, err
	}
	// v2 keeps swap in a file of its own. Pages that move between the two readings must not count twice.
	before, err1 := g.swapBytes()
	text, err2 := g.reread(g.stat)
	stat, err3 := parseStat(text, g.memory.v2)
	after, err4 := g.swapBytes()
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return Counters{}, fmt.Errorf("read the counters of cgroup %q: %w", g.memory.path, err)
	}
	if g.memory.v2 {
		return stat.unified(min(before, after)), nil
	}
	return stat.legacy(), nil
}

// SharedMemoryLeft is what an empty group is still charged for. It waits a little while the figure falls,
// because the kernel frees some of it in the background.
func (g *Group) SharedMemoryLeft() uint64 {
	before := uint64(1<<64 - 1)
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		now, _ := g.Counters()
		if now.ShmemBytes < 1<<20 || now.ShmemBytes >= before || time.Now().After(deadline) {
			return now.ShmemBytes
		}
		before = now.ShmemBytes
	}
}

func (g *Group) openCounters() (err error) {
	if g.stat == nil {
		g.buffer = make([]byte, 8<<10)
		g.swap, _ = g.memory.open("memory.swap.current", unix.O_RDONLY) // absent on v1, and without swap accounting
		g.stat, err = g.memory.open("memory.stat", unix.O_RDONLY)
	}
	return err
}

// reread makes a raw call, since waking the runtime's monitor thread would cost more than the reading.
// The kernel gives the whole of such a file to one call that has room for it.
func (g *Group) reread(f *os.File) ([]byte, error) {
	for {
		n, _, errno := unix.RawSyscall6(unix.SYS_PREAD64, f.Fd(), uintptr(unsafe.Pointer(&g.buffer[0])), uintptr(len(g.buffer)), 0, 0, 0)
		switch {
		case errno != 0 && errno != unix.EINTR:
			return nil, errno
		case errno == 0 && int(n) < len(g.buffer):
			return g.buffer[:n], nil
		case errno == 0:
			g.buffer = make([]byte, 2*n)
		}
	}
}

func (g *Group) swapBytes() (uint64, error) {
	if g.swap == nil {
		return 0, nil
	}
	text, err := g.reread(g.swap)
	if err != nil {
		return 0, err
	}
	return parseCount(text)
}

func parseCount(text []byte) (uint64, error) {
	n, err := strconv.ParseUint(string(bytes.TrimSpace(text)), 10, 64)
	if n >= 1<<60 { // old kernels print a total that is briefly negative as unsigned
		n = 0
	}
	return n, err
}

type memoryStat struct {
	anon, shmem, cache, swap, swapCached, unevictable  uint64
	activeAnon, inactiveAnon, activeFile, inactiveFile uint64

	hasAnon, hasShmem, hasSwapCached bool
}

func parseStat(text []byte, v2 bool) (s memoryStat, err error) {
	for line := range bytes.Lines(text) {
		key, value, _ := bytes.Cut(line, []byte(" "))
		key, total := bytes.CutPrefix(key, []byte("total_")) // on v1, only these include child cgroups
		if total == v2 {
			continue
		}
		if field := s.field(key); field != nil {
			if *field, err = parseCount(value); err != nil {
				return s, err
			}
		}
	}
	if !s.hasAnon {
		return s, errors.New("memory.stat gives no anonymous memory")
	}
	return s, nil
}

func (s *memoryStat) field(key []byte) *uint64 {
	switch string(key) {
	case "anon", "rss":
		s.hasAnon = true
		return &s.anon
	case "shmem":
		s.hasShmem = true
		return &s.shmem
	case "swapcached":
		s.hasSwapCached = true
		return &s.swapCached
	case "cache":
		return &s.cache
	case "swap":
		return &s.swap
	case "unevictable":
		return &s.unevictable
	case "active_anon":
		return &s.activeAnon
	case "inactive_anon":
		return &s.inactiveAnon
	case "active_file":
		return &s.activeFile
	case "inactive_file":
		return &s.inactiveFile
	}
	return nil
}

func (s memoryStat) inRAM() Counters {
	return Counters{
		AnonBytes: s.anon, ShmemBytes: s.shmem, UnevictableBytes: s.unevictable,
		AnonListBytes: s.activeAnon + s.inactiveAnon, CacheBytes: s.activeFile + s.inactiveFile,
	}
}

// legacy reads v1, which charges a page to swap only once it has left RAM.
func (s memoryStat) legacy() Counters {
	c := s.inRAM()
	c.SwapBytes, c.SwapOnlyBytes = s.swap, s.swap
	if !s.hasShmem {
		// Before Linux 4.12, shared memory shows only as cache that is on the anonymous lists.
		c.ShmemBytes = min(less(c.AnonListBytes, s.anon), less(s.cache, c.CacheBytes))
	}
	return c
}

// unified reads v2, which also charges swap for a page that is in both places.
func (s memoryStat) unified(swap uint64) Counters {
	c := s.inRAM()
	both := s.swapCached
	if !s.hasSwapCached { // before Linux 5.12 any page in RAM might be one of them
		both = c.AnonListBytes + c.UnevictableBytes
	}
	c.SwapBytes, c.SwapOnlyBytes = swap, less(swap, both)
	return c
}

func less(a, b uint64) uint64 { return a - min(a, b) }
