package shim

import (
	"sync"
	"time"

	"yarnshim/internal/clock"
	"yarnshim/internal/guard"
	"yarnshim/internal/live"
	"yarnshim/internal/record"
	"yarnshim/internal/stage"
)

// supervisor is the guard's view of a launch.
type supervisor struct {
	*launch
	thrift    thrift
	refreshed time.Time
	rest      time.Duration // from then until the next refresh
	ending    bool          // the loop is about to stop, so no more beats are due
	warned    bool
	condemn   sync.WaitGroup
}

// supervise runs the job, and returns the launch's exit status.
func (l *launch) supervise(plan stage.Plan) int {
	s := &supervisor{launch: l, refreshed: time.Now()}
	if l.terms.plugin { // it stands only if we do not live to replace it
		_ = l.private.writeVerdict(record.Unfinished, "yarnshim's supervisor for this container died, so the container was killed. "+
			"The job is not at fault.", "status_file="+live.Path(l.StateDir, l.container))
	}
	l.journal.log.Info("started", "container", l.container, "size_bytes", l.terms.SizeBytes, "mode", l.terms.Mode, "accounting", l.Accounting)
	l.startRecording()
	l.startPublisher()
	l.entry.Beat()
	l.leader.Release(plan)
	g := guard.Guard{Container: l.home.container(), Accounting: l.Accounting, Owner: s, Witness: l.recording.Recorder, Log: l.journal.log}
	result := g.Run(l.leader.Reap(nil))
	l.entry.Rest()
	s.condemn.Wait()
	return l.finish(result)
}

func (s *supervisor) Terms(fresh bool) guard.Terms {
	if !fresh && clock.Since(s.refreshed) < s.rest && !s.terms.outgrown() {
		return s.terms.Terms
	}
	if s.refreshed, s.rest = time.Now(), clock.Until(s.terms.period()); !s.ending {
		s.entry.Beat()
		s.publish()
		s.thrift.practise(clock.Since(s.recording.Start.Time))
	}
	before := s.terms.Terms
	if err := s.terms.refresh(fresh); err != nil && !s.warned {
		s.warned = true
		s.journal.log.Warn("cannot keep the kernel's limit as it should be", "error", err)
	}
	if now := s.terms.Terms; now.SizeBytes != before.SizeBytes || now.Mode != before.Mode {
		s.journal.log.Info("terms changed", "size_bytes", now.SizeBytes, "mode", now.Mode)
	}
	return s.terms.Terms
}

// Linger gives SIGTERM its grace: the leader is usually a shell, which dies at once while a JVM runs its hooks.
func (s *supervisor) Linger(sinceExit time.Duration) bool {
	if stop := s.entry.Stop(); stop.Term && !stop.Kill && sinceExit < s.StopTimeout {
		return true
	}
	s.end()
	return false
}

// Condemned stores the verdict at once, so that it stands even if we die during the kill.
func (s *supervisor) Condemned(overrun guard.Overrun) {
	s.end()
	s.entry.Condemned = true
	_ = s.entry.Save()
	if s.terms.plugin && !s.entry.Stop().Asked() {
		s.condemn.Go(func() { _ = s.private.writeVerdict(record.KilledMemory, overrun.Explain("Container "+s.container)) })
	}
}

func (s *supervisor) end() {
	s.ending = true
	s.entry.Rest()
}
