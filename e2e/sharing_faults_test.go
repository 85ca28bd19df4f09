//go:build slow

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/executor/sharefiles"
	"yarnshim/internal/testutil/testenv"
)

var bothOn = []string{"lend.ratio=3", "overcommit.ratio=2", "overcommit.after=500ms"}

func TestSharingFaults(t *testing.T) {
	n := startSharingNode(t, cluster.Options{}, 2048)
	for _, test := range []struct {
		name string
		run  func(*testing.T, sharingNode)
	}{
		{"the policy dies", policyDies}, {"the policy hangs", policyHangs}, {"cut off", cutOff},
		{"the NodeManager restarts", restartWhileSharing}, {"switched off", switchedOff},
		{"the kernel comes first", kernelComesFirst},
	} {
		n.share(t, bothOn...)
		if !t.Run(test.name, func(t *testing.T) { test.run(t, n) }) {
			return
		}
	}
	n.finish(t)
}

// busy returns a job that leaves most of its size idle and one that borrows, once the node offers more than it has.
func (n sharingNode) busy(t *testing.T) (idle, borrower *job) {
	idle = n.holding(t, 1536, 100, "")
	n.awaitRaised(t)
	return idle, n.holding(t, 128, 250, "")
}

func (n sharingNode) awaitRaised(t *testing.T) {
	t.Helper()
	n.awaitOffer(t, "more than the node's size", func(offer int) bool { return offer > n.poolMiB })
}

func (n sharingNode) policyProgram() string {
	return filepath.Join(filepath.Dir(n.Executor()), "yarnshim-policy")
}

func (n sharingNode) policyPID() int {
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		if program, _ := os.Readlink(link); program == n.policyProgram() {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			return pid
		}
	}
	return 0
}

// breakPolicy signals the policy, and keeps the plugin from starting another until mend is called.
func (n sharingNode) breakPolicy(t *testing.T, signal syscall.Signal) (mend func()) {
	pid := n.policyPID()
	if pid == 0 {
		t.Fatal("no policy runs")
	}
	testenv.Must(t, os.Chmod(n.policyProgram(), 0o644))
	testenv.Must(t, syscall.Kill(pid, signal))
	return func() { testenv.Must(t, os.Chmod(n.policyProgram(), 0o755)) }
}

func (n sharingNode) lendsNothing(t *testing.T) {
	t.Helper()
	testenv.Eventually(t, "the lease expires", func() bool { return n.lease().Age() > sharefiles.LeaseExpires })
	n.start(t, 128, "overrun 200").isKilledAt(128)
}

func policyDies(t *testing.T, n sharingNode)  { losePolicy(t, n, syscall.SIGKILL) }
func policyHangs(t *testing.T, n sharingNode) { losePolicy(t, n, syscall.SIGSTOP) }

func losePolicy(t *testing.T, n sharingNode, signal syscall.Signal) {
	idle, borrower := n.busy(t)
	mend := n.breakPolicy(t, signal)
	n.awaitRealSize(t)
	n.lendsNothing(t)
	mend()
	n.awaitRaised(t)
	finishAll(idle, borrower)
}

// cutOff stops the ResourceManager while the offer has to change.
func cutOff(t *testing.T, n sharingNode) {
	idle, borrower := n.busy(t)
	growing, late := n.holding(t, 512, 10, "workload -hold 0s hold 300"), n.holding(t, 128, 10, "overrun 200")
	testenv.Must(t, syscall.Kill(n.ResourceManagerPID(), syscall.SIGSTOP))
	resume := func() { testenv.Must(t, syscall.Kill(n.ResourceManagerPID(), syscall.SIGCONT)) }
	defer resume()
	growing.resume()
	testenv.Eventually(t, "the node asks for its real size", func() bool {
		lease := n.lease()
		return lease.CutOff && lease.OfferBytes == lease.NodeBytes
	})
	late.resume()
	testenv.Eventually(t, "nothing is lent", func() bool { return late.logs("killing: over the limit") })
	resume()
	late.isKilledAt(128)
	growing.endsWith(0)
	testenv.Eventually(t, "it is connected again", func() bool { return !n.lease().CutOff })
	finishAll(idle, borrower)
}

func restartWhileSharing(t *testing.T, n sharingNode) {
	idle, borrower := n.busy(t)
	testenv.Must(t, os.Chmod(n.policyProgram(), 0o644)) // so that the size at the restart can be seen
	testenv.Must(t, n.KillNodeManager(callContext(t)))
	testenv.Eventually(t, "the policy ends with it", func() bool { return n.policyPID() == 0 })
	testenv.Must(t, n.StartNodeManager(callContext(t)))
	n.awaitRealSize(t)
	n.lendsNothing(t)
	testenv.Must(t, os.Chmod(n.policyProgram(), 0o755))
	n.awaitRaised(t)
	finishAll(idle, borrower)
}

func switchedOff(t *testing.T, n sharingNode) {
	idle, borrower := n.busy(t)
	beyond := n.holding(t, 1024, 100, "")
	n.share(t)
	n.awaitRealSize(t)
	finishAll(idle, borrower, beyond)
	testenv.Eventually(t, "the policy ends", func() bool { return n.policyPID() == 0 })
}

// kernelComesFirst has a job grow while the policy hangs, on a node that has granted more than it has.
func kernelComesFirst(t *testing.T, n sharingNode) {
	oldest := n.holding(t, 1792, 10, rise(1500, "1s"))
	older, newest := n.holding(t, 512, 350, ""), n.holding(t, 512, 300, "")
	testenv.Eventually(t, "the newest has the highest score", func() bool {
		score, _ := os.ReadFile("/proc/" + newest.said("leader") + "/oom_score_adj")
		return string(score) == "950\n"
	})
	mend := n.breakPolicy(t, syscall.SIGSTOP)
	finishAll(oldest)
	testenv.Contains(t, newest.endsWith(cluster.Preempted), "was evicted")
	if recordOf(t, newest).End.KernelKills == 0 {
		t.Error("the kernel killed nothing")
	}
	finishAll(older)
	mend()
}
