package shim

import (
	"time"

	"yarnshim/internal/live"
)

// publisher keeps a container's status in state.dir/live. Any user may read there, and a reader whose
// buffer never pages in can hold a file's lock. So all of this happens beside the enforcement loop.
type publisher struct {
	next chan live.Status
	done chan struct{}
}

func (l *launch) startPublisher() {
	p := publisher{make(chan live.Status, 1), make(chan struct{})}
	l.publisher = p
	go func() {
		defer close(p.done)
		file, err := live.Open(l.StateDir, l.container)
		if err != nil {
			l.journal.log.Warn("top and metrics will not show this container", "error", err)
		}
		defer file.Close()
		for status := range p.next {
			file.Update(status)
		}
	}()
	l.publish()
}

func (l *launch) publish() {
	s := l.recording.Status()
	select {
	case l.publisher.next <- live.Status{
		Application: l.app, User: l.user, Job: s.Job, Mode: string(l.terms.Mode), Started: l.recording.Start.Time, Updated: time.Now(),
		LimitBytes: l.terms.SizeBytes, HeldBytes: s.Held, HeapBytes: s.HeapBytes, CacheBytes: s.Cache, RSSBytes: s.RSS,
		CPU: s.CPU.Duration(), CPUPercent: s.CPUPercent, GrowthBytesPerSecond: int64(s.GrowthBytesPerSecond),
	}:
	default:
	}
}

// withdraw removes the status, and waits for that only briefly.
func (p publisher) withdraw() {
	close(p.next)
	select {
	case <-p.done:
	case <-time.After(time.Second):
	}
}
