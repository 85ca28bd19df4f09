package shim

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync"

	"yarnshim/cgroup"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/state"
	"yarnshim/procfs"
)

func proc() procfs.FS { return procfs.FS{Root: "/proc"} }

// confine puts the waiting leader in its cgroups, and finds its size and mode. The kernel waits about 10 ms before it
// moves a process, so unless the launch is refused before that, meanwhile is called during the move.
func (p preparer) confine(meanwhile func()) error {
	var offered *cgroup.Offered
	// Root's answer would tell the caller what is in folders closed to it.
	err := p.nm.WithFileRights(func() (err error) {
		offered, err = cgroup.Offer(p.request.cgroups, p.id, uint32(p.caller.UID))
		return err
	})
	if err != nil {
		return fail(exitCgroup, "cannot use what cgroups= names: %w", err)
	}
	defer offered.Close()
	p.limits = newLimitSource(p.node, p.request.user, p.private, &p.job)
	if err := p.createCgroup(offered); err != nil {
		if err := p.fallBackToProcessTree(err); err != nil {
			return err
		}
	}
	if err := p.findLimits(); err != nil {
		return err
	}
	var moving sync.WaitGroup
	var ownErr, offeredErr error
	moving.Go(func() {
		if p.job.Group != nil {
			ownErr = p.job.Group.Add(p.job.Leader.PID)
		}
		offeredErr = offered.Add(p.job.Leader.PID)
	})
	runtime.Gosched() // one goroutine runs at a time, and the wait must begin first
	meanwhile()
	moving.Wait()
	if ownErr != nil {
		if err := p.fallBackToProcessTree(ownErr); err != nil {
			return err
		}
	}
	return withStatus(exitCgroup, offeredErr)
}

func (p preparer) createCgroup(offered *cgroup.Offered) error {
	layout, err := cgroup.Discover(proc())
	if err != nil {
		return err
	}
	if p.PidsLimit != 0 && p.limits.Mode == guard.Enforce {
		layout = layout.WithPids()
	}
	own, unplaced := layout.Under(p.CgroupParent, p.id)
	place, err := offered.Adopt(layout, own)
	if err != nil {
		return err
	} else if unplaced != nil && !place.Adopted {
		return unplaced
	}
	p.entry.Cgroup = &place // before it exists, so that no crash can leak it
	if err := p.entry.Save(); err != nil {
		return err
	}
	if err := p.job.CreateCgroups(&place); err != nil {
		return err
	}
	return p.entry.Save()
}

// fallBackToProcessTree removes what was made of a cgroup. It fails unless the job may run without one.
func (p preparer) fallBackToProcessTree(cause error) error {
	p.job.DropCgroups()
	if p.entry.Cgroup != nil {
		p.entry.Cgroup = nil
		cause = errors.Join(cause, p.entry.Save())
	}
	// Without root it is normal to have no cgroup to write to. An observer must never cost a job.
	limited := p.NodeLimitBytes != nil || p.KernelLimitRatio != 0 || p.PidsLimit != 0
	denied := p.Unprivileged && p.CgroupParent == cgroup.Self && !limited
	if !denied && p.limits.Mode == guard.Enforce {
		return fail(exitCgroup, "cannot limit the container: %w; check cgroup.parent, or run \"yarnshim doctor\"",
			cause)
	}
	p.recording.note(fmt.Sprintf("No cgroup could be made (%v); %s.", cause, guard.TreeCaveat))
	return nil
}

func (p preparer) findLimits() error {
	switch err := p.limits.findSize(); {
	case err != nil && p.limits.Mode == guard.Enforce:
		return fmt.Errorf("the container's size is unknown, so it was not started: %w", err)
	case err != nil:
		p.recording.note("The container's size is unknown, so it is not judged: " + err.Error())
	case p.limits.Mode == guard.Enforce:
		return withStatus(exitCgroup, p.limits.setKernelLimits())
	}
	return nil
}

// openProcesses gives the processes of a container that another process supervises, and a function to call
// when done with them.
func openProcesses(c state.Container) (processes guard.Container, done func(), err error) {
	if c.Cgroup != nil {
		group, err := cgroup.Open(*c.Cgroup)
		if err == nil {
			return group, group.Close, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	if c.Docker || c.SupervisorProcess().State() == 0 { // a Docker container is not below its supervisor
		return nil, nil, fs.ErrNotExist
	}
	return guard.Tree{Root: c.Supervisor, Except: c.Recorder}, func() {}, nil
}
