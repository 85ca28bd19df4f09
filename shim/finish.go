package shim

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"yarnshim/cgroup"
	"yarnshim/internal/guard"
	"yarnshim/internal/record"
	"yarnshim/internal/recorder"
	"yarnshim/internal/size"
	"yarnshim/internal/stage"
	"yarnshim/internal/state"
)

// ending is what the NodeManager is told.
type ending struct {
	status  int
	outcome record.Outcome
	reason  string
}

// finish cleans up after a container and reports its end. The entry goes last: once a probe answers
// "gone", a restarted NodeManager waits only two seconds for the exit-code file.
func (l *launch) finish(result guard.Result) int {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	left := errors.Join(result.Survivors, guard.Tree{Root: os.Getpid()}.Kill(ctx)) // any that left the cgroup
	oom, sharedLeft := l.lastReadings()
	if left = errors.Join(left, l.home.release()); left != nil {
		l.journal.note("The clean-up will be tried again: " + left.Error())
	}
	end := l.conclude(result, oom, l.leader.Failure(), l.entry.Stop())
	l.finishRecording(recorder.Ending{Outcome: end.outcome, Status: end.status, Overrun: result.Overrun, KernelKills: oom.Kills, SharedLeftBytes: sharedLeft})
	end.reason = l.explain(end, result.Overrun)
	l.journal.log.Info("ended", "outcome", end.outcome, "status", end.status, "peak_bytes", result.PeakBytes, "reason", end.reason)
	l.output.wait()
	l.report(end)
	if l.entry.Reported = true; left == nil || l.entry.Save() != nil {
		_ = l.entry.Remove() // a later call would sweep it
	}
	l.publisher.withdraw()
	l.fileRecord()
	l.recording.close()
	l.journal.close()
	return end.status
}

// lastReadings returns the container's OOM history, and the shared memory that outlives it.
func (l *launch) lastReadings() (oom cgroup.OOM, left uint64) {
	if l.home.group == nil {
		return oom, 0
	}
	if left = l.home.group.SharedMemoryLeft(); left >= size.MiB {
		l.journal.note(fmt.Sprintf("%s of shared memory that the container made (/dev/shm, tmpfs, System V) is still in RAM. "+
			"The job should remove it; shm.private = true would.", size.Format(left)))
	}
	oom, _ = l.home.group.OOM()
	return oom, left
}

// conclude depends on nothing that the job wrote.
func (l *launch) conclude(result guard.Result, oom cgroup.OOM, failure *stage.Failure, stop state.Stop) ending {
	status := result.Status()
	switch {
	case stop.Asked() && result.Overrun != nil:
		return ending{exitKilled, record.KilledByYARN, "After YARN had asked it to stop, it passed its memory limit and was killed."}
	case stop.Asked(): // any other status would replace the one that YARN has for the stop
		return ending{stoppedStatus(stop, status), record.KilledByYARN, ""}
	case failure != nil && failure.Step == stage.ChangeUser:
		return ending{exitChangeUser, record.Failed, failure.Message}
	case failure != nil:
		return ending{exitExec, record.Failed, failure.Message}
	case result.Overrun != nil:
		return ending{guard.MemoryKill, record.KilledMemory, ""}
	}
	end := ownEnding(result, oom)
	if marksNodeUnhealthy(status) {
		end.status = 1
		end.reason = strings.TrimSpace(fmt.Sprintf("The job exited with code %d. It is reported as 1, because "+
			"the NodeManager would take %[1]d for a broken node. %s", status, end.reason))
	}
	return end
}

// ownEnding describes a container that neither we nor YARN ended.
func ownEnding(result guard.Result, oom cgroup.OOM) ending {
	end := ending{status: result.Status(), outcome: result.Outcome(oom.Kills)}
	switch {
	case oom.OwnLimit:
		end.reason = "The kernel killed a process at the limit on the container's cgroup, which counts kernel memory too."
	case oom.Kills > 0:
		end.reason = "The kernel killed a process because the node ran out of memory, or a cgroup reached a limit such as node.limit. " +
			"yarnshim had not found this container over its own limit."
	case end.outcome == record.KilledBySignal:
		end.reason = fmt.Sprintf("The container was ended by signal %d. Neither yarnshim nor the kernel's OOM killer is known to have sent it.", result.Leader.Signal())
	}
	return end
}

func stoppedStatus(stop state.Stop, leaderStatus int) int {
	if !stop.Term || leaderStatus == exitKilled {
		return exitKilled
	}
	return exitTerminated
}

// explain adds the diagnosis to the reason for a kill, or for a failure that came from memory.
func (l *launch) explain(end ending, overrun *guard.Overrun) string {
	reason, advice := l.recording.diagnosis.Brief()
	switch {
	case end.outcome == record.KilledMemory:
		return overrun.Explain("Container "+l.container, reason, advice)
	case end.outcome != record.Succeeded && l.recording.diagnosis.Cause.Memory():
		return strings.TrimSpace(end.reason + "\n" + reason + "\n" + advice)
	}
	return end.reason
}

// report tells the plugin if it can, and else stderr, so that the diagnostics say each thing once.
// A failure to write changes no status.
func (l *launch) report(end ending) {
	text := strings.TrimSpace(strings.Join(append([]string{end.reason}, l.journal.notes...), "\n"))
	if (!l.terms.plugin || l.private.writeVerdict(end.outcome, text) != nil) && text != "" {
		say(text)
	}
	if err := l.private.writeStatus(end.status); err != nil && !errors.Is(err, os.ErrNotExist) {
		say("cannot write the exit-code file, which a restarted NodeManager would need: " + err.Error())
	}
}
