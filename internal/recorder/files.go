package recorder

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"yarnshim/internal/identity"
)

const (
	followLink = 0
	noLink     = unix.O_NOFOLLOW

	mostSettingsBytes = 512 << 10
)

// openAs opens a file of the job's with the job's rights. It must be the user's own plain file: a path
// through /proc/self could otherwise reach what only this process may read.
func openAs(u identity.Agent, path string, link int) (file *os.File, err error) {
	err = u.Do(func() error {
		// Not os.OpenFile, and not left non-blocking: Go would poll the file, which on FUSE can stop every goroutine.
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC|link, 0)
		if err != nil {
			return err
		}
		var st unix.Stat_t
		if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG || int(st.Uid) != u.UID || unix.SetNonblock(fd, false) != nil {
			unix.Close(fd)
			return errors.New("not a plain file of the job's user")
		}
		file = os.NewFile(uintptr(fd), path)
		return nil
	})
	return file, err
}

// readAs returns up to most bytes from the start or the end of a file, or nothing if it cannot be read.
func readAs(u identity.Agent, path string, whence int, most int64) []byte {
	file, err := openAs(u, path, followLink) // YARN links to what it localizes
	if err != nil {
		return nil
	}
	defer file.Close()
	if whence == io.SeekEnd {
		_, _ = file.Seek(-most, whence) // fails for a shorter file, which is then read whole
	}
	text, _ := io.ReadAll(io.LimitReader(file, most))
	return text
}
