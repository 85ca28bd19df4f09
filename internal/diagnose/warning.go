package diagnose

import (
	"fmt"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// Each of these returns a sentence, or "" if it has nothing to warn of.

const gapWarning = "Its record has a gap, because its recorder was missing, died or fell behind. " +
	"So what held its memory is not known."

// missedTrouble is a sign that it did run out of memory, or that the record would not show it.
func (f *facts) missedTrouble() string {
	switch logged := f.loggedFailures(); {
	case f.end.KernelKills > 0 && f.end.Outcome != record.Evicted:
		return "It was within its size, so the kernel killed because the node was out of memory, " +
			"or at a limit such as node.limit."
	case f.end.Gap:
		return gapWarning
	case logged != "" && f.role.IsMaster && f.end.Outcome != record.Succeeded, logged != "" && f.workFailed():
		return "Its log has " + logged + ", probably quoted from another container."
	case logged != "":
		return "Its log has " + logged + ", which it may have caught or only quoted."
	case f.logged(record.MentionError):
		return "Its log speaks of a lack of memory, in words that yarnshim does not know: search it for \"memory\"."
	case f.end.Outcome == record.KilledByYARN && f.hadoopMayHaveKilled():
		return "It was over by YARN's RSS rule, so Hadoop's own monitor may be why."
	case f.end.Outcome == record.Failed && f.end.ExitCode != 0 && f.end.ExitCode == f.framework.OutOfMemoryStatus:
		return "That status stands for an OutOfMemoryError, but its log does not say which."
	}
	return ""
}

func (f *facts) hadoopMayHaveKilled() bool {
	return f.Start.Mode == "observe" && len(f.Samples) > 0 && f.end.SizeBytes > 0 &&
		f.Samples[len(f.Samples)-1].RSS > f.end.SizeBytes
}

// signOfShortage is a sign that memory was short, or would have become so.
func (f *facts) signOfShortage(l leak) string {
	switch {
	case l.rate > 0:
		return l.sentence(false)
	case f.spentMostTimeInGC():
		return fmt.Sprintf("GC paused it for %s of its %s, so its heap may be too small.",
			formatDuration(f.lastJVM.GC), formatDuration(f.end.T))
	case f.fullGCWithin(afterShutdownHooks) && f.heapWasFull():
		return "A full GC near its end freed little, so its heap may be too small."
	case isNear(f.end.PeakHeldBytes, f.end.SizeBytes):
		return fmt.Sprintf("Its peak came within %s of its size, so a larger input may not fit; %s would leave "+
			"a fifth to spare.", size.Format(size.Subtract(f.end.SizeBytes, f.end.PeakHeldBytes)),
			size.Format(roundUp(min(f.end.PeakHeldBytes, size.Max)/4*5, size.MiB)))
	}
	return ""
}

func (f *facts) spentMostTimeInGC() bool { return f.lastJVM.GC >= max(5000, f.end.T/4) }

// lackOfEvidence says why memory cannot be ruled out for a container that failed.
func (f *facts) lackOfEvidence() string {
	const sigkill = 9
	fullHeap := f.Job.MaxHeapBytes > 0 && (f.touchedMostOfItsHeap() || f.endedByOOMHook())
	switch {
	case !f.crashed():
		return "Why it ended is not known."
	case f.end.Signal == sigkill:
		return "Who sent that is not known; a program that watches the node's memory, such as earlyoom, sends it too."
	case f.log.Empty && f.end.ExitCode == 1 && (f.hasJVM() || f.parts.Python > 0): // as after an uncaught error
		return "It printed nothing that yarnshim could see, so whether an allocation failed is not known."
	case f.log.Read && f.end.Log != nil:
		return ""
	case len(f.JVMs) == 0 && fullHeap:
		return "Whether the Java heap ran out is unknown, because the JVM's counters were off; " +
			"look for OutOfMemoryError in its log."
	case !f.log.Read:
		return "Its log was not read, so whether an allocation failed is not known."
	}
	return ""
}
