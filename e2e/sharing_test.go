package e2e

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/executor/sharefiles"
	"yarnshim/internal/testutil/testenv"
)

// sharingNode has node.limit in place of the machine's memory, and the same size in YARN.
type sharingNode struct {
	*node
	poolMiB int
}

func startSharingNode(t *testing.T, options cluster.Options, poolMiB int) sharingNode {
	t.Helper()
	options.Version = cmp.Or(options.Version, cluster.DefaultVersion)
	options.Properties = map[string]string{"yarn.nodemanager.resource.memory-mb": strconv.Itoa(poolMiB)}
	n := sharingNode{startNode(t, options), poolMiB}
	n.needCgroups(t)
	return n
}

// share changes the cfg of the running node.
func (n sharingNode) share(t *testing.T, settings ...string) {
	t.Helper()
	testenv.Must(t, n.SetExecutorSettings(append(settings, fmt.Sprintf("node.limit=%dm", n.poolMiB))...))
}

func (n sharingNode) lease() (lease sharefiles.Lease) {
	if file, err := sharefiles.Open(n.StateDir(), sharefiles.LeaseName, os.O_RDONLY); err == nil {
		sharefiles.Read(file, &lease)
		file.Close()
	}
	return lease
}

func (n sharingNode) awaitOffer(t *testing.T, what string, holds func(offerMiB int) bool) {
	t.Helper()
	testenv.Eventually(t, "the ResourceManager has "+what, func() bool {
		offer, err := n.app.NodeMiB(callContext(t))
		testenv.Must(t, err)
		return holds(offer)
	})
}

func (n sharingNode) awaitRealSize(t *testing.T) {
	t.Helper()
	n.awaitOffer(t, "the node's real size", func(offer int) bool { return offer == n.poolMiB })
}

// holding starts a job that takes some memory, pauses, and then runs the rest of its script.
func (n sharingNode) holding(t *testing.T, sizeMiB, heldMiB int, then string) *job {
	t.Helper()
	j := n.start(t, sizeMiB, fmt.Sprintf("workload -hold 20m hold %d & pause; %s", heldMiB, then))
	j.awaitOutput("ready")
	return j.paused()
}

func rise(mib int, hold string) string {
	return fmt.Sprintf("workload -hold %s rise %d 1024", hold, mib)
}

func finishAll(jobs ...*job) {
	for _, j := range jobs {
		j.resume()
	}
	for _, j := range jobs {
		j.endsWith(0)
	}
}

// TestSharing switches each part on while the node runs.
func TestSharing(t *testing.T) {
	n := startSharingNode(t, cluster.Options{}, 1024)
	n.share(t, "lend.ratio=3")
	n.start(t, 128, "workload -hold 0s hold 200").endsWith(0)
	borrower := n.holding(t, 192, 500, "")
	finishAll(n.holding(t, 640, 10, rise(550, "1s")))
	testenv.Contains(t, borrower.endsWith(cluster.KilledForMemory), "of 192 MB", "the node needed that back")

	n.share(t, "overcommit.ratio=2", "overcommit.after=500ms")
	oldest, newest := n.holding(t, 960, 10, rise(700, "1s")), n.holding(t, 640, 300, "")
	finishAll(oldest)
	testenv.Contains(t, newest.endsWith(cluster.Preempted), "was evicted")
	n.awaitRealSize(t)
	n.finish(t)
}
