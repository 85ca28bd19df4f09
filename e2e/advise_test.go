//go:build slow

package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/internal/text/size"
)

// TestAdviseRecurringJob submits a growing Spark job 15 times through advise, as a user who may read only her own
// copy of the archive in HDFS. The twelfth input is twice the usual size, and only that run may fail.
func TestAdviseRecurringJob(t *testing.T) {
	c := startCluster(t, cluster.Options{
		Version: cluster.DefaultVersion, Spark: true, HDFS: true,
		Properties:     map[string]string{"yarn.scheduler.minimum-allocation-mb": "32"},
		HDFSProperties: map[string]string{"dfs.namenode.acls.enabled": "true"},
	})
	s := recurringJob{t: t, Cluster: c, yarnshim: testenv.Binary(t, "yarnshim")}
	var err error
	s.jar, err = c.BuildSparkJob(callContext(t), "testdata/spark/DailyJoin.java", nil)
	testenv.Must(t, err)
	mustRun(t, s.Cluster, "sh", "-ec", `hdfs dfs -mkdir -p /user/ana /yarnshim/users/ana; hdfs dfs -chown ana /user/ana
		hdfs dfs -chmod 751 /yarnshim
		hdfs dfs -setfacl -m user:ana:r-x,default:user:ana:r-x /yarnshim/users/ana`)

	for run := 1; run <= 15; run++ {
		inputMB := int(400 * math.Pow(1.05, float64(run-1)))
		if run == 12 {
			inputMB *= 2
		}
		executor, succeeded := s.submit(run, inputMB)
		share := float64(executor.PeakHeldBytes) / float64(executor.LimitBytes)
		t.Logf("run %2d: input %4d MiB, granted %4d, peak %4d (%.0f%%), succeeded %v, cause %s", run, inputMB,
			executor.LimitBytes/size.MiB, executor.PeakHeldBytes/size.MiB, 100*share, succeeded, executor.Cause)
		if !succeeded && run != 12 {
			t.Errorf("run %d failed: %s", run, executor.Verdict)
		}
		if run == 1 && share > 0.4 || run == 11 && share < 0.75 {
			t.Errorf("the peak of run %d is %.0f%% of its grant", run, 100*share)
		}
	}

	other, err := c.Run(callContext(t), "env", "HADOOP_USER_NAME=bo", s.yarnshim, "advise", "--job", "daily-join-1",
		"--user", "ana", "hdfs:///yarnshim")
	testenv.Must(t, err)
	if other.Status != 0 || other.Stdout != "" || !strings.Contains(other.Stderr, "permission denied") {
		t.Errorf("another user got %+v", other)
	}
	for user, path := range map[string]string{"ana": "containers", "bo": "users/ana/containers"} {
		read, err := c.Run(callContext(t), "env", "HADOOP_USER_NAME="+user, "hdfs", "dfs", "-ls", "/yarnshim/"+path)
		testenv.Must(t, err)
		testenv.Contains(t, read.Stderr, "Permission denied")
	}
}

type recurringJob struct {
	*cluster.Cluster
	t             *testing.T
	yarnshim, jar string
}

// submit runs the job, archives its records, and returns the executor that held the most.
func (s recurringJob) submit(run, inputMB int) (executor diagnose.Diagnosis, succeeded bool) {
	const script = `export HADOOP_USER_NAME=ana; yarnshim=$0 name=$1 jar=$2 input=$3; shift 3
		advice=$("$yarnshim" advise --job "$name" hdfs:///yarnshim); echo $advice
		"$@" --name "$name" $advice "$jar" "$input"`
	command := append([]string{"sh", "-ec", script, s.yarnshim, fmt.Sprint("daily-join-", run), s.jar,
		strconv.Itoa(inputMB)}, s.SparkSubmit("--deploy-mode", "cluster", "--class", "DailyJoin",
		"--conf", "spark.executor.instances=1", "--conf", "spark.executor.memory=4g",
		"--conf", "spark.executor.memoryOverhead=2g")...)
	outcome, err := s.Run(longContext(s.t), command...)
	testenv.Must(s.t, err)
	s.t.Log(strings.TrimSpace(outcome.Stdout), regexp.MustCompile(`yarnshim advise.*`).FindAllString(outcome.Stderr, -1))
	id := regexp.MustCompile(`application_\d+_\d+`).FindString(outcome.Stderr)
	if id == "" {
		s.t.Fatalf("spark-submit made no application:\n%s", outcome.Stderr)
	}
	succeeded, err = s.AwaitApplication(callContext(s.t), id)
	testenv.Must(s.t, err)
	mustRun(s.t, s.Cluster, s.yarnshim, "archive", "--spool", s.SpoolDirs()[0], "--to", "hdfs:///yarnshim")
	if dir := os.Getenv("YARNSHIM_TEST_KEEP"); dir != "" {
		testenv.Must(s.t, os.CopyFS(filepath.Join(dir, id), os.DirFS(filepath.Join(s.LogDirs()[0], id))))
	}

	var explained struct{ Containers []diagnose.Diagnosis }
	testenv.Must(s.t, json.Unmarshal([]byte(mustRun(s.t, s.Cluster, "env", "HADOOP_USER_NAME=ana",
		s.yarnshim, "explain", "--json",
		"--archive", "hdfs:///yarnshim/users/ana", id)), &explained))
	for _, d := range explained.Containers {
		if d.Role == framework.Executor && d.PeakHeldBytes > executor.PeakHeldBytes {
			executor = d
		}
	}
	if executor.LimitBytes == 0 {
		s.t.Fatalf("%s had no executor:\n%s", id, outcome.Stderr)
	}
	return executor, succeeded
}
