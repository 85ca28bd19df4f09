package upgrade

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"yarnshim/internal/archive/spool"
	"yarnshim/internal/node/doctor"
	"yarnshim/internal/record"
	"yarnshim/internal/record/live"
	"yarnshim/internal/testutil/testenv"
)

func overrun(t *testing.T) string { return testenv.Binary(t, "workload") + " -hold 1m hold 100" }

func TestContainersOutliveTheirRelease(t *testing.T) {
	first, current := releases(t)
	t.Run("upgrade", func(t *testing.T) { replaceWhileRunning(t, first, current) })
	t.Run("rollback", func(t *testing.T) { replaceWhileRunning(t, current, first) })
}

func replaceWhileRunning(t *testing.T, from, to release) {
	n := newNode(t, from)
	endsBefore, exits, overruns, stopped, forced := n.start(""), n.start("exit 7"), n.start(overrun(t)), n.start(""),
		n.start("")
	orphaned := n.start("")
	n.awaitStatuses(n.containers...)
	endsBefore.proceed()
	endsBefore.endsWith(0, record.Succeeded)

	n.install(to)
	n.call(0, "--checksetup")
	later := n.start(overrun(t))
	if exits.runsInstalledExecutor() || !later.runsInstalledExecutor() {
		t.Fatal("only the later container's supervisor should be the installed program")
	}
	running := []*container{exits, overruns, stopped, forced, orphaned, later}
	for _, c := range running {
		c.signal(0, 0)
	}
	n.awaitStatuses(running...)

	// The two releases take turns at the node's totals.
	exits.proceed()
	exits.endsWith(7, record.Failed)
	for _, c := range []*container{later, overruns} {
		c.proceed()
		c.endsWith(killedForMemory, record.KilledMemory)
		testenv.Contains(t, c.verdict(), "of 64 MB physical memory used", "It held ")
	}
	stopped.signal(syscall.SIGTERM, 0)
	stopped.endsWith(terminated, record.KilledByYARN)
	stopped.signal(syscall.SIGKILL, noSuchProcess) // the NodeManager always sends both
	forced.signal(syscall.SIGKILL, 0)
	forced.endsWith(killed, record.KilledByYARN)
	orphaned.isCleanedUpWithoutItsSupervisor()

	n.hasFiled(endsBefore, exits, overruns, stopped, forced, later)
	n.hasNothingLeft()
}

// awaitStatuses waits until "yarnshim top" would show just these containers.
func (n *node) awaitStatuses(containers ...*container) {
	n.t.Helper()
	testenv.Eventually(n.t, "each container has a live status", func() bool {
		statuses, err := live.Statuses(n.path("state"))
		return err == nil && slices.EqualFunc(statuses, containers,
			func(s live.Status, c *container) bool { return s.ID == c.id && s.HeldBytes > 0 })
	})
}

func (c *container) isCleanedUpWithoutItsSupervisor() {
	c.t.Helper()
	testenv.Must(c.t, c.launch.Process.Kill())
	_ = c.launch.Wait()
	testenv.Eventually(c.t, "later calls clean up after "+c.id, func() bool {
		c.call(0, "--checksetup")
		return !testenv.Exists(c.path("state", c.id))
	})
	if c.exitCode() != strconv.Itoa(killed) {
		c.t.Errorf("the exit-code file of %s has %q, want %d", c.id, c.exitCode(), killed)
	}
}

// hasFiled checks that the spool and the totals have each of these containers once.
func (n *node) hasFiled(containers ...*container) {
	n.t.Helper()
	files, err := spool.Files(n.path("spool"))
	testenv.Must(n.t, err)
	var spooled []string
	for _, file := range files {
		testenv.Must(n.t, spool.Read(file, func(r *record.Record) { spooled = append(spooled, r.Start.ID) }))
	}
	slices.Sort(spooled)
	if !slices.EqualFunc(spooled, containers, func(id string, c *container) bool { return id == c.id }) {
		n.t.Errorf("the spool has %q, want %d containers", spooled, len(containers))
	}
	totals, err := live.ReadTotals(n.path("state"))
	testenv.Must(n.t, err)
	var counted uint64
	for _, ends := range totals.Ends {
		counted += ends.Count
	}
	if counted != uint64(len(containers)) {
		n.t.Errorf("the totals have %+v, want %d ends", totals.Ends, len(containers))
	}
}

func (n *node) hasNothingLeft() {
	n.t.Helper()
	for deadline := time.Now().Add(testenv.Timeout); len(n.leftovers()) > 0; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.t.Fatalf("left behind:\n%s", strings.Join(n.leftovers(), "\n"))
		}
	}
}

// doctorsErrors returns the errors, with their fixes, that one check of this release's doctor finds.
func (n *node) doctorsErrors(check string) (text string) {
	n.t.Helper()
	const site = "etc/hadoop/yarn-site.xml"
	n.write(0, site, "<configuration><property><name>yarn.nodemanager.linux-container-executor.path</name><value>"+
		n.executor()+"</value></property></configuration>")
	// It exits with 1, since there is no Hadoop.
	out, _ := exec.CommandContext(n.t.Context(), testenv.Binary(n.t, "yarnshim"),
		"doctor", "--json", "--no-trial", "--user", nodeManagerUser, "--yarn-site", n.path(site)).Output()
	var report doctor.Report
	testenv.Must(n.t, json.Unmarshal(out, &report))
	for _, finding := range report.Findings {
		if finding.Check == check && finding.Severity == "error" {
			text += finding.Message + ": " + finding.Fix + "\n"
		}
	}
	return text
}

// TestWhatStopsAnUpgradedNode checks the warnings and the fixes in docs/upgrading.md.
func TestWhatStopsAnUpgradedNode(t *testing.T) {
	first, current := releases(t)

	t.Run("a folder that is not root's", func(t *testing.T) {
		n := newNode(t, first)
		n.mkdir(nodeManagerID, "bin")
		c, fix := n.start(""), "chown root "+n.path("bin")
		testenv.Contains(t, n.doctorsErrors("binary"), fix)
		n.install(current)
		testenv.Contains(t, n.call(badSetup, "--checksetup"), fix)
		c.signal(syscall.SIGKILL, badSetup)
		testenv.Must(t, os.Chown(n.path("bin"), 0, -1))
		if errors := n.doctorsErrors("binary"); errors != "" {
			t.Errorf("after the fix, doctor says: %s", errors)
		}
		c.signal(syscall.SIGKILL, 0)
		c.endsWith(killed, record.KilledByYARN)
		n.hasNothingLeft()
	})

	t.Run("a new key after a rollback", func(t *testing.T) {
		n := newNode(t, first)
		old := n.start(overrun(t))
		n.install(current)
		n.configure("nodemanager.user=" + nodeManagerUser)
		old.signal(0, 0)
		old.proceed()
		old.endsWith(killedForMemory, record.KilledMemory)

		n.install(first)
		_, launch := n.prepare("")
		testenv.Contains(t, n.call(badSetup, launch...), "no such key")
		n.configure()
		c := n.start(overrun(t))
		c.proceed()
		c.endsWith(killedForMemory, record.KilledMemory)
		n.hasNothingLeft()
	})
}
