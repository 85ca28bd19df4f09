package e2e

import (
	"fmt"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

// ownStatus includes a job that imitates a memory kill as far as a job can.
func ownStatus(t *testing.T, n *node) {
	jobs := map[int]*job{
		0:   n.start(t, 64, "exit 0"),
		7:   n.start(t, 64, "exit 7"),
		104: n.start(t, 64, "echo '1.1 GB of 1 GB physical memory used' >&2; exit 104"),
	}
	for status, j := range jobs {
		j.endsWith(status)
	}
}

// unhealthyStatus uses codes that the NodeManager takes for a broken node: 24 in every release, 35 in 2.10.
func unhealthyStatus(t *testing.T, n *node) {
	for _, code := range []int{24, 35} {
		diagnostics := n.start(t, 64, fmt.Sprint("exit ", code)).endsWith(1)
		testenv.Contains(t, diagnostics, fmt.Sprint("exited with code ", code))
	}
	// The heartbeats that reported those ends also carried the node's health.
	state, health, err := n.app.NodeState(callContext(t))
	testenv.Must(t, err)
	if state != "RUNNING" {
		t.Errorf("the node is %s: %s", state, health)
	}
}

// onTerm is a script whose leader dies at once on SIGTERM, as a shell does, while its child runs a hook.
func onTerm(hook string) string {
	return fmt.Sprintf(`(trap '%s; exit' TERM; echo armed; while :; do sleep 0.2; done) & wait`, hook)
}

func shutdownHook(t *testing.T, n *node) {
	j := n.start(t, 64, onTerm("sleep 5 && echo hook finished"))
	j.awaitOutput("armed")
	testenv.Must(t, j.Stop())
	j.endsWith(cluster.StoppedByMaster)
	testenv.Contains(t, j.Log("stdout"), "hook finished")
}

func overrunInStop(t *testing.T, n *node) {
	j := n.start(t, 64, onTerm("overrun 200"))
	j.awaitOutput("armed")
	testenv.Must(t, j.Stop())
	j.endsWith(cluster.StoppedByMaster)
	testenv.Contains(t, j.Log("yarnshim.log"), "killing: over the limit")
}
