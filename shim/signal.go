package shim

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/signals"
)

// signalRequest signals the container that a pid leads, or led.
type signalRequest struct {
	users
	pid, signal int
}

func (r signalRequest) serve(n *node) (int, error) {
	sig := unix.Signal(r.signal)
	if r.pid <= 1 { // kill would take -1 for every process
		return exitNoSuchProcess, nil
	}
	// Stops and probes must work while the directory is down, and they reach nothing without a further check.
	unverified := n.checkSignaller()
	switch {
	case errors.Is(unverified, errWrongCaller):
		return 0, unverified
	case unverified == nil && sig == unix.SIGTERM:
		n.state.ReservePID(r.pid)
	case unverified == nil && sig == unix.SIGKILL:
		defer n.state.ReleasePID(r.pid)
	}
	c, err := n.entryLedBy(r.pid)
	if errors.Is(err, fs.ErrNotExist) {
		return r.signalHadoopsContainer(n)
	} else if err != nil {
		return 0, withStatus(exitSignal, err)
	}
	defer c.Close()
	resumeSupervisor(c) // its heartbeat may not be late yet
	// The launch checked this caller and this user. So a stop, and a recovering NodeManager's probes,
	// work while the directory is down.
	if c.CallerUID != n.caller.UID || c.RunAs != r.runAs || c.User != r.user {
		return exitNoSuchProcess, n.checkName(r.runAs)
	}
	return n.signalContainer(c.ID, sig)
}

// checkSignaller needs no look-up for a caller that has a container here.
func (n *node) checkSignaller() error {
	if n.NodeManagerUser == "" {
		return nil
	}
	for c := range n.liveEntries {
		if c.CallerUID == n.caller.UID {
			return nil
		}
	}
	return n.checkUser()
}

// signalContainer answers "alive" for as long as the supervisor has not reported the container's end.
func (n *node) signalContainer(id string, sig unix.Signal) (int, error) {
	if sig == 0 {
		return 0, nil
	}
	err := n.deliver(id, sig)
	if errors.Is(err, fs.ErrNotExist) {
		return exitNoSuchProcess, nil
	}
	return 0, withStatus(exitSignal, err)
}

func (n *node) deliver(id string, sig unix.Signal) error {
	entry, err := n.state.Find(id)
	if err != nil {
		return err
	}
	defer entry.Close()
	// The note comes first, and the state is read again after it. So either a launch in progress sees
	// the note, or we see the cgroup that its leader is in.
	noted := entry.RecordSignal(sig)
	if err := entry.Load(); err != nil {
		return err
	}
	processes, done, err := openProcesses(entry.Container)
	if err != nil {
		return err
	}
	defer done()
	list := processes.Pids // every process gets SIGTERM's grace, however it has detached
	if sig != unix.SIGTERM && sig != unix.SIGKILL {
		list = signals.InGroup(list, entry.Leader)
	}
	return errors.Join(noted, signals.SendToAll(list, sig))
}

// signalHadoopsContainer serves a container that Hadoop's binary started, as that binary would.
func (r signalRequest) signalHadoopsContainer(n *node) (int, error) {
	if unix.Kill(-r.pid, 0) != nil || n.inAnyContainer(r.pid) { // the usual case: the container has ended
		return exitNoSuchProcess, n.checkName(r.runAs)
	}
	u, err := n.authorize(r.runAs)
	if err != nil {
		return 0, err
	}
	if r.signal == int(unix.SIGKILL) {
		n.state.ReleasePID(r.pid) // while we still may
	}
	if err := n.dropPrivileges(u); err != nil {
		return 0, err
	}
	err = unix.Kill(-r.pid, unix.Signal(r.signal))
	if errors.Is(err, unix.ESRCH) || errors.Is(err, unix.EPERM) { // another user's group is not this container
		return exitNoSuchProcess, nil
	}
	return 0, withStatus(exitSignal, err)
}

// inAnyContainer reports whether the pid of a container that has ended now belongs to a process of another.
func (n *node) inAnyContainer(pid int) bool {
	paths, _ := proc().Cgroups(pid)
	for c := range n.liveEntries {
		for _, in := range paths {
			if name := path.Base(in); name == c.ID || c.Cgroup != nil && name == c.Cgroup.Memory.Name {
				return true
			}
		}
		if c.Cgroup == nil {
			if pids, _ := (guard.Tree{Root: c.Supervisor, Except: c.Recorder}).Pids(); slices.Contains(pids, pid) {
				return true
			}
		}
	}
	return false
}
