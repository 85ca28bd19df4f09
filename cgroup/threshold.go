package cgroup

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// NotifyAtUsage gives a channel that closes when the group's usage crosses a threshold. It does not wait for the kernel
// to start watching, which takes tens of milliseconds. When ctx ends, the kernel stops.
//
// Only cgroup v1 can do this, and elsewhere the channel never closes. The kernel checks the threshold when it
// charges the job's own pages, and not when it charges kernel memory.
func (g *Group) NotifyAtUsage(ctx context.Context, bytes uint64) (crossed <-chan struct{}) {
	if g.memory.v2 {
		return nil
	}
	control, err := g.memory.open("cgroup.event_control", unix.O_WRONLY)
	if err != nil {
		return nil
	}
	usage, err1 := g.memory.open(g.memory.usageFile(), unix.O_RDONLY)
	fd, err2 := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	events := os.NewFile(uintptr(fd), "threshold")
	fired := make(chan struct{})
	go func() {
		defer events.Close()
		err := errors.Join(err1, err2)
		if err == nil {
			_, err = fmt.Fprintf(control, "%d %d %d", fd, usage.Fd(), bytes)
		}
		control.Close()
		usage.Close()
		if err != nil {
			return
		}
		defer context.AfterFunc(ctx, func() { events.Close() })()
		if _, err := events.Read(make([]byte, 8)); err == nil {
			close(fired)
		}
	}()
	return fired
}
