//go:build slow

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

func (e explained) isWhole(t *testing.T, want map[string]record.Outcome) {
	t.Helper()
	t.Log(e.Applications[0].Verdict)
	if got := e.outcomes(); !maps.Equal(got, want) || e.Applications[0].Partial != nil {
		t.Errorf("got %v, want %v and no more: %s", got, want, e.Applications[0].Verdict)
	}
}

// TestExplainWhileRunning asks two nodes, before and after the application ends.
func TestExplainWhileRunning(t *testing.T) {
	for _, version := range []string{"2.10.2", cluster.DefaultVersion} {
		for name, aggregation := range map[string]bool{"aggregation": true, "no aggregation": false} {
			t.Run(version+"/"+name, func(t *testing.T) {
				n := startNode(t, cluster.Options{Version: version, LogAggregation: aggregation, SecondNode: true})
				live, killed, ended := n.start(t, 128, "pause").paused(), n.start(t, 128, "overrun 300"), n.start(t, 128, "true")
				killed.isKilledAt(128)
				ended.endsWith(0)
				want := map[string]record.Outcome{
					live.ID: record.Unfinished, killed.ID: record.KilledMemory, ended.ID: record.Succeeded,
				}
				explainID(t, n.Cluster, n.app.ID).isWhole(t, want)
				explainID(t, n.Cluster, killed.ID).isWhole(t, map[string]record.Outcome{killed.ID: record.KilledMemory})
				piped, err := n.Output(callContext(t), "sh", "-c", `yarn logs -applicationId "$0" | "$1" explain`, n.app.ID,
					testenv.Binary(t, "yarnshim"))
				testenv.Must(t, err)
				testenv.Contains(t, piped, "This answer is partial", "prints only its live containers")

				live.resume()
				live.endsWith(0)
				n.finish(t)
				if aggregation {
					awaitWhole(t, n)
				}
				want[live.ID] = record.Succeeded
				explainID(t, n.Cluster, n.app.ID).isWhole(t, want)
			})
		}
	}
}

// awaitWhole waits until the ResourceManager too has heard that the logs are aggregated.
func awaitWhole(t *testing.T, n *node) {
	t.Helper()
	testenv.Must(t, n.AwaitAggregation(callContext(t), n.app.ID))
	testenv.Eventually(t, "the answer is whole", func() bool {
		return explainID(t, n.Cluster, n.app.ID).Applications[0].Partial == nil
	})
}

// TestExplainAfterRollingAggregation has the NodeManager upload and delete every file each 2 s.
func TestExplainAfterRollingAggregation(t *testing.T) {
	const aggregation = "yarn.nodemanager.log-aggregation."
	for _, version := range []string{"2.10.2", cluster.DefaultVersion} {
		t.Run(version, func(t *testing.T) {
			n := startNode(t, cluster.Options{Version: version, LogAggregation: true, Properties: map[string]string{
				aggregation + "roll-monitoring-interval-seconds": "2", aggregation + "debug-enabled": "true",
				aggregation + "num-log-files-per-app": "1000", "yarnshim.test.rolled-logs": ".*",
			}})
			killed := n.start(t, 128, "pause; overrun 300") // it prints to a file that is soon deleted
			path := filepath.Join(n.LogDirs()[0], n.app.ID, killed.ID, record.FileName)
			for range 3 {
				testenv.Eventually(t, "the record is there", func() bool { return testenv.Exists(path) })
				testenv.Eventually(t, "the record is deleted", func() bool { return !testenv.Exists(path) })
			}
			killed.resume()
			killed.isKilledAt(128)
			testenv.Eventually(t, "the node has no copy", func() bool {
				return !testenv.Exists(path) && !testenv.Exists(filepath.Dir(path)+"/"+record.FinalCopyName)
			})
			spooled, err := filepath.Glob(n.SpoolDirs()[0] + "/*.jsonl")
			if err != nil || len(spooled) != 1 {
				t.Fatalf("the spool has %v (%v)", spooled, err)
			}
			// The spool's copy comes from the recorder's memory, so it is whole.
			want := explainID(t, n.Cluster, spooled[0]).json
			if got := explainID(t, n.Cluster, n.app.ID).json; got != want {
				t.Errorf("while it runs:\n%s\nand from the spool:\n%s", got, want)
			}
			n.finish(t)
			awaitWhole(t, n)
			if got := explainID(t, n.Cluster, n.app.ID).json; got != want {
				t.Errorf("after it ended:\n%s\nand from the spool:\n%s", got, want)
			}
			logs, err := n.Output(callContext(t), "yarn", "logs", "-applicationId", n.app.ID, "-log_files", record.FileName,
				record.FinalCopyName)
			testenv.Must(t, err)
			whole, err := os.ReadFile(spooled[0])
			testenv.Must(t, err)
			testenv.Contains(t, logs, slices.Collect(strings.Lines(string(whole)))[1:]...)
			t.Logf("%d lines, in %d uploads", strings.Count(string(whole), "\n"), strings.Count(logs, "\nLogType:"))
		})
	}
}

// TestExplainSparkWhileRunning has an executor killed, in a job that goes on until the test ends.
func TestExplainSparkWhileRunning(t *testing.T) {
	s := startSpark(t, nil)
	script := filepath.Join(s.ScratchDir(), "survivor.py")
	testenv.Copy(t, "testdata/spark/survivor.py", script)
	testenv.Must(t, os.Chmod(script, 0o644))
	client, err := s.StartDaemon("spark-submit", append([]string{"/usr/bin/env"}, s.SparkSubmit("--deploy-mode", "cluster",
		"--conf", "spark.executor.instances=1", "--conf", "spark.executor.memory=480m",
		"--conf", "spark.task.maxFailures=4", script)...)...)
	testenv.Must(t, err)
	testenv.Must(t, client.Await(longContext(t), "state: RUNNING"))
	var driver []string
	for deadline := time.Now().Add(2 * testenv.Timeout); driver == nil; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("the job did not outlive its executor:\n%s", client.Log())
		}
		driver, _ = filepath.Glob(s.LogDirs()[0] + "/application_*/*/survived")
	}
	id := filepath.Base(filepath.Dir(filepath.Dir(driver[0])))
	e := explainID(t, s.Cluster, id)
	a, outcomes := e.Applications[0], e.outcomes()
	t.Log(a.Verdict, outcomes)
	testenv.Contains(t, a.Verdict, "The executor in "+a.First+" failed first.")
	if outcomes[a.First] != record.KilledMemory || e.Containers[0].Outcome != record.Unfinished || a.Partial != nil {
		t.Errorf("got %v: %s", outcomes, a.Verdict)
	}
}
