package diagnose

import (
	"fmt"
	"slices"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// work is what is needed to compare a container with its peers.
type work struct {
	liveBytes, nonHeapBytes uint64 // the most that its data took, in the heap and outside it
	finished                bool   // all of its work
	cpu                     record.Millis
	unfinished              []record.Task
	stages                  []record.Stage
}

func (f *facts) work(cause Cause) work {
	w := work{
		liveBytes: f.livePeak, nonHeapBytes: size.Subtract(f.nonHeapPeak, f.jvmOwnBytes()/2),
		finished: f.finishedItsWork() && cause != Unknown,
		// A forged record may list any number.
		unfinished: f.log.Unfinished[:min(len(f.log.Unfinished), 16)], stages: f.log.Stages[:min(len(f.log.Stages), 8)],
	}
	if len(f.Samples) > 0 {
		w.cpu = f.Samples[len(f.Samples)-1].CPU
	}
	switch {
	case cause == HeapExhausted:
		w.liveBytes = f.Job.MaxHeapBytes
	case f.livePeak == 0:
		w.liveBytes = f.heapPeak
	}
	return w
}

func thoseThatRanShort(role []*Diagnosis) []*Diagnosis {
	return slices.DeleteFunc(slices.Clone(role), func(d *Diagnosis) bool {
		return !d.Cause.Memory() || d.Cause == HeapTooLarge
	})
}

// demand is how much it took of the kind of memory that another container ran short of.
func (d *Diagnosis) demand(troubled *Diagnosis) uint64 {
	if troubled.Cause == HeapExhausted {
		return d.work.liveBytes
	}
	return d.work.nonHeapBytes
}

// reviseByPeers uses what the other containers of an application show.
func reviseByPeers(members []*Diagnosis) {
	cutShort := func(d *Diagnosis) bool {
		return d.WorkFailed() || d.Detail == KernelKill || d.Outcome == record.Evicted
	}
	if slices.ContainsFunc(members, cutShort) {
		for _, d := range members {
			d.keepHeap()
		}
	}
	for _, role := range byRole(members) {
		lowerFirstTryByPeers(role)
	}
}

// keepHeap withdraws any advice to use less, since the application failed before the container had done all its work.
func (d *Diagnosis) keepHeap() {
	s := &d.sizing
	s.advised = s.advised && s.short != 0
	if s.heap < s.job.MaxHeapBytes && s.job.MaxHeapBytes <= s.current {
		s.heap = s.job.MaxHeapBytes
	}
	if s.short&(framework.Direct|framework.Metaspace) == 0 {
		s.direct, s.metaspace = 0, 0
	}
	s.cutShort = true
	d.applySizing()
}

// lowerFirstTryByPeers makes a first try smaller if most containers of the role finished with nearly as much. Those
// that did not then probably needed only a little more.
func lowerFirstTryByPeers(role []*Diagnosis) {
	troubled := thoseThatRanShort(role)
	if len(troubled) == 0 {
		return
	}
	near := 0
	for _, d := range role {
		if d.work.finished && !d.Cause.Memory() && d.demand(troubled[0]) >= troubled[0].demand(troubled[0])/4*3 {
			near++
		}
	}
	if near < 3*len(troubled) {
		return
	}
	why := fmt.Sprintf(" %d of its peers finished with nearly as much, so it may need only a little more.", near)
	for _, d := range troubled {
		switch s := &d.sizing; {
		case !s.guessed || d.Leak || d.Cause != troubled[0].Cause:
		case s.short == framework.Heap:
			s.heap, s.heapWhy = min(s.heap, s.job.MaxHeapBytes/2*3), s.heapWhy+why
		case s.short == framework.NonHeap && !s.liftAddressLimit:
			least := s.nonHeapToGrow()
			s.nonHeap, s.nonHeapWhy = min(s.nonHeap, max(s.nonHeapPeak/2*3, least)), s.nonHeapWhy+why
		}
		d.applySizing()
	}
}
