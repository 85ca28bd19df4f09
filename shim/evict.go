package shim

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"yarnshim/internal/executor/guard"
	"yarnshim/internal/text/size"
)

// sharingObserver gives each reading to the node's policy, and then to the recorder.
type sharingObserver struct {
	guard.Observer
	share *share
}

func (o sharingObserver) OnReading(r guard.Reading) {
	o.share.publish(r)
	o.Observer.OnReading(r)
}

// followPolicy adds the container's loan to its limits, and carries out the policy's order.
func (s *supervisor) followPolicy(fresh bool) guard.Limits {
	share := s.share
	if share.figuresOnly {
		return s.limits.Limits
	}
	limits := share.lend(s.limits.Limits)
	if s.killing {
		return limits
	}
	// The kernel may have come before the policy, and chosen by the score. Any kill changes what the container holds.
	if share.oomScore > 0 && (fresh || share.borrowing() || share.figures.HeldBytes != share.heldAtOOMCheck) {
		share.heldAtOOMCheck = share.figures.HeldBytes
		if oom, _ := s.job.Group.OOM(); oom.Kills > share.oomKills && !oom.OwnLimit && limits.Mode == guard.Enforce {
			if isBorrowersScore(share.oomScore) { // what it holds may have fallen with that kill
				limits.Recalled, limits.KernelKilledAtBytes = true, max(share.figures.HeldBytes, share.keptBytes)
				return limits
			}
			s.evict()
		}
	}
	if score := share.wantedOOMScore(); score != share.oomScore {
		if share.oomScore == 0 {
			oom, _ := s.job.Group.OOM()
			share.oomKills = oom.Kills
		}
		share.oomScore = score
		s.setOOMScore(score)
	}
	if share.order.Evict && limits.Mode == guard.Enforce {
		if !fresh { // the mode may have changed
			return s.Limits(true)
		}
		s.evict()
	}
	return limits
}

// evict kills without waiting. The guard then sees the container end.
func (s *supervisor) evict() {
	f := s.share.figures
	s.killing = true
	s.share.publishEnding()
	s.eviction = fmt.Sprintf("Container %s was evicted, because the node had granted more memory than it has, and "+
		"ran short. It held %s of its %s. The job is not at fault, and needs no change.",
		s.id, size.Format(f.HeldBytes), size.Format(f.SizeBytes))
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_ = s.job.Group.Kill(ctx)
}

// setOOMScore lists the members again after it has opened their files, since a pid may have been reused.
func (s *supervisor) setOOMScore(score uint16) {
	files := map[int]*os.File{}
	pids, _ := s.job.Group.Pids()
	for _, pid := range pids {
		if file, err := os.OpenFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), os.O_WRONLY, 0); err == nil {
			files[pid] = file
			defer file.Close()
		}
	}
	pids, _ = s.job.Group.Pids()
	for _, pid := range pids {
		if file := files[pid]; file != nil {
			_, _ = file.WriteString(strconv.Itoa(int(score))) // it may have exited
		}
	}
}
