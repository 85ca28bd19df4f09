// Package confine starts a command in a cgroup, guards it, and clears up after it. The executor and
// "yarnshim run" both do that through this code.
package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/cgroup"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/signals"
	"yarnshim/internal/executor/stage"
)

// Job is a command and all the processes that it starts. Until it has a cgroup, those are the descendants of
// the calling process.
type Job struct {
	Leader *stage.Child  // nil for a job that another program has started
	Group  *cgroup.Group // may be nil
	Place  cgroup.Place
	Helper signals.Process // a child of the calling process that is no part of the job
}

// Processes is the job as the guard sees it.
func (j *Job) Processes() guard.Container {
	if j.Group == nil {
		return guard.Tree{Root: os.Getpid(), Except: j.Helper}
	}
	return guardedGroup{j.Group}
}

// guardedGroup gives a group's counters in the guard's type.
type guardedGroup struct{ *cgroup.Group }

func (g guardedGroup) Counters() (guard.Counters, error) {
	counters, err := g.Group.Counters()
	return guard.Counters(counters), err
}

// CreateCgroups makes the cgroups of a place. The caller then moves the leader into Group.
func (j *Job) CreateCgroups(place *cgroup.Place) error {
	group, err := cgroup.Create(place)
	if err == nil {
		j.Group, j.Place = group, *place
	}
	return err
}

// DropCgroups removes those that the leader could not be moved into.
func (j *Job) DropCgroups() {
	if j.Group != nil {
		j.Group.Close()
		_ = j.Place.Remove(0) // the failure to move is the one to report
		j.Group, j.Place = nil, cgroup.Place{}
	}
}

// KillWhenWeDie has the leader's process group killed if the calling process dies. With adoptOrphans, the job's orphans
// become children of the calling process, which a job without a cgroup needs.
func (j *Job) KillWhenWeDie(adoptOrphans bool) error {
	if adoptOrphans || j.Group == nil {
		if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
			return fmt.Errorf("adopt the job's orphans: %w", err)
		}
	}
	return signals.KillGroupWhenWeDie(j.Leader.PID)
}

// Result is how a job ended.
type Result struct {
	guard.Result
	Failure         *stage.Failure // set if it never started
	OOM             cgroup.OOM
	SharedLeftBytes uint64 // shared memory that outlives it
}

// Run lets the leader carry out the plan, and guards the job until it has ended. Call ReserveThreads first.
// Each time that the leader stops, onStop is called, if it is not nil.
func (j *Job) Run(plan stage.Plan, g guard.Guard, onStop func(syscall.Signal)) Result {
	g.Container = j.Processes()
	g.Leader, _ = signals.Identify(j.Leader.PID) // if it has been killed already, its status will say so
	j.Leader.Release(plan)
	result := Result{Result: g.Run(j.Leader.Reap(onStop)), Failure: j.Leader.Failure()}
	if j.Group != nil {
		result.SharedLeftBytes = j.Group.SharedMemoryLeft()
		result.OOM, _ = j.Group.OOM()
	}
	return result
}

// Remove kills every descendant that is left, such as one that had the privilege to leave its cgroup, and removes
// the cgroups.
func (j *Job) Remove() error {
	if j.Leader == nil { // it was only followed, and is no descendant
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	err := guard.Tree{Root: os.Getpid()}.Kill(ctx)
	if j.Group == nil {
		return err
	}
	j.Group.Close()
	return errors.Join(err, j.Place.Remove(time.Minute))
}
