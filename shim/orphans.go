package shim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"yarnshim/cgroup"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/identity"
	"yarnshim/internal/executor/livefiles"
	"yarnshim/internal/executor/sharefiles"
	"yarnshim/internal/executor/state"
)

// cleanUpOrphans runs at the start of every call. It leaves no container without a working supervisor, and
// notes those that are alive. It waits for no container, and its failures are not the call's.
func (n *node) cleanUpOrphans() {
	working := func(id string, leader int) { n.live = append(n.live, liveContainer{id, leader, true}) }
	err := n.state.Each(working, func(e *state.Entry, orphan bool) {
		if !orphan && e.Supervisor <= 0 {
			return // still being written
		}
		if !orphan {
			orphan = resumeOrKillSupervisor(e)
		}
		switch {
		case orphan:
			if err := n.cleanUpOrphan(e); err != nil {
				printError(fmt.Sprintf("warning: cannot clean up after %s: %v", e.ID, err))
			}
		case e.Reported:
			n.live = append(n.live, liveContainer{id: e.ID})
		default:
			n.live = append(n.live, liveContainer{id: e.ID, leader: e.Leader})
		}
	})
	if err != nil {
		printError("warning: cannot read all of state.dir: " + err.Error())
	}
}

// resumeOrKillSupervisor continues a supervisor that was stopped. It kills one that is stuck, and reports whether
// the entry is then an orphan that is ours to clean up.
func resumeOrKillSupervisor(e *state.Entry) bool {
	if resumeSupervisor(e) || !e.Stuck() {
		return false
	}
	printError("warning: the supervisor of " + e.ID + " is stuck, so it and its container are killed")
	e.SupervisorProcess().Signal(unix.SIGKILL)
	_ = killRemaining(e.Container) // even if the supervisor is too stuck to die
	e.StopHeartbeat()
	return e.Lock()
}

// resumeSupervisor continues a supervisor that was stopped, and reports whether it was.
func resumeSupervisor(e *state.Entry) bool {
	stopped := e.SupervisorProcess().State() == 'T'
	if stopped {
		e.SupervisorProcess().Signal(unix.SIGCONT)
	}
	return stopped
}

// cleanUpOrphan ends the container of a supervisor that died. Its true status went with the supervisor, which
// alone could collect it, so it cannot be handed to a new one. While its processes are dying, or cannot be
// killed, the entry stays for a later call, and "yarnshim doctor" shows it.
func (n *node) cleanUpOrphan(e *state.Entry) error {
	e.StopHeartbeat()
	_ = os.Remove(livefiles.StatusPath(n.StateDir, e.ID)) // readers ignore one that stays
	_ = os.Remove(sharefiles.Path(n.StateDir, e.ID))
	left := killRemaining(e.Container)
	if left == nil && e.Cgroup != nil {
		left = e.Cgroup.Remove(0)
	}
	if !e.Reported && e.PIDFile != "" && !outlivesSupervisor(e.Container) {
		// A hung disk holds up one call.
		_ = withTimeout(diskTimeout, func() error { writeMissingExitCode(e); return nil })
		e.Reported = true
		if left != nil {
			return e.Save() // so that the next attempt does not report again
		}
	}
	if left == nil {
		return e.Remove()
	}
	return nil // the entry stays, which is no failure of this call
}

// outlivesSupervisor is true of an observed Docker container, whose exit code the delegate still collects.
func outlivesSupervisor(c state.Container) bool { return c.Observed && !c.OverLimit }

func killRemaining(c state.Container) error {
	if c.Cgroup == nil || outlivesSupervisor(c) {
		return nil
	}
	group, err := cgroup.Open(*c.Cgroup)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer group.Close()
	ctx, cancel := context.WithCancel(context.Background())
	cancel() // so that Kill does not wait
	return group.Kill(ctx)
}

// writeMissingExitCode writes the exit-code file that a restarted NodeManager will look for, unless it is there.
func writeMissingExitCode(e *state.Entry) {
	p, err := openPrivateDir(identity.User{UID: e.CallerUID, GID: e.CallerGID}, e.PIDFile)
	if err != nil {
		return // the NodeManager has finished with the container
	}
	defer p.dir.Close()
	status := exitKilled
	if stop := e.Stop(); stop.Asked() {
		status = stoppedStatus(stop, 0)
	} else if e.OverLimit {
		status = guard.MemoryKill
	}
	if !p.has(p.exitFile()) {
		_ = p.writeStatus(status)
	}
}
