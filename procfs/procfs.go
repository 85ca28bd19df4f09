// Package procfs reads what Linux says about processes and their memory.
//
// It needs only files that Linux 3.10 has. A process whose main thread has exited is read through a
// thread that still runs. A read that fails is an error, never a figure of zero.
package procfs

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"syscall"
)

// FS reads process files under Root, which is normally "/proc".
type FS struct{ Root string }

// Vanished reports whether err says only that the process has exited, which is routine.
func Vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH)
}

func (f FS) dir(pid int) string { return f.Root + "/" + strconv.Itoa(pid) }

// numbered lists the entries of a folder that are pids.
func numbered(dir string) ([]int, error) {
	d, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	names, err := d.Readdirnames(0)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// kilobytes turns a value such as "  12 kB" into bytes.
func kilobytes(value []byte) (uint64, error) {
	digits := bytes.TrimSuffix(bytes.TrimSpace(value), []byte(" kB"))
	n, err := strconv.ParseUint(string(digits), 10, 44) // 16 PiB, so that sums cannot overflow
	return n << 10, err
}
