package shim

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/cgroup"
	"yarnshim/internal/guard"
	"yarnshim/internal/state"
	"yarnshim/procfs"
)

func proc() procfs.FS { return procfs.FS{Root: "/proc"} }

// confinement is the cgroup that holds a container. Its zero value follows the process tree instead.
type confinement struct {
	group *cgroup.Group
	place cgroup.Place
}

func (c confinement) container() guard.Container {
	if c.group == nil {
		return guard.Tree{Root: os.Getpid()}
	}
	return c.group
}

func (c confinement) release() error {
	if c.group == nil {
		return nil
	}
	return c.place.Remove(time.Minute)
}

// confine puts the held leader in its cgroups, and settles the terms that it will be held to.
func (l *launch) confine() error {
	offered, err := cgroup.Offer(l.cgroups, l.container, uint32(l.caller.UID))
	if err != nil {
		return fail(exitCgroup, "cannot use what cgroups= names: %w", err)
	}
	defer offered.Close()
	l.terms = terms{launch: l, Terms: guard.Terms{Mode: l.ModeFor(l.user), MarginPercent: l.MarginPercent}}
	if err := l.enterCgroup(offered); err != nil {
		// Without root it is normal to have no cgroup to write to. An observer must never cost a job.
		denied := l.Unprivileged && l.CgroupParent == cgroup.Self && l.NodeLimitBytes == nil && l.KernelLimitRatio == 0
		if !denied && l.terms.Mode == guard.Enforce {
			return fail(exitCgroup, "cannot limit the container: %w; check cgroup.parent, or run \"yarnshim doctor\"", err)
		}
		l.journal.note(fmt.Sprintf("No cgroup could be made (%v); %s.", err, guard.TreeCaveat))
	}
	if err := offered.Add(l.leader.PID); err != nil {
		return because(exitCgroup, err)
	}
	// Hadoop's monitor finds an orphan only under pid 1, so where it still enforces we leave orphans alone.
	if l.terms.Mode == guard.Enforce || l.home.group == nil {
		if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
			return fmt.Errorf("adopt the container's orphans: %w", err)
		}
	}
	return l.terms.settle()
}

func (l *launch) enterCgroup(offered *cgroup.Offered) error {
	layout, err := cgroup.Discover(proc())
	if err != nil {
		return err
	}
	own, unplaced := layout.Under(l.CgroupParent, l.container)
	place, err := offered.Adopt(layout, own)
	if err != nil {
		return err
	} else if unplaced != nil && !place.Adopted {
		return unplaced
	}
	l.entry.Cgroup = &place // before it exists, so that no crash can leak it
	if err := l.entry.Save(); err != nil {
		return err
	}
	group, err := cgroup.Create(&place)
	if err == nil {
		if err = l.entry.Save(); err == nil {
			err = group.Add(l.leader.PID)
		}
		if err != nil {
			group.Close()
			_ = place.Remove(0) // the first failure is the one to report
		}
	}
	if err != nil {
		l.entry.Cgroup = nil
		return errors.Join(err, l.entry.Save())
	}
	l.home = confinement{group, place}
	return nil
}

// reopen gives the processes of a container that another process supervises, and a function to call
// when done with them.
func reopen(c state.Container) (container guard.Container, done func(), err error) {
	if c.Cgroup != nil {
		group, err := cgroup.Open(*c.Cgroup)
		if err == nil {
			return group, group.Close, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	if !supervisorLives(c) {
		return nil, nil, fs.ErrNotExist
	}
	return guard.Tree{Root: c.Supervisor}, func() {}, nil
}

func supervisorLives(c state.Container) bool {
	p, err := proc().Process(c.Supervisor)
	return err == nil && p.Started == c.SupervisorStarted && p.Thread != 0
}
