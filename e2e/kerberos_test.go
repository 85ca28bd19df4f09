//go:build slow

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

// staleUser has run jobs under DefaultContainerExecutor. Like the other accounts here, every Debian has it.
const staleUser = "lp"

// kerberosSettings returns the cfg of a node that admits only its NodeManager, with more settings.
func kerberosSettings(more ...string) []string {
	return append(more, "nodemanager.user=daemon", "/allowed.system.users="+cluster.KerberosUser+","+staleUser)
}

// startKerberized starts a cluster with HDFS and log aggregation, whose nodes have 1 GiB each.
func startKerberized(t *testing.T, options cluster.Options) (n *node, user *cluster.Cluster) {
	options.Kerberos, options.HDFS, options.LogAggregation = true, true, true
	options.Properties = map[string]string{"yarn.nodemanager.resource.memory-mb": "1024"}
	n = startNode(t, options)
	for _, each := range n.Nodes() {
		testenv.Must(t, each.SetExecutorSettings(kerberosSettings()...))
		mustRun(t, each, "mkdir", "-p", "-m", "710", each.LocalDir()+"/usercache/"+staleUser+"/appcache")
	}
	mustRun(t, n.Cluster, "hdfs", "dfs", "-Dfs.permissions.umask-mode=000", "-mkdir", "/user", "/yarnshim")
	return n, addUser(t, n.Cluster, cluster.KerberosUser)
}

func addUser(t *testing.T, c *cluster.Cluster, name string) *cluster.Cluster {
	t.Helper()
	user, err := c.AddUser(callContext(t), name)
	testenv.Must(t, err)
	return user
}

// forEachRefusedUser gives a test each kind of user that the executor refuses, and the reason that it must read.
func forEachRefusedUser(t *testing.T, c *cluster.Cluster, test func(t *testing.T, user *cluster.Cluster) string) {
	for name, reason := range map[string]string{
		"no-account": `user "no-account" was not found; create it on this node`,
		"bin":        `user "bin" is banned; submit as another user`,
		"man":        `user "man" has uid 6, below min.user.id (1000); add it to allowed.system.users`,
		staleUser:    `/usercache/lp/appcache" belongs to uid 1 and not to uid 7, as it does if jobs once ran as another`,
	} {
		t.Run(name, func(t *testing.T) {
			printed := test(t, addUser(t, c, name))
			_, output, _ := strings.Cut(printed, "(exitCode=255) with output: yarnshim: ")
			if line, _, _ := strings.Cut(output, "\n"); !strings.Contains(line, reason) {
				t.Errorf("no %q in:\n%s", reason, printed)
			}
		})
	}
}

func TestKerberos(t *testing.T) {
	for _, version := range []string{"2.10.2", cluster.DefaultVersion} {
		t.Run(version, func(t *testing.T) {
			n, user := startKerberized(t, cluster.Options{Version: version})
			t.Run("localization", func(t *testing.T) { localizesWithTokens(t, n, user) })
			t.Run("refused", func(t *testing.T) { forEachRefusedUser(t, n.Cluster, diagnosticsOfRefusal) })
			t.Run("restart", func(t *testing.T) { restart(t, n) })
			killed := n.start(t, 128, "overrun 300")
			killed.isKilledAt(128)
			t.Run("sharing", func(t *testing.T) { sharesWithKerberos(t, sharingNode{n, 1024}) })

			testenv.Must(t, n.app.Finish(callContext(t)))
			testenv.Must(t, n.AwaitAggregation(callContext(t), n.app.ID))
			explained := explainID(t, user, n.app.ID)
			if got := explained.outcomes()[killed.ID]; got != record.KilledMemory {
				t.Errorf("%s is explained as %q:\n%s", killed.ID, got, explained.json)
			}
			archivesAndReports(t, n.Cluster, len(explained.Containers))
		})
	}
}

// localizesWithTokens uses a file that only the job's user may read.
func localizesWithTokens(t *testing.T, n *node, client *cluster.Cluster) {
	file := n.HDFS().URL + "/user/secret"
	mustRun(t, client, "sh", "-c", `echo "only for $0" | hdfs dfs -Dfs.permissions.umask-mode=077 -put - "$1"`,
		cluster.KerberosUser, file)
	j := n.startJob(t, cluster.Job{MemoryMiB: 64, Script: "cat secret", Files: []string{file}})
	j.endsWith(0)
	account, err := user.Lookup(cluster.KerberosUser)
	testenv.Must(t, err)
	testenv.Contains(t, j.Log("stdout"), "only for "+account.Username, "uid="+account.Uid+"\n")
}

func diagnosticsOfRefusal(t *testing.T, user *cluster.Cluster) string {
	app, err := user.Submit(callContext(t))
	testenv.Must(t, err)
	container, err := app.Start(callContext(t), cluster.Job{MemoryMiB: 64, Files: []string{user.KDC().Config()}})
	testenv.Must(t, err)
	result, err := container.Wait(callContext(t))
	testenv.Must(t, err)
	testenv.Must(t, app.Finish(callContext(t)))
	return result.Diagnostics
}

// sharesWithKerberos needs the ResourceManager to take the node's offers, for which the plugin has only the
// NodeManager's keytab.
func sharesWithKerberos(t *testing.T, n sharingNode) {
	n.share(t, kerberosSettings("lend.ratio=3")...)
	n.start(t, 128, "workload -hold 0s hold 200").endsWith(0)

	n.share(t, kerberosSettings("overcommit.ratio=2", "overcommit.after=500ms")...)
	first := n.holding(t, 960, 10, rise(700, "1s"))
	n.awaitOffer(t, "more than the node's size", func(offer int) bool { return offer > n.poolMiB })
	added := n.holding(t, 640, 300, "")
	finishAll(first)
	testenv.Contains(t, added.endsWith(cluster.Preempted), "was evicted")
	n.awaitRealSize(t)
}

// archivesAndReports archives each node's spool with a keytab alone, and reads the archive with a ticket.
func archivesAndReports(t *testing.T, c *cluster.Cluster, containers int) (archiver *cluster.Cluster) {
	program, archiver := testenv.Binary(t, "yarnshim"), addUser(t, c, "archiver")
	for _, spool := range c.SpoolDirs() {
		printed := mustRun(t, c, "env", "KRB5CCNAME=FILE:"+os.DevNull, program, "archive", "--spool", spool,
			"--to", "hdfs:///yarnshim", "--keytab", c.KDC().Keytab("archiver"))
		if !regexp.MustCompile(`Archived [1-9]`).MatchString(printed) {
			t.Errorf("%s had no record: %s", spool, printed)
		}
	}
	var reported memorySums
	text := mustRun(t, archiver, program, "report", "--json", "hdfs:///yarnshim")
	testenv.Must(t, json.Unmarshal([]byte(text), &reported))
	if reported.Containers != containers || reported.Held == 0 {
		t.Errorf("the logs have %d containers, and the report is:\n%s", containers, text)
	}
	testenv.Contains(t, text, fmt.Sprintf("%q", cluster.KerberosUser))
	return archiver
}

// TestKerberosWithSpark has room for the driver on one node, and for the executor on the other.
func TestKerberosWithSpark(t *testing.T) {
	n, user := startKerberized(t, cluster.Options{Version: cluster.DefaultVersion, SecondNode: true, Spark: true})
	testenv.Must(t, n.app.Finish(callContext(t)))
	s := &spark{Cluster: user, yarnshim: testenv.Binary(t, "yarnshim")}
	job := pythonJob(t, s).with("spark.driver.memory=512m", "spark.app.name=words")
	t.Run("killed", func(t *testing.T) {
		run := s.submit(t, job)
		run.wasKilledFor(t, diagnose.Python)
		testenv.Contains(t, run.printed, "yarnshim: An executor was killed for memory.")
		archiver := archivesAndReports(t, n.Cluster, len(run.Containers))
		testenv.Contains(t, mustRun(t, archiver, s.yarnshim, "advise", "--user", cluster.KerberosUser, "--job", "words",
			"--timeout", "1m", "hdfs:///yarnshim"), "spark.executor.memoryOverhead=")
	})
	t.Run("refused", func(t *testing.T) {
		forEachRefusedUser(t, n.Cluster, func(t *testing.T, user *cluster.Cluster) string {
			args := slices.Concat([]string{"--deploy-mode", "cluster"}, job.options, job.program)
			outcome, err := user.Run(longContext(t), user.SparkSubmit(args...)...)
			testenv.Must(t, err)
			return outcome.Stderr
		})
	})
}
