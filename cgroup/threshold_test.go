package cgroup

import (
	"testing"

	"yarnshim/internal/testutil/testenv"
)

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestGuestGroupSaysWhenItsUsageCrossesAThreshold(t *testing.T) {
	g, _ := create(t)
	watching, crossed := g.NotifyAtUsage(t.Context(), 8<<20)
	if g.memory.v2 {
		if watching != nil || crossed != nil {
			t.Error("cgroup v2 has no thresholds")
		}
		return
	}
	watchingFar, crossedFar := g.NotifyAtUsage(t.Context(), 8<<30)
	testenv.Eventually(t, "the kernel is watching", func() bool { return isClosed(watching) && isClosed(watchingFar) })
	if isClosed(crossed) {
		t.Fatal("an empty group has crossed it")
	}
	start(t, g, "hold 400")
	testenv.Eventually(t, "the threshold is crossed", func() bool { return isClosed(crossed) })
	if isClosed(crossedFar) {
		t.Error("a threshold far above the usage was crossed")
	}
}
