package clock

import (
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ReadAt fills a buffer from a file in state.dir. The call is raw, since waking the runtime's monitor thread would cost
// more than the read.
func ReadAt(file *os.File, buffer []byte, offset int64) error {
	return transfer(unix.SYS_PREAD64, file, buffer, offset)
}

// WriteAt writes all of a buffer, in the same way.
func WriteAt(file *os.File, buffer []byte, offset int64) error {
	return transfer(unix.SYS_PWRITE64, file, buffer, offset)
}

func transfer(call uintptr, file *os.File, buffer []byte, offset int64) error {
	n, _, errno := unix.RawSyscall6(call, file.Fd(), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)),
		uintptr(offset), 0, 0)
	switch {
	case errno != 0:
		return errno
	case int(n) < len(buffer):
		return io.ErrUnexpectedEOF
	}
	return nil
}
