package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/internal/testutil/workload"
)

func tableCases() cases {
	tests := cases{}
	// All sixteen at once would need 5 GiB of memory and 5 GiB of disk.
	slots := make(chan struct{}, 6)
	for _, w := range workload.Table() {
		tests["table "+w.Name] = func(t *testing.T, n *node) {
			if w.Name == "memfd" {
				n.needCgroups(t)
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			if w.Dies {
				n.start(t, workload.LimitMiB, "workload -hold 1m "+w.Name).isKilledAt(workload.LimitMiB)
			} else {
				n.start(t, workload.LimitMiB, "workload "+w.Name).endsWith(0)
			}
		}
	}
	return tests
}

// survival has an RSS of nearly three times its size.
func survival(t *testing.T, n *node) {
	n.start(t, 128, "workload -scale 4 idle-forks").endsWith(0)
}

func kill(t *testing.T, n *node) {
	j := n.start(t, 128, "overrun 200")
	diagnostics := j.isKilledAt(128)
	diagnosis := diagnose.Container(recordOf(t, j))
	if diagnosis.Outcome != record.KilledMemory || diagnosis.Cause != diagnose.Native || len(diagnosis.Advice) == 0 {
		t.Fatalf("the record is diagnosed as %+v", diagnosis)
	}
	reason, advice := diagnosis.Brief()
	testenv.Contains(t, diagnostics, `"workload"`, "own allocations took", reason, advice)
	// Only a node with no cgroups adds this line, which is as long as the path that it names.
	diagnostics = regexp.MustCompile(`No cgroup could be made .*\n`).ReplaceAllString(diagnostics, "")
	if len(diagnostics) >= 1000 { // with what YARN itself adds
		t.Errorf("the diagnostics have %d characters:\n%s", len(diagnostics), diagnostics)
	}
}

// recordOf reads the record in a job's log folder. With Kerberos, log aggregation would skip
// one that did not belong to the job's user.
func recordOf(t *testing.T, j *job) (last *record.Record) {
	t.Helper()
	file, err := os.Open(filepath.Join(j.LogDir(), "yarnshim.jsonl"))
	testenv.Must(t, err)
	defer file.Close()
	info, err := file.Stat()
	testenv.Must(t, err)
	if owner := info.Sys().(*syscall.Stat_t).Uid; fmt.Sprint(owner) != j.said("uid") {
		t.Errorf("the record belongs to user %d, and the job ran as %s", owner, j.said("uid"))
	}
	testenv.Must(t, record.Read(file, func(r *record.Record, flaw error) {
		testenv.Must(t, flaw)
		last = r
	}))
	return last
}

func grown(t *testing.T, n *node) {
	j := n.start(t, 64, "pause; hold 120 && echo survived; overrun 260").paused()
	j.resize(192)
	j.resume()
	j.isKilledAt(192)
	testenv.Contains(t, j.Log("stdout"), "survived")
}

func shrunk(t *testing.T, n *node) {
	j := n.start(t, 256, "workload -hold 5m hold 150")
	j.awaitOutput("ready")
	testenv.Must(t, j.Resize(callContext(t), 128))
	j.isKilledAt(128)
}

func observing(t *testing.T, n *node) {
	testenv.Must(t, n.SetExecutorSettings("mode=observe"))
	defer func() { testenv.Must(t, n.SetExecutorSettings()) }()
	j := n.start(t, 128, "workload -hold 5m hold 200 & pause; kill $!")
	j.awaitOutput("ready")
	testenv.Eventually(t, "the supervisor notes the overrun", func() bool { return j.logs("would kill") })
	j.resume()
	j.endsWith(0)
}

// notRelaunchedAfterKill ends as it would under Hadoop's own monitor: with no retry, and no tail of its log.
func notRelaunchedAfterKill(t *testing.T, n *node) {
	script := "if mkdir first; then seq 1000 >&2; overrun 200; fi; echo relaunched"
	j := n.startJob(t, cluster.Job{MemoryMiB: 128, Retries: 1, Script: script})
	if diagnostics := j.isKilledAt(128); strings.Contains(diagnostics+j.Log("stdout"), "relaunched") ||
		strings.Contains(diagnostics, "999\n1000") {
		t.Errorf("it printed %q, and its diagnostics are:\n%s", j.Log("stdout"), diagnostics)
	}
}

func relaunchedIntoKill(t *testing.T, n *node) {
	n.startJob(t, cluster.Job{MemoryMiB: 128, Retries: 1, Script: "mkdir first && exit 7; overrun 200"}).isKilledAt(128)
}
