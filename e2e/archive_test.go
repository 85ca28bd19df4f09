package e2e

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

// memorySums are in byte-seconds.
type memorySums struct {
	Containers int
	Granted    float64 `json:"granted_byte_seconds"`
	Held       float64 `json:"held_byte_seconds"`
}

func (s *memorySums) add(containers int, granted, held float64) {
	s.Containers, s.Granted, s.Held = s.Containers+containers, s.Granted+granted, s.Held+held
}

func (s memorySums) mustMatch(t *testing.T, who string, got memorySums) {
	t.Helper()
	t.Logf("%s: %+v", who, got)
	if got.Containers != s.Containers || !(math.Abs(got.Granted/s.Granted-1) < 1e-9 &&
		math.Abs(got.Held/s.Held-1) < 1e-9) {
		t.Errorf("%s gives %+v, want %+v", who, got, s)
	}
}

// TestArchive follows jobs on two nodes into HDFS, and has everything that reads them agree with their own logs.
func TestArchive(t *testing.T) {
	program := testenv.Binary(t, "yarnshim")
	n := startNode(t, cluster.Options{
		Version: cluster.DefaultVersion, HDFS: true, SecondNode: true, LogAggregation: true, Spark: true,
		Properties: map[string]string{"yarn.nodemanager.resource.memory-mb": "256"},
	})
	for _, second := range []struct {
		script string
		status int
	}{{"overrun 400", cluster.KilledForMemory}, {"hold 50; exit 3", 3}} {
		a, b := n.start(t, 256, "pause; hold 100").paused(), n.start(t, 256, "pause; "+second.script).paused()
		a.resume()
		b.resume()
		a.endsWith(0)
		b.endsWith(second.status)
		for _, dir := range n.SpoolDirs() { // a node has room for one job
			testenv.Contains(t, mustRun(t, n.Cluster, program, "archive", "--spool", dir, "--to", "hdfs:///yarnshim"),
				"Archived 1 record")
		}
	}
	n.finish(t)
	testenv.Must(t, n.AwaitAggregation(callContext(t), n.app.ID))
	logs := mustRun(t, n.Cluster, "yarn", "logs", "-applicationId", n.app.ID)
	want := sumOfLastLines(t, logs)
	if want.Containers != 4 {
		t.Fatalf("the logs give %+v", want)
	}

	var reported memorySums
	testenv.Must(t, json.Unmarshal([]byte(mustRun(t, n.Cluster, program, "report", "--json", "hdfs:///yarnshim")), &reported))
	want.mustMatch(t, "report", reported)
	want.mustMatch(t, "Spark", manualsQuery(t, n.Cluster, 0, "hdfs:///yarnshim"))

	saved := filepath.Join(n.ScratchDir(), "logs.txt")
	testenv.Must(t, os.WriteFile(saved, []byte(logs), 0o644))
	testenv.Must(t, os.Chmod(saved, 0o644))
	explained := mustRun(t, n.Cluster, program, "explain", "--json", "--archive", n.HDFS().URL+"/yarnshim", n.app.ID)
	if fromLogs := mustRun(t, n.Cluster, program, "explain", "--json", saved); explained != fromLogs {
		t.Errorf("from the archive:\n%s\nfrom the output of yarn logs:\n%s", explained, fromLogs)
	}
	var each struct{ Containers []memorySums }
	testenv.Must(t, json.Unmarshal([]byte(explained), &each))
	var total memorySums
	for _, c := range each.Containers {
		total.add(1, c.Granted, c.Held)
	}
	want.mustMatch(t, "explain", total)
	testenv.Contains(t, explained, `"killed_memory"`, `"failed"`, `"succeeded"`)
}

// sumOfLastLines adds up the jobs' own copies of their records, which reach HDFS by another way than the archive's.
func sumOfLastLines(t *testing.T, logs string) (sum memorySums) {
	lines := regexp.MustCompile(`(?m)^\{"end":.*`).FindAllString(logs, -1)
	for _, line := range slices.Compact(lines) { // a final copy follows its record
		var last struct{ End memorySums }
		testenv.Must(t, json.Unmarshal([]byte(line), &last))
		sum.add(1, last.End.Granted, last.End.Held)
	}
	return sum
}

// manualsQuery has Spark run one of the queries in docs/archive.md.
func manualsQuery(t *testing.T, c *cluster.Cluster, number int, archive string, options ...string) (sum memorySums) {
	manual, err := os.ReadFile("../docs/archive.md")
	testenv.Must(t, err)
	query := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(manual), -1)[number][1]
	script := filepath.Join(c.ScratchDir(), "archive_query.py")
	testenv.Copy(t, "testdata/archive_query.py", script)
	options = append(options, "--master", "local[1]", "--conf", "spark.sql.shuffle.partitions=1",
		script, strings.ReplaceAll(query, "hdfs:///yarnshim", archive))
	rows, err := c.Output(callContext(t), c.SparkSubmit(options...)...)
	testenv.Must(t, err)
	for _, line := range regexp.MustCompile(`(?m)^\{.*`).FindAllString(rows, -1) {
		var row struct {
			Containers int
			Granted    float64 `json:"granted_gb_hours"`
			Held       float64 `json:"held_gb_hours"`
		}
		testenv.Must(t, json.Unmarshal([]byte(line), &row))
		sum.add(row.Containers, row.Granted*3600*(1<<30), row.Held*3600*(1<<30))
	}
	return sum
}
