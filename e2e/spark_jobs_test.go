package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

// spark is a cluster with HDFS and log aggregation, and the yarnshim command for its users.
type spark struct {
	*cluster.Cluster
	yarnshim string
}

func startSpark(t *testing.T, properties map[string]string) *spark {
	t.Helper()
	return startSparkVersion(t, "", properties)
}

func startSparkVersion(t *testing.T, version string, properties map[string]string) *spark {
	t.Helper()
	c := startCluster(t, cluster.Options{
		Version: cluster.DefaultVersion, Spark: true, SparkVersion: version, HDFS: true, LogAggregation: true,
		Properties: properties,
	})
	return &spark{Cluster: c, yarnshim: testenv.Binary(t, "yarnshim")}
}

// sparkJob is the arguments of spark-submit.
type sparkJob struct{ options, program []string }

// javaJob builds a class of testdata/spark, which needs these Maven artifacts.
func (s *spark) javaJob(t *testing.T, class string, artifacts ...string) sparkJob {
	t.Helper()
	libraries, err := s.Libraries(longContext(t), artifacts...)
	testenv.Must(t, err)
	jar, err := s.BuildSparkJob(callContext(t), "testdata/spark/"+class+".java", libraries)
	testenv.Must(t, err)
	job := sparkJob{options: []string{"--class", class}, program: []string{jar}}
	if len(libraries) > 0 {
		job.options = append(job.options, "--jars", "local:"+strings.Join(libraries, ",local:"))
	}
	return job
}

// with adds key=value settings. Of two with the same key, Spark takes the later.
func (j sparkJob) with(settings ...string) sparkJob {
	for _, setting := range settings {
		j.options = slices.Concat(j.options, []string{"--conf", setting})
	}
	return j
}

// on adds arguments for the job itself.
func (j sparkJob) on(args ...string) sparkJob {
	j.program = slices.Concat(j.program, args)
	return j
}

// sparkRun is an application that has ended, and what yarnshim makes of it.
type sparkRun struct {
	id        string
	succeeded bool
	printed   string // by spark-submit
	logs      string // from yarn logs
	json      string // from yarnshim explain, given those logs

	Containers   []diagnose.Diagnosis
	Applications []diagnose.Application
}

// submit runs a job. Unless it says otherwise that is in cluster mode, so that its driver is a container too.
func (s *spark) submit(t *testing.T, job sparkJob) sparkRun {
	t.Helper()
	args := slices.Concat([]string{"--conf", "spark.submit.deployMode=cluster"}, job.options, job.program)
	outcome, err := s.Run(longContext(t), s.SparkSubmit(args...)...)
	testenv.Must(t, err)
	run := sparkRun{id: regexp.MustCompile(`application_\d+_\d+`).FindString(outcome.Stderr),
		succeeded: outcome.Status == 0, printed: outcome.Stdout + outcome.Stderr}
	if run.id == "" {
		t.Fatalf("spark-submit made no application:\n%s", outcome.Stderr)
	}
	testenv.Must(t, s.AwaitAggregation(callContext(t), run.id))
	file := filepath.Join(s.ScratchDir(), run.id+".log")
	run.json, err = s.Output(callContext(t), "bash", "-o", "pipefail", "-c",
		`yarn logs -applicationId "$0" | tee "$1" | "$2" explain --json -`, run.id, file, s.yarnshim)
	testenv.Must(t, err)
	logs, err := os.ReadFile(file)
	testenv.Must(t, err)
	run.logs = string(logs)
	keep(t, run)
	testenv.Must(t, json.Unmarshal([]byte(run.json), &run))
	if len(run.Applications) != 1 || run.Applications[0].ID != run.id {
		t.Fatalf("the logs of %s are explained as:\n%s", run.id, run.json)
	}
	t.Logf("%s: %s", run.id, run.Applications[0].Verdict)
	return run
}

// keep saves a run's logs, records included, in the folder YARNSHIM_TEST_KEEP if that is set.
func keep(t *testing.T, run sparkRun) {
	t.Helper()
	if dir := os.Getenv("YARNSHIM_TEST_KEEP"); dir != "" {
		name := strings.NewReplacer("/", "-").Replace(t.Name()) + "-" + run.id + ".log"
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(run.logs), 0o644))
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name+".printed"), []byte(run.printed), 0o644))
	}
}

// driver returns the application's first container.
func (r sparkRun) driver() diagnose.Diagnosis {
	return slices.MinFunc(r.Containers, func(a, b diagnose.Diagnosis) int { return strings.Compare(a.ID, b.ID) })
}

// driverLog returns the driver's standard error.
func (r sparkRun) driverLog() string {
	part := regexp.MustCompile(`(?s)Container: ` + r.driver().ID +
		`[^:]*:[^:]*LogType:stderr\n.*?End of LogType:stderr`)
	return part.FindString(r.logs)
}

// wasKilledFor checks that the application failed because executors were killed, each for this cause.
// It returns the first.
func (r sparkRun) wasKilledFor(t *testing.T, cause diagnose.Cause) (first diagnose.Diagnosis) {
	t.Helper()
	for _, container := range r.Containers {
		want := diagnose.None
		if container.Outcome == record.KilledMemory {
			want = cause
		}
		if container.Cause != want {
			t.Errorf("%s has the cause %s, want %s: %s", container.ID, container.Cause, want, container.Verdict)
		}
		if container.ID == r.Applications[0].First {
			first = container
		}
	}
	if r.succeeded || first.Outcome != record.KilledMemory || first.ID == r.driver().ID {
		t.Fatalf("%s did not fail on an executor's memory:\n%s", r.id, r.json)
	}
	return first
}

// printedSettings returns the settings that spark-submit's last verdict says to try.
func (r sparkRun) printedSettings(t *testing.T) []string {
	t.Helper()
	lines := regexp.MustCompile(`Try( --conf \S+)+`).FindAllString(r.printed, -1)
	if lines == nil {
		t.Fatalf("spark-submit printed no settings:\n%s", r.printed)
	}
	return strings.Split(lines[len(lines)-1], " --conf ")[1:]
}

// lostExecutor matches the verdict where Spark gives its reason for a failed task.
const lostExecutor = `ExecutorLostFailure \(executor \d+ exited caused by one of the running tasks\) ` +
	`Reason: Container \S+ was killed for exceeding its memory limit`

// hasVerdictAfter checks what the driver says after a pattern, and that it does not blame the node.
func hasVerdictAfter(t *testing.T, pattern, output string) {
	t.Helper()
	if !regexp.MustCompile(pattern+`.*\s*`+lostExecutor).MatchString(output) || strings.Contains(output, "bad node") {
		t.Errorf("the driver printed:\n%s", output)
	}
}

// followAdvice runs a killed job again with the advice pasted in, twice at most, and returns the run that succeeds.
func (s *spark) followAdvice(t *testing.T, job sparkJob, run sparkRun, cause diagnose.Cause) sparkRun {
	t.Helper()
	for round := 1; round <= 2; round++ {
		if len(run.Applications[0].Advice) == 0 {
			t.Fatalf("no advice in:\n%s", run.json)
		}
		for _, advice := range run.Applications[0].Advice {
			t.Logf("round %d: %s=%s (%s)", round, advice.Setting, advice.Value, advice.Why)
			job = job.with(advice.Setting + "=" + advice.Value)
		}
		run = s.submit(t, job)
		if run.succeeded {
			return run
		}
		run.wasKilledFor(t, cause)
	}
	t.Fatalf("still killed after two rounds of advice:\n%s", run.json)
	return run
}
