package shim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/cgroup"
	"yarnshim/internal/guard"
	"yarnshim/internal/identity"
	"yarnshim/internal/live"
	"yarnshim/internal/state"
)

// stuckAfter is how long an enforcement loop may miss its beats, which come every few seconds.
const stuckAfter = 30 * time.Second

// liveContainer is a container whose supervisor lived when this call began.
type liveContainer struct {
	ID string
	state.Container
}

// sweep runs at the start of every call. It leaves no container without a working supervisor, and
// notes those that are alive. Its failures are not the call's.
func (n *node) sweep() {
	err := n.state.Each(func(e *state.Entry, orphan bool) {
		if !orphan && e.Supervisor <= 0 {
			return // still being written
		}
		if !orphan && !rouse(e) {
			n.live = append(n.live, liveContainer{e.ID, e.Container})
		} else if err := n.bury(e); err != nil {
			say(fmt.Sprintf("warning: cannot clean up after %s: %v", e.ID, err))
		}
	})
	if err != nil {
		say("warning: cannot read all of state.dir: " + err.Error())
	}
}

func (n *node) containerLedBy(pid int) *liveContainer {
	for i, c := range n.live {
		if c.Leader == pid && !c.Reported {
			return &n.live[i]
		}
	}
	return nil
}

// rouse continues a supervisor that was stopped. It kills one that stays silent, and reports whether
// the entry is then an orphan that is ours to bury.
func rouse(e *state.Entry) bool {
	_ = unix.Kill(e.Supervisor, unix.SIGCONT) // does nothing to a process that runs
	if !staysSilent(e) || !supervisorLives(e.Container) {
		return false
	}
	say("warning: the supervisor of " + e.ID + " is stuck, so it and its container are killed")
	_ = unix.Kill(e.Supervisor, unix.SIGKILL)
	_ = killRemains(e.Container) // even if the supervisor is too stuck to die
	e.Rest()
	return e.Lock()
}

// staysSilent waits a little, because after the whole machine was paused every supervisor looks stuck.
func staysSilent(e *state.Entry) bool {
	for deadline := time.Now().Add(6 * time.Second); e.Silence() > stuckAfter; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return true
		}
	}
	return false
}

// bury ends the container of a supervisor that died. Its true status went with the supervisor, which
// alone could collect it, so it cannot be handed to a new one.
func (n *node) bury(e *state.Entry) error {
	e.Rest()
	_ = os.Remove(live.Path(n.StateDir, e.ID)) // readers ignore one that stays
	err := killRemains(e.Container)
	if !e.Reported && e.PIDFile != "" {
		reportLost(e)
		e.Reported = true
		if err != nil {
			_ = e.Save() // so that the next attempt does not report again
		}
	}
	if err == nil && e.Cgroup != nil {
		err = e.Cgroup.Remove(500 * time.Millisecond)
	}
	if err != nil {
		return err
	}
	return e.Remove()
}

func killRemains(c state.Container) error {
	if c.Cgroup == nil {
		return nil
	}
	group, err := cgroup.Open(*c.Cgroup)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer group.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second) // every call waits for this
	defer cancel()
	return group.Kill(ctx)
}

// reportLost writes the exit-code file that a restarted NodeManager will look for, unless it is there.
func reportLost(e *state.Entry) {
	p, err := openPrivate(identity.User{UID: e.CallerUID, GID: e.CallerGID}, e.PIDFile)
	if err != nil {
		return // the NodeManager has finished with the container
	}
	defer p.dir.Close()
	status := exitKilled
	if stop := e.Stop(); stop.Asked() {
		status = stoppedStatus(stop, 0)
	} else if e.Condemned {
		status = guard.MemoryKill
	}
	if !p.has(p.exitFile()) {
		_ = p.writeStatus(status)
	}
}
