package identity

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Agent is one lasting thread with a user's rights to files. User.Do needs a new thread each time, and a Go
// program that cannot get one dies. So a supervisor uses this while its job runs: another's job may use up the pids.
type Agent struct {
	User
	work chan func() // nil unless it has a thread
}

// Agent starts a thread that lasts as long as the process, which can then no longer call Become.
func (u User) Agent() (Agent, error) {
	if os.Geteuid() != 0 || u.UID == 0 {
		return Agent{User: u}, nil
	}
	a, started := Agent{u, make(chan func())}, make(chan error, 1)
	go func() {
		started <- onSpareThread(func() error {
			if err := u.takeFileRights(); err != nil {
				return fmt.Errorf("take the rights of uid %d: %w", u.UID, err)
			}
			started <- nil
			for work := range a.work {
				work()
			}
			return nil
		})
	}()
	return a, <-started
}

// takeFileRights gives up every capability of one thread for good. It leaves the effective uid, because a user
// may starve a thread that has its own, and that would hold up the whole process.
func (u User) takeFileRights() error {
	if err := u.setGroups(); err != nil {
		return err
	}
	_, _ = unix.SetfsgidRetGid(u.GID) // neither call reports a failure, so each is asked again below
	_, _ = unix.SetfsuidRetUid(u.UID)
	gid, _ := unix.SetfsgidRetGid(-1)
	uid, _ := unix.SetfsuidRetUid(-1)
	if uid != u.UID || gid != u.GID {
		return unix.EPERM
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

// Do is User.Do on the agent's thread, if it has one. Calls wait for each other.
func (a Agent) Do(work func() error) error {
	if a.work == nil {
		return a.User.Do(work)
	}
	done := make(chan error, 1)
	a.work <- func() { done <- work() }
	return <-done
}
