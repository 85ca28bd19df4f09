package identity

import "os"

// Agent is one lasting thread with a user's rights. User.Do needs a new thread each time, and a Go program
// that cannot get one dies. So a supervisor uses this while its job runs: another's job may use up the pids.
type Agent struct {
	User
	work chan func() // nil if there is nothing to give up
}

// Agent starts a thread that lasts as long as the process, which can then no longer call Become.
func (u User) Agent() (Agent, error) {
	if os.Geteuid() != 0 || u.UID == 0 {
		return Agent{User: u}, nil
	}
	a, started := Agent{u, make(chan func())}, make(chan error, 1)
	go func() {
		started <- u.Do(func() error {
			started <- nil
			for work := range a.work {
				work()
			}
			return nil
		})
	}()
	return a, <-started
}

// Do is User.Do on the agent's thread. Calls wait for each other.
func (a Agent) Do(work func() error) error {
	if a.work == nil {
		return a.User.Do(work)
	}
	done := make(chan error, 1)
	a.work <- func() { done <- work() }
	return <-done
}
