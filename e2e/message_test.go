//go:build slow

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

// TestExplainHadoopsMessage has Hadoop's own monitor kill jobs, and explains what their clients printed.
func TestExplainHadoopsMessage(t *testing.T) {
	for _, version := range []string{"2.10.2", cluster.DefaultVersion} {
		t.Run(version, func(t *testing.T) {
			withSpark := version == cluster.DefaultVersion
			n := startNode(t, cluster.Options{
				Version: version, Profile: cluster.RSSPolling, MapReduce: true, Spark: withSpark,
				Properties: map[string]string{
					nmKey + "vmem-check-enabled": "true", nmKey + "vmem-pmem-ratio": "40",
					nmKey + "container-monitor.interval-ms": "100",
				},
			})
			examples, err := n.Libraries(longContext(t), "org.apache.hadoop:hadoop-mapreduce-examples:"+version)
			testenv.Must(t, err)
			w := wordCount(append(n.Java(examples...), "org.apache.hadoop.examples.WordCount"))
			n.together(t, cases{"forks": messageOfForks, "map": w.messageOfMap, "master": w.messageOfMaster})
			if withSpark {
				t.Run("spark", func(t *testing.T) { messageOfSpark(t, n) })
			}
		})
	}
}

func messageOfForks(t *testing.T, n *node) {
	diagnostics := n.start(t, 128, "workload -scale 4 -hold 1m idle-forks").endsWith(cluster.KilledForMemory)
	testenv.Contains(t, explainMessage(t, diagnostics, "physical", "", "memory"), "counted twice")
}

// wordCount is the command for that example.
type wordCount []string

func (w wordCount) messageOfMap(t *testing.T, n *node) {
	printed := w.run(t, n, "mapreduce.map.memory.mb=192", "mapreduce.map.java.opts=-Xmx400m",
		"mapreduce.task.io.sort.mb=200", "mapreduce.map.maxattempts=2")
	explainMessage(t, printed, "physical", "map", "mapreduce.map.memory.mb")
}

func (w wordCount) messageOfMaster(t *testing.T, n *node) {
	printed := w.run(t, n, "yarn.app.mapreduce.am.resource.mb=512", "mapreduce.am.max-attempts=1",
		"yarn.app.mapreduce.am.command-opts=-Xmx30g -Xms32m")
	explainMessage(t, printed, "virtual", "master", nmKey+"vmem-check-enabled")
}

func messageOfSpark(t *testing.T, n *node) {
	script := filepath.Join(n.ScratchDir(), "hold.py")
	testenv.Must(t, os.WriteFile(script, []byte(`import time, pyspark
def hold(_):
    held = b"x" * (900 << 20)
    time.sleep(60)
pyspark.SparkContext().parallelize([1], 1).foreach(hold)
`), 0o644))
	outcome, err := n.Run(longContext(t), n.SparkSubmit("--num-executors", "1", "--executor-memory", "512m",
		"--conf", "spark.yarn.stagingDir=file://"+n.ScratchDir(), script)...)
	testenv.Must(t, err)
	explainMessage(t, outcome.Stderr+outcome.Stdout, "physical", "executor", "spark.executor.memoryOverhead")

	log := n.NodeManagerLog() // it has the dump that Spark drops
	log = log[max(strings.LastIndex(log, "Container [pid="), 0):]
	testenv.Contains(t, explainMessage(t, log, "physical", "executor", "spark.executor.memoryOverhead"), "Python took")
}

// run returns what the client printed.
func (w wordCount) run(t *testing.T, n *node, settings ...string) string {
	t.Helper()
	words := filepath.Join(n.ScratchDir(), "words-"+filepath.Base(t.Name()))
	testenv.Must(t, os.WriteFile(words, []byte(strings.Repeat("a b c\n", 1<<20)), 0o644))
	args := slices.Clone(w)
	for _, setting := range settings {
		args = append(args, "-D", setting)
	}
	outcome, err := n.Run(longContext(t), append(args, words, words+".out")...)
	testenv.Must(t, err)
	return outcome.Stderr + outcome.Stdout
}

// explainMessage checks the limit, the role and the first setting of every kill, and returns the first verdict.
func explainMessage(t *testing.T, printed, limit, role, setting string) string {
	t.Helper()
	t.Logf("the client printed:\n%s", printed)
	cmd := exec.CommandContext(t.Context(), testenv.Binary(t, "yarnshim"), "explain", "--json")
	cmd.Stdin = strings.NewReader(printed)
	text, err := cmd.Output()
	testenv.Must(t, err)
	var answer struct {
		Messages []struct {
			Limit, Role, Verdict string
			Advice               []struct{ Setting string }
		}
	}
	testenv.Must(t, json.Unmarshal(text, &answer))
	if len(answer.Messages) == 0 {
		t.Fatalf("no message in %s", text)
	}
	for _, m := range answer.Messages {
		if m.Limit != limit || m.Role != role || len(m.Advice) == 0 || m.Advice[0].Setting != setting {
			t.Errorf("got %+v, want the %s limit, role %q and %s", m, limit, role, setting)
		}
	}
	return answer.Messages[0].Verdict
}
