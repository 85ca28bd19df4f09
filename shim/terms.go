package shim

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"yarnshim/cgroup"
	"yarnshim/internal/clock"
	"yarnshim/internal/guard"
	"yarnshim/internal/size"
)

// terms keeps a container's size, mode and kernel limit up to date.
type terms struct {
	guard.Terms
	launch *launch

	plugin      bool   // the size comes from the plugin, and not from the NodeManager's cgroup
	kernelLimit uint64 // as we last saw or set it
	ownLimit    bool   // we set it

	size  sizeReading
	sizes errand[sizeReading]
	modes errand[guard.Mode]
}

// settle finds the first terms. It fails rather than let an enforced container run with no limit.
func (t *terms) settle() (err error) {
	l := t.launch
	t.size, err = l.private.readSize()
	t.SizeBytes, t.plugin = t.size.bytes, !errors.Is(err, fs.ErrNotExist)
	if !t.plugin {
		if err = t.readKernelLimit(); err == nil && t.SizeBytes == 0 {
			err = errors.New("neither the plugin nor a memory cgroup gives it. In yarn-site.xml, set " +
				"yarn.nodemanager.container-executor.class to yarnshim.Executor, or set " +
				"yarn.nodemanager.resource.memory.enabled and resource.memory.enforced to true")
		}
	}
	switch {
	case err != nil && t.Mode == guard.Enforce:
		return fmt.Errorf("the container's size is unknown, so it was not started: %w", err)
	case err != nil:
		l.journal.note("The container's size is unknown, so it is not judged: " + err.Error())
	case t.Mode == guard.Enforce:
		return because(exitCgroup, cmp.Or(t.limitNode(), t.keepKernelLimit()))
	}
	return nil
}

func (t *terms) limitNode() error {
	l := t.launch
	if l.NodeLimitBytes != nil {
		if err := l.home.group.SetPoolLimit(*l.NodeLimitBytes); err != nil {
			return fmt.Errorf("cannot apply node.limit: %w", err)
		}
	}
	if l.NodeLimitBytes != nil || l.KernelLimitRatio != 0 {
		return l.home.group.DieTogether()
	}
	return nil
}

// period spaces the refreshes. The guard asks for a fresh one before a kill, but the kernel does not, so they
// come sooner where the NodeManager may write a limit.
func (t *terms) period() time.Duration {
	if t.launch.home.place.Adopted {
		return time.Second
	}
	return clock.Bar
}

// outgrown reports whether our kernel limit was set for a size that has since been replaced.
func (t *terms) outgrown() bool { return t.ownLimit && t.plugin && !t.size.current() }

// refresh reads the sources again. Before a kill it is fresh, and then waits longer and reads the cfg too.
func (t *terms) refresh(fresh bool) error {
	l, patience := t.launch, 50*time.Millisecond
	if fresh {
		patience = time.Second
		before := t.Mode
		if mode, ok := t.modes.run(patience, func() (guard.Mode, error) { return t.rereadMode(before) }); ok {
			t.Mode = mode
		}
	}
	if t.plugin && !t.size.current() {
		if now, ok := t.sizes.run(patience, l.private.readSize); ok {
			t.size.file.Close()
			t.size, t.SizeBytes = now, now.bytes
		}
	}
	if t.ownLimit && t.Mode == guard.Enforce {
		if oom, _ := l.home.group.OOM(); oom.OwnLimit {
			t.KernelKilledAtBytes = t.kernelLimit
		}
	}
	return t.keepKernelLimit()
}

// rereadMode ends enforcement on any hint, but begins it only on the word of a sound file that has stopped
// changing. A line that is missing, misspelt or not yet written must not kill what was only being observed.
func (t *terms) rereadMode(before guard.Mode) (guard.Mode, error) {
	now, err := t.launch.rereadSettings()
	if err != nil {
		return before, err
	}
	info, err := os.Stat(t.launch.configPath)
	settled := err == nil && time.Since(info.ModTime()).Abs() > 2*time.Second
	if mode := now.ModeFor(t.launch.user); mode == guard.Observe || now.ModeStated && now.Faults == nil && settled {
		return mode, nil
	}
	return before, nil
}

// readKernelLimit notices a limit that the NodeManager wrote. Without the plugin, that is the size.
func (t *terms) readKernelLimit() error {
	if !t.launch.home.place.Adopted {
		return nil
	}
	limit, err := t.launch.home.group.Limit()
	if err == nil && limit != t.kernelLimit {
		t.kernelLimit, t.ownLimit = limit, false
		if !t.plugin && limit != cgroup.NoLimit {
			t.SizeBytes = limit
		}
	}
	return err
}

// keepKernelLimit lifts the NodeManager's limit, which would cap page cache, or sets kernel.limit.ratio.
// In observe mode it only takes back a limit of our own.
func (t *terms) keepKernelLimit() error {
	if err := t.readKernelLimit(); err != nil {
		return err
	}
	want := uint64(float64(t.SizeBytes)*t.launch.KernelLimitRatio) &^ (size.MiB - 1) // so that it reads back the same
	if t.Mode != guard.Enforce {
		if want = cgroup.NoLimit; !t.ownLimit {
			return nil
		}
	}
	if want != t.kernelLimit && t.launch.home.group != nil {
		if err := t.launch.home.group.SetLimit(want); err != nil {
			return err
		}
		t.kernelLimit = want
	}
	t.ownLimit = t.kernelLimit != cgroup.NoLimit
	return nil
}

// errand reads from a disk without letting a hung one stall the enforcement loop.
type errand[T any] struct{ pending chan *T }

// run gives up on work after patience. While work is stuck, later calls wait for it and start no more.
func (e *errand[T]) run(patience time.Duration, work func() (T, error)) (value T, ok bool) {
	select {
	case <-e.pending: // out of date by now
		e.pending = nil
	default:
	}
	if e.pending == nil {
		e.pending = make(chan *T, 1)
		go func(done chan<- *T) {
			if value, err := work(); err == nil {
				done <- &value
			}
			close(done)
		}(e.pending)
	}
	select {
	case result := <-e.pending:
		if e.pending = nil; result != nil {
			return *result, true
		}
	case <-time.After(patience):
	}
	return value, false
}
