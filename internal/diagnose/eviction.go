package diagnose

import (
	"slices"
	"time"

	"yarnshim/internal/record"
)

// Exit is when a container ran, and what its end may have had to do with another's.
type Exit struct {
	started, ended time.Time
	gang           bool
	lostPeer       bool // its log has a refused or lost connection
	heardOfFailure bool // as a master
}

// Exit keeps what FollowedEviction needs.
func (d *Diagnosis) Exit() Exit {
	return Exit{d.Started, d.Ended, d.Gang, slices.Contains(d.Errors, record.PeerError),
		slices.Contains(d.Errors, record.RelayedError)}
}

// MayFollowEviction reports whether it depends on peers, and has no trouble with memory to explain a failure.
func (d *Diagnosis) MayFollowEviction() bool {
	e := d.Exit()
	return (e.gang || e.lostPeer || e.heardOfFailure) && d.Outcome != record.Evicted && !d.hasMemoryProblem() &&
		!d.NodeRanShort()
}

// FollowedEviction reports whether a failure is put down to the eviction of another container of its application.
// The workers of a gang may wait a long time for the one that they lost.
func (e Exit) FollowedEviction(evicted Exit) bool {
	after := e.ended.Sub(evicted.ended)
	if e.started.After(evicted.ended) || after < -closeTogether {
		return false
	}
	return evicted.gang || e.lostPeer && after < time.Minute
}

// evictionBefore returns the evicted container that an application's first failure came from, or nil. Spark's
// executors outlive their failed tasks, so if no container failed, it looks at those.
func evictionBefore(first *Diagnosis, members []*Diagnosis) *Diagnosis {
	failed := members
	if first != nil {
		failed = []*Diagnosis{first}
	}
	for _, evicted := range members {
		if evicted.Outcome == record.Evicted && (first != nil || evicted.Gang) &&
			slices.ContainsFunc(failed, func(d *Diagnosis) bool { return d.failedThrough(evicted) }) {
			return evicted
		}
	}
	return nil
}

func (d *Diagnosis) failedThrough(evicted *Diagnosis) bool {
	failed := d.failedOrRanOut() || d.Gang && slices.Contains(d.Errors, record.TaskError)
	return evicted.Outcome == record.Evicted && failed && d.MayFollowEviction() &&
		d.Exit().FollowedEviction(evicted.Exit())
}

// blameEviction rewords the verdict of a container that failed through an eviction.
func (d *Diagnosis) blameEviction(evicted *Diagnosis) {
	d.words.otherCause = "It failed because " + evicted.shortID() + " was evicted."
	if d.Cause == None {
		d.words.problem = ""
	}
	d.applySizing()
}

func (a *Application) describeEvictions() string {
	return countPhrase(len(a.Evicted), "container was evicted by a node that ran short, which is not the job's fault.",
		"containers were evicted by nodes that ran short, which is not the job's fault.")
}

// NodeRanShort reports whether the kernel killed in a container that was within its size.
func (d *Diagnosis) NodeRanShort() bool {
	return !d.Cause.Memory() && (d.Detail == KernelKill || d.Outcome == record.KilledByHostOOM)
}
