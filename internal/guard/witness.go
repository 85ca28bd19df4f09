package guard

import "yarnshim/cgroup"

// Witness follows a container for its record. No verdict depends on it, and no method may block.
type Witness interface {
	// Saw is told of each look.
	Saw(Reading)
	// Spared is told of the first overrun that is let pass because the container is only observed.
	Spared(Overrun)
	// Stopped says that the container is halted and condemned. The kill waits a while for the channel to close.
	Stopped() <-chan struct{}
	// Ended says that the container has ended otherwise. Whatever it left running is killed next.
	Ended()
}

// Reading is one look at a container.
type Reading struct {
	Terms
	Counters *cgroup.Counters // nil if there is no cgroup

	// Held memory lies between these. Without counters, only the upper bound is known.
	LeastBytes, MostBytes uint64
}

func (w *watch) show(terms Terms, l look) {
	if w.Witness == nil {
		return
	}
	if _, ok := w.Container.(counted); ok && l.counters == nil { // the accounting did not need them
		l, _ = meter{w.Container, Smaps, w.meter.proc}.look()
	}
	r := Reading{Terms: terms, Counters: l.counters, MostBytes: l.most}
	if l.counters != nil {
		r.LeastBytes = listedBytes(*l.counters)
	}
	w.Witness.Saw(r)
}

func (w *watch) witness() Witness {
	if w.Witness == nil {
		return nobody{}
	}
	return w.Witness
}

type nobody struct{}

func (nobody) Saw(Reading)              {}
func (nobody) Spared(Overrun)           {}
func (nobody) Stopped() <-chan struct{} { return nil }
func (nobody) Ended()                   {}
