package guard

import "yarnshim/internal/text/size"

// Observer follows a container for its record. No verdict depends on it, and no method may block.
type Observer interface {
	// OnReading is told of each reading.
	OnReading(Reading)
	// OnWouldKill is told of the first overrun that is let pass because the container is only observed.
	OnWouldKill(Overrun)
	// OnStopped says that the container is stopped and will be killed. The kill waits a while for the channel to close.
	OnStopped() <-chan struct{}
	// OnEnded says that the container has ended otherwise. The kill of what it left running waits likewise.
	OnEnded() <-chan struct{}
}

// Logger takes a message, and pairs of a key and a value. No method may block.
type Logger interface {
	Info(message string, pairs ...any)
	Warn(message string, pairs ...any)
}

// Reading is one measurement of a container.
type Reading struct {
	Limits
	Held    Held // without counters, only an upper bound in Bytes
	Counted bool // it has a cgroup

	AnonBytes  uint64 // lazily freed pages included
	CacheBytes uint64
}

func (w *watch) notifyReading(limits Limits, l rawReading) {
	switch {
	case l.bounds != nil:
		held := w.counters.held
		cache := min(l.bounds.CacheBytes, size.Subtract(l.bounds.FileBytes, held.LockedBytes))
		w.Observer.OnReading(Reading{Limits: limits, Held: held, Counted: true, AnonBytes: l.bounds.AnonBytes,
			CacheBytes: cache})
	case w.counters == nil:
		w.Observer.OnReading(Reading{Limits: limits, Held: Held{Bytes: l.most}})
	}
}
