package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// Not under TMPDIR, which differs between users.
const lockPath = "/tmp/yarnshim-cluster.lock"

// takeLock waits until no other cluster runs. Two would starve each other on a small machine,
// and could pick the same ports.
func (c *Cluster) takeLock(ctx context.Context) (err error) {
	if c.lock, err = openLock(); err != nil {
		return err
	}
	locked := func() (bool, error) {
		err := syscall.Flock(int(c.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return false, nil
		}
		return true, err
	}
	if done, err := locked(); done {
		return err
	}
	c.options.Progress("waiting for another test cluster on this machine to stop")
	return poll(ctx, "the lock "+lockPath, locked)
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

// poll repeats check until it is done or fails.
func poll(ctx context.Context, what string, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		case <-time.After(50 * time.Millisecond):
		}
	}
}
