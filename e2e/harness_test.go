//go:build slow

package e2e

import (
	"path/filepath"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

// TestHarnessOptions checks the parts of a cluster that other tests build on.
func TestHarnessOptions(t *testing.T) {
	n := startNode(t, cluster.Options{
		Version: cluster.DefaultVersion, HDFS: true, SecondNode: true, LogAggregation: true,
		Properties: map[string]string{"yarn.nodemanager.resource.memory-mb": "512"},
	})
	first, second := n.start(t, 512, "pause; echo first done").paused(),
		n.start(t, 512, "pause; echo second done").paused()
	if filepath.Dir(first.LogDir()) == filepath.Dir(second.LogDir()) {
		t.Errorf("both jobs log in %s", filepath.Dir(first.LogDir()))
	}
	for _, j := range []*job{first, second} {
		j.resume()
		j.endsWith(0)
	}
	n.finish(t)
	testenv.Must(t, n.AwaitAggregation(callContext(t), n.app.ID))

	hdfs := n.HDFS()
	for _, daemon := range []*cluster.Daemon{hdfs.NameNode, hdfs.DataNode} {
		testenv.Must(t, daemon.Kill(callContext(t)))
		testenv.Must(t, daemon.Start())
		testenv.Must(t, hdfs.AwaitReady(callContext(t)))
	}
	logs, err := n.Output(callContext(t), "yarn", "logs", "-applicationId", n.app.ID)
	testenv.Must(t, err)
	testenv.Contains(t, logs, "first done", "second done", "LogAggregationType: AGGREGATED")

	outcome, err := n.Run(callContext(t), "hdfs", "dfs", "-cat", "/absent")
	testenv.Must(t, err)
	if outcome.Status != 1 {
		t.Errorf("reading no file ended with %d", outcome.Status)
	}
	testenv.Contains(t, outcome.Stderr, "No such file")
}
