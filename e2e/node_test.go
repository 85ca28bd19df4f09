package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

// node is a cluster, with an application to run jobs in.
type node struct {
	*cluster.Cluster
	app  *cluster.Application
	jobs atomic.Int64
}

// startCluster starts a cluster that ends with the test.
func startCluster(t *testing.T, options cluster.Options) *cluster.Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Hadoop")
	}
	options.Progress = t.Logf
	c, err := cluster.Start(longContext(t), options)
	if errors.Is(err, cluster.ErrUnavailable) {
		testenv.Missing(t, "%v", err)
	}
	testenv.Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(c.Trouble())
		}
		testenv.Must(t, c.Close())
	})
	return c
}

func startNode(t *testing.T, options cluster.Options) *node {
	t.Helper()
	c := startCluster(t, options)
	workload, err := testenv.Build(c.ScratchDir(), "workload")
	testenv.Must(t, err)
	testenv.Must(t, os.Chmod(workload, 0o755)) // whatever the umask
	app, err := c.Submit(callContext(t))
	testenv.Must(t, err)
	return &node{Cluster: c, app: app}
}

// callContext has the deadline for one call to Hadoop.
func callContext(t *testing.T) context.Context { return within(t, 2*testenv.Timeout) }

// longContext has the deadline for a download, the wait for another cluster, or a Spark application.
func longContext(t *testing.T) context.Context { return within(t, 30*time.Minute) }

func within(t *testing.T, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	return ctx
}

func mustRun(t *testing.T, c *cluster.Cluster, args ...string) string {
	t.Helper()
	out, err := c.Output(callContext(t), args...)
	testenv.Must(t, err)
	return out
}

type cases map[string]func(*testing.T, *node)

// together runs subtests all at once. t.Parallel would run only as many as there are cores, and
// these mostly wait.
func (n *node) together(t *testing.T, tests cases) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(t, n) }) })
	}
	running.Wait()
}

func (n *node) needCgroups(t *testing.T) {
	t.Helper()
	if !n.HasCgroups() {
		testenv.Missing(t, "needs a cgroup that this user may write to")
	}
}

// finish ends the application, and checks that nothing of its containers remains.
func (n *node) finish(t *testing.T) {
	t.Helper()
	testenv.Must(t, n.app.Finish(callContext(t)))
	for deadline := time.Now().Add(testenv.Timeout); ; time.Sleep(100 * time.Millisecond) {
		folders, err := filepath.Glob(filepath.Join(n.LocalDir(), "usercache/*/appcache", n.app.ID))
		testenv.Must(t, err)
		left := append(n.Leftovers(), folders...)
		if len(left) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("left behind:\n%s", strings.Join(left, "\n"))
		}
	}
}

// prelude gives a job's script these commands, besides the workload program:
//
//	pause        waits until the test calls resume
//	hold MIB     holds memory for long enough to be judged, and succeeds
//	overrun MIB  holds memory until the container is killed
const prelude = `PATH=%s:$PATH
pause() { echo "paused $((++pauses))"; until [[ -e %s.$pauses ]]; do sleep 0.2; done; }
hold() { workload -hold 3s hold "$1"; }
overrun() { workload -hold 1m hold "$1"; }
echo "supervisor=$PPID"
echo "leader=$$"
echo "uid=$UID"
`

// job is a container that a test steers.
type job struct {
	*cluster.Container
	t      *testing.T
	gate   string
	pauses int

	hasCgroup bool
}

func (n *node) start(t *testing.T, memoryMiB int, script string) *job {
	t.Helper()
	return n.startJob(t, cluster.Job{MemoryMiB: memoryMiB, Script: script})
}

func (n *node) startJob(t *testing.T, spec cluster.Job) *job {
	t.Helper()
	gate := filepath.Join(n.ScratchDir(), fmt.Sprint("gate-", n.jobs.Add(1)))
	spec.Script = fmt.Sprintf(prelude, n.ScratchDir(), gate) + spec.Script
	container, err := n.app.Start(callContext(t), spec)
	testenv.Must(t, err)
	return &job{Container: container, t: t, gate: gate, hasCgroup: n.HasCgroups()}
}

func (j *job) awaitOutput(text string) {
	j.t.Helper()
	testenv.Eventually(j.t, fmt.Sprintf("%s prints %q", j.ID, text), func() bool {
		return strings.Contains(j.Log("stdout"), text)
	})
}

// paused waits until the job has reached its next pause.
func (j *job) paused() *job {
	j.t.Helper()
	j.awaitOutput(fmt.Sprintf("paused %d\n", j.pauses+1))
	return j
}

func (j *job) resume() {
	j.t.Helper()
	j.pauses++
	testenv.Must(j.t, os.WriteFile(fmt.Sprint(j.gate, ".", j.pauses), nil, 0o644))
}

// said returns the value of a key=value line that the job has printed.
func (j *job) said(key string) string {
	j.t.Helper()
	match := regexp.MustCompile(`(?m)^` + key + `=(.+)$`).FindStringSubmatch(j.Log("stdout"))
	if match == nil {
		j.t.Fatalf("no %s= in:\n%s", key, j.Log("stdout"))
	}
	return match[1]
}

func (j *job) pid(key string) int {
	j.t.Helper()
	pid, err := strconv.Atoi(j.said(key))
	testenv.Must(j.t, err)
	return pid
}

// cgroups returns the cgroups of a running job, by controller.
func (j *job) cgroups() map[string]string {
	j.t.Helper()
	return cluster.CgroupPaths(j.pid("leader"))
}

// resize returns once the plugin has passed the new size on.
func (j *job) resize(memoryMiB int) {
	j.t.Helper()
	testenv.Must(j.t, j.Resize(callContext(j.t), memoryMiB))
	j.awaitSize(memoryMiB)
}

func (j *job) awaitSize(memoryMiB int) {
	j.t.Helper()
	testenv.Eventually(j.t, fmt.Sprintf("the plugin writes %d MiB as the size", memoryMiB), func() bool {
		content, _ := os.ReadFile(filepath.Join(j.PrivateDir(), "yarnshim.size"))
		return strings.HasPrefix(string(content), fmt.Sprintf("format=1\nmemory_bytes=%d\n", memoryMiB<<20))
	})
}

// endsWith waits for the job, checks its status and returns its diagnostics.
func (j *job) endsWith(status int) string {
	j.t.Helper()
	result, err := j.Wait(callContext(j.t))
	testenv.Must(j.t, err)
	if result.Status != status {
		j.t.Fatalf("%s ended with %d, want %d\n%s\n--- stdout\n%s--- yarnshim.log\n%s",
			j.ID, result.Status, status, result.Diagnostics, j.Log("stdout"), j.Log("yarnshim.log"))
	}
	return result.Diagnostics
}

// isKilledAt checks for a memory kill at a limit under 1 GiB, as Spark would recognise it.
func (j *job) isKilledAt(limitMiB int) string {
	j.t.Helper()
	diagnostics := j.endsWith(cluster.KilledForMemory)
	explainsKill(j.t, diagnostics, limitMiB, j.hasCgroup)
	return diagnostics
}

func explainsKill(t *testing.T, diagnostics string, limitMiB int, hasCgroup bool) {
	t.Helper()
	phrase := regexp.MustCompile(fmt.Sprintf(`[0-9.]+ [KMG]B of %d MB physical memory used`, limitMiB))
	if !phrase.MatchString(diagnostics) {
		t.Errorf("no %q in:\n%s", phrase, diagnostics)
	}
	testenv.Contains(t, diagnostics, "File cache is not counted.")
	if hasCgroup { // whose counters give the kinds of memory
		testenv.Contains(t, diagnostics, "It held ", " of anonymous memory")
	}
}

// logs reports whether the supervisor has logged a phrase.
func (j *job) logs(phrase string) bool { return strings.Contains(j.Log("yarnshim.log"), phrase) }
