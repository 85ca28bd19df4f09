package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

func supervisorKilled(t *testing.T, n *node) {
	n.needCgroups(t)
	j := n.start(t, 64, `setsid sleep 600 & echo "detached=$!"; pause`).paused()
	testenv.Must(t, syscall.Kill(j.pid("supervisor"), syscall.SIGKILL))
	testenv.Contains(t, j.endsWith(137), "supervisor for this container died")
	testenv.Eventually(t, "the unguarded job is killed", func() bool {
		return !testenv.Alive(j.pid("leader")) && !testenv.Alive(j.pid("detached"))
	})
}

// upgrade replaces the binary under running containers, whose supervisors go on running the old one.
func upgrade(t *testing.T, n *node) {
	exits := n.start(t, 64, "pause; exit 7")
	overruns := n.start(t, 128, "pause; overrun 200")
	stopped := n.start(t, 64, "pause")
	for _, j := range []*job{exits, overruns, stopped} {
		j.paused()
	}
	testenv.Must(t, n.InstallExecutor(callContext(t), testenv.Binary(t, "container-executor"),
		testenv.Binary(t, "yarnshim-recorder")))
	if runsInstalledBinary(t, n, exits) {
		t.Fatal("the binary was not replaced")
	}
	later := n.start(t, 128, "pause; overrun 200").paused()
	if !runsInstalledBinary(t, n, later) {
		t.Error("a new container's supervisor is not the new binary")
	}
	for _, j := range []*job{exits, overruns, later} {
		j.resume()
	}
	testenv.Must(t, stopped.Stop())
	exits.endsWith(7)
	overruns.isKilledAt(128)
	later.isKilledAt(128)
	stopped.endsWith(cluster.StoppedByMaster)
}

func runsInstalledBinary(t *testing.T, n *node, j *job) bool {
	t.Helper()
	running, err := os.Stat(fmt.Sprintf("/proc/%d/exe", j.pid("supervisor")))
	testenv.Must(t, err)
	installed, err := os.Stat(n.Executor())
	testenv.Must(t, err)
	return os.SameFile(running, installed)
}

// restart kills the NodeManager, lets some containers end while it is down, and the rest after it is back.
func restart(t *testing.T, n *node) {
	exitsMeanwhile := n.start(t, 64, "pause; exit 104")
	killedMeanwhile := n.start(t, 128, "pause; overrun 200")
	succeedsLater := n.start(t, 64, "pause")
	exitsLater := n.start(t, 64, "pause; exit 7")
	stoppedLater := n.start(t, 64, "pause")
	resized := n.start(t, 64, "pause; hold 120; pause; hold 120 && echo survived; overrun 260")
	for _, j := range []*job{exitsMeanwhile, killedMeanwhile, succeedsLater, exitsLater, stoppedLater, resized} {
		j.paused()
	}
	resized.resize(192)

	testenv.Must(t, n.KillNodeManager(callContext(t)))
	for _, j := range []*job{exitsMeanwhile, killedMeanwhile, resized} {
		j.resume()
	}
	for _, j := range []*job{exitsMeanwhile, killedMeanwhile} {
		testenv.Eventually(t, j.ID+" ends with no NodeManager",
			func() bool { return !testenv.Alive(j.pid("supervisor")) })
	}
	resized.paused()
	// The plugin's writing it again shows that the container has been reacquired, and at what size.
	testenv.Must(t, os.Remove(filepath.Join(resized.PrivateDir(), "yarnshim.size")))

	testenv.Must(t, n.StartNodeManager(callContext(t)))
	exitsMeanwhile.endsWith(104)
	killedMeanwhile.isKilledAt(128)
	resized.awaitSize(192)
	for _, j := range []*job{succeedsLater, exitsLater, resized} {
		j.resume()
	}
	testenv.Must(t, stoppedLater.Stop())
	succeedsLater.endsWith(0)
	exitsLater.endsWith(7)
	// For a recovered container the NodeManager puts the exit code in place of its own status.
	testenv.Contains(t, stoppedLater.endsWith(143), "killed by the ApplicationMaster")
	resized.isKilledAt(192)
	testenv.Contains(t, resized.Log("stdout"), "survived")
}
