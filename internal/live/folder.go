package live

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/internal/flock"
)

const (
	statusPrefix = "container_"
	lockName     = "lock"
	lockPatience = 3 * time.Second
)

func folder(stateDir string) string { return filepath.Join(stateDir, "live") }

// Path names a container's status file.
func Path(stateDir, id string) string { return filepath.Join(folder(stateDir), id) }

// exclusively makes the folder if need be, and runs change while no other supervisor may. The lock's
// file is the one here that readers cannot open.
func exclusively(stateDir string, change func(dir string) error) error {
	dir := folder(stateDir)
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := os.Chmod(dir, 0o755); err != nil { // the umask is the caller's
		return err
	}
	lock, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := flock.Within(lock, lockPatience); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	return change(dir)
}

// own marks a status file as a living supervisor's until it is closed. Only a descriptor that is
// open for writing can take this lock, so no reader can fake it.
func own(file *os.File) error {
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
}

// owned asks after that lock, and takes none.
func owned(file *os.File) (bool, error) {
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	err := unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock)
	return lock.Type == unix.F_WRLCK, err
}

// eachStatus visits every status file, in order of name.
func eachStatus(dir string, visit func(file *os.File, alive bool) error) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), statusPrefix) || !entry.Type().IsRegular() {
			continue
		}
		// A file is gone once its container has ended, and private until its supervisor owns it.
		failed := visitStatus(filepath.Join(dir, entry.Name()), visit)
		if failed != nil && !errors.Is(failed, fs.ErrNotExist) && !errors.Is(failed, fs.ErrPermission) {
			err = errors.Join(err, fmt.Errorf("%q: %w", entry.Name(), failed))
		}
	}
	return err
}

func visitStatus(path string, visit func(file *os.File, alive bool) error) error {
	file, err := openToRead(path)
	if err != nil {
		return err
	}
	defer file.Close()
	alive, err := owned(file)
	if err != nil {
		return err
	}
	return visit(file, alive)
}

// openToRead does not trust the folder: with privilege = none it is not root's.
func openToRead(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}

func contents(file *os.File) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(file, 0, maxFileBytes))
}
