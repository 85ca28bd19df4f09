package main

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	page      = 4096
	readWrite = unix.PROT_READ | unix.PROT_WRITE
)

func (j job) reserve(mib, sharing int) []byte {
	return must(unix.Mmap(-1, 0, j.bytes(mib), readWrite, sharing|unix.MAP_ANON|unix.MAP_NORESERVE))
}

func (j job) private(mib int) []byte { return write(j.reserve(mib, unix.MAP_PRIVATE)) }

func (j job) shared(mib int) []byte { return write(j.reserve(mib, unix.MAP_SHARED)) }

func free(mem []byte) []byte {
	check(unix.Madvise(mem, unix.MADV_FREE))
	return mem
}

// file writes a file that has no name, so that a kill leaves nothing on the disk.
func (j job) file(mib int) *os.File {
	f := must(os.CreateTemp(j.dir, "workload-"))
	check(os.Remove(f.Name()))
	return j.fill(f, mib)
}

func (j job) fill(f *os.File, mib int) *os.File {
	block := make([]byte, j.bytes(1))
	for range mib {
		must(f.Write(block))
	}
	return f
}

func (j job) mapFile(mib, protection, sharing int) []byte {
	return must(unix.Mmap(int(j.file(mib).Fd()), 0, j.bytes(mib), protection, sharing))
}

//go:nosplit
func write(mem []byte) []byte {
	for i := 0; i < len(mem); i += page {
		mem[i]++
	}
	return mem
}

// read is not inlined, or the compiler would drop the loads when the sum is unused.
//
//go:nosplit
//go:noinline
func read(mem []byte) (sum byte) {
	for i := 0; i < len(mem); i += page {
		sum += mem[i]
	}
	return sum
}
