package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// Not under TMPDIR, which differs between users.
const lockPath = "/tmp/yarnshim-cluster.lock"

// takeLock waits until no other cluster runs. Two would starve each other on a small machine,
// and could pick the same ports.
func (c *Cluster) takeLock(ctx context.Context) (err error) {
	if c.lock, err = openLock(); err != nil {
		return err
	}
	if err := flock(c.lock, syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
		return err
	}
	c.options.Progress("waiting for another test cluster on this machine to stop")
	// The kernel queues those who block. Of several who poll, one can lose every time.
	locked := make(chan error, 1)
	go func() { locked <- flock(c.lock, syscall.LOCK_EX) }()
	select {
	case err := <-locked:
		return err
	case <-ctx.Done(): // the file is then closed, which gives up a lock that comes later
		return fmt.Errorf("waiting for the lock %s: %w", lockPath, context.Cause(ctx))
	}
}

func flock(file *os.File, how int) (err error) {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = syscall.Flock(int(fd), how) }); closed != nil {
		return closed
	}
	return err
}

// openLock avoids O_CREAT on a file that exists: fs.protected_regular refuses that for another user's.
func openLock() (*os.File, error) {
	f, err := os.OpenFile(lockPath, os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return os.OpenFile(lockPath, os.O_RDONLY|syscall.O_NOFOLLOW, 0)
	}
	if err != nil {
		return nil, err
	}
	return f, f.Chmod(0o644)
}
