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
	crossed, crossedFar := g.NotifyAtUsage(t.Context(), 32<<20), g.NotifyAtUsage(t.Context(), 8<<30)
	if g.memory.v2 {
		if crossed != nil {
			t.Error("cgroup v2 has no thresholds")
		}
		return
	}
	testenv.Eventually(t, "the threshold is crossed", func() bool { // the first job may come before the kernel watches
		start(t, g, "hold 64")
		kill(t, g)
		return isClosed(crossed)
	})
	if isClosed(crossedFar) {
		t.Error("a threshold far above the usage was crossed")
	}
}
