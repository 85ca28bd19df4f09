package recorder

import (
	"errors"
	"io"
	"os"
	"syscall"

	"yarnshim/internal/identity"
)

const (
	followLink = 0
	noLink     = syscall.O_NOFOLLOW

	mostSettingsBytes = 512 << 10
)

// openAs opens a file of the job's with the job's rights. It must be the user's own plain file: a path
// through /proc/self could otherwise reach what only this process may read.
func openAs(u identity.User, path string, link int) (file *os.File, err error) {
	err = u.Do(func() (err error) {
		if file, err = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY|link, 0); err != nil {
			return err
		}
		if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || int(info.Sys().(*syscall.Stat_t).Uid) != u.UID {
			file.Close()
			return errors.New("not a plain file of the job's user")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// readAs returns up to most bytes from the start or the end of a file, or nothing if it cannot be read.
func readAs(u identity.User, path string, whence int, most int64) []byte {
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
