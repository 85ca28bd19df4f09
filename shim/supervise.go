package shim

import (
	"os"
	"strconv"
	"sync"
	"time"

	"yarnshim/internal/executor/cfg"
	"yarnshim/internal/executor/clock"
	"yarnshim/internal/executor/confine"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/outcome"
)

// supervisor runs a prepared container, and is its guard's owner.
type supervisor struct {
	*container
	settings *cfg.Settings

	slackSet     bool
	refreshed    time.Time
	untilRefresh time.Duration // from then until the next refresh
	ending       bool          // the loop is about to stop, so no more heartbeats are due
	killing      bool          // for memory, or to evict it
	warned       bool
	verdictWrite sync.WaitGroup
}

// run hands the guard to guardJob, which returns when the job has ended.
func (s *supervisor) run(guardJob func(guard.Guard) confine.Result) confine.Result {
	if s.limits.plugin { // it stands only if we do not live to replace it
		text := "yarnshim's supervisor for this container died, so the container was killed. The job is not at fault."
		if s.entry.Observed {
			text = "yarnshim's supervisor for this container died, so the container's record has no end."
		}
		header := append(s.recording.verdictHeader(), s.dockerHeader()...)
		_ = s.private.writeVerdict(outcome.Unfinished, text, header...)
	}
	s.refreshed = time.Now()
	s.entry.Heartbeat()
	recorder := s.recording.recorder
	g := guard.Guard{Accounting: s.settings.Accounting, Owner: s, Observer: recorder, Log: recorder}
	if s.share != nil {
		g.Observer, g.SpareBytes = sharingObserver{recorder, s.share}, s.share.spareBytes
	}
	result := guardJob(g)
	s.entry.StopHeartbeat()
	s.verdictWrite.Wait()
	return result
}

// dockerHeader is for a verdict that is not the last. A restarted NodeManager asks no executor whether a Docker
// container is alive, so the plugin waits for this process instead.
func (s *supervisor) dockerHeader() []string {
	if !s.limits.docker {
		return nil
	}
	return []string{"supervisor=" + strconv.Itoa(os.Getpid())}
}

func (s *supervisor) Limits(fresh bool) guard.Limits {
	if fresh || clock.Since(s.refreshed) >= s.untilRefresh || s.limits.kernelLimitIsStale() {
		s.refresh(fresh)
	}
	if s.share != nil {
		return s.followPolicy(fresh)
	}
	return s.limits.Limits
}

func (s *supervisor) refresh(fresh bool) {
	s.refreshed, s.untilRefresh = time.Now(), clock.Until(s.limits.refreshInterval())
	if !s.ending {
		s.entry.Heartbeat()
		if !s.slackSet && clock.Now()-s.recording.started > time.Second {
			s.slackSet = true
			go setTimerSlack()
		}
	}
	before := s.limits.Limits
	err := s.limits.refresh(fresh)
	if err != nil && !s.warned {
		s.warned = true
		s.recording.recorder.Warn("cannot keep the kernel's limit as it should be", "error", err)
	}
	if now := s.limits.Limits; now.SizeBytes != before.SizeBytes || now.Mode != before.Mode {
		s.recording.recorder.Info("terms changed", "size_bytes", now.SizeBytes, "mode", now.Mode)
	}
}

// MayOutliveLeader gives SIGTERM its grace: the leader is usually a shell, which dies at once while a JVM runs its
// hooks.
func (s *supervisor) MayOutliveLeader(sinceExit time.Duration) bool {
	if stop := s.entry.Stop(); stop.Term && !stop.Kill && sinceExit < s.settings.StopTimeout {
		return true
	}
	s.end()
	return false
}

// OnOverLimit stores the verdict at once, so that it stands even if we die during the kill.
func (s *supervisor) OnOverLimit(overrun guard.Overrun) {
	s.end()
	s.killing = true
	if s.share != nil {
		s.share.publishEnding()
	}
	s.entry.OverLimit = true
	_ = s.entry.Save()
	if s.limits.plugin && !s.entry.Stop().Asked() {
		s.verdictWrite.Go(func() {
			_ = s.private.writeVerdict(outcome.KilledMemory,
				overrun.Explain("Container "+s.id, "", ""), s.dockerHeader()...)
		})
	}
}

func (s *supervisor) end() {
	s.ending = true
	s.entry.StopHeartbeat()
}
