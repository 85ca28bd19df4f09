package procfs

// Usage is a sum over mappings, of one process or of many.
type Usage struct {
	// The parts of held memory. A page that several processes map is divided among them.
	AnonBytes     uint64 // lazily freed pages included
	LazyFreeBytes uint64 // the most of AnonBytes that can have been handed back with MADV_FREE
	ShmemBytes    uint64
	SwapBytes     uint64 // 0 before Linux 4.3, which cannot divide swapped pages

	// What Hadoop's monitor would charge.
	RSSBytes      uint64
	Hadoop28Bytes uint64 // its smaps formula up to 2.8
	Hadoop29Bytes uint64 // its smaps formula from 2.9
}

// HeldBytes is the anonymous and shared memory that the mappings show, in RAM or swap, less what was
// lazily freed. It never overstates.
func (u Usage) HeldBytes() uint64 { return u.AnonBytes - u.LazyFreeBytes + u.ShmemBytes + u.SwapBytes }

// Add adds another usage to u.
func (u *Usage) Add(other Usage) {
	u.AnonBytes += other.AnonBytes
	u.LazyFreeBytes += other.LazyFreeBytes
	u.ShmemBytes += other.ShmemBytes
	u.SwapBytes += other.SwapBytes
	u.RSSBytes += other.RSSBytes
	u.Hadoop28Bytes += other.Hadoop28Bytes
	u.Hadoop29Bytes += other.Hadoop29Bytes
}

// Mapping is one range of a process's addresses.
type Mapping struct {
	Start, End, Offset uint64
	Writable, Shmem    bool
	Name               []byte // chosen by the process; empty for plain anonymous memory
	FileBytes          uint64 // its share of the file's resident pages
	Usage
}

// mapping is one entry of smaps, in bytes.
type mapping struct {
	readOnlyShared, shmem bool

	rss, pss, sharedDirty, privateClean, privateDirty, anonymous, lazyFree, swapPss uint64
}

func (m mapping) usage() Usage {
	anon := m.anonShare()
	u := Usage{
		AnonBytes: anon,
		// The kernel reports LazyFree in full to every process that shares a page, so a plain sum would
		// hide real memory. This process's part cannot exceed its share of the pages that are not dirty.
		LazyFreeBytes: min(m.lazyFree, anon-min(m.privateDirty, anon)),
		SwapBytes:     m.swapPss,
		RSSBytes:      m.rss,
	}
	if m.shmem {
		u.ShmemBytes = m.pss - anon
	}
	if !m.readOnlyShared {
		u.Hadoop28Bytes = min(m.sharedDirty, m.pss) + m.privateClean + m.privateDirty
		u.Hadoop29Bytes = m.anonymous
	}
	return u
}

// anonShare is the anonymous part of Pss. It is exact unless a private file mapping mixes file pages
// with written copies. Then it is the least that the part can be.
func (m mapping) anonShare() uint64 {
	file := m.rss - min(m.anonymous, m.rss)
	return min(max(m.pss-min(file, m.pss), m.privateDirty), m.anonymous, m.pss)
}
