//go:build slow

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

// TestSharingRace has an owner grow at up to 1 GiB/s into what a borrower holds.
func TestSharingRace(t *testing.T) {
	races, err := strconv.Atoi(cmp.Or(os.Getenv("YARNSHIM_TEST_RACES"), "20"))
	testenv.Must(t, err)
	n := startSharingNode(t, cluster.Options{}, 2048)
	n.share(t, "lend.ratio=4")
	var rates []int
	for race := range races {
		owner := n.start(t, 1536, fmt.Sprintf("pause; workload -hold 0s rise 1200 %d", 1024-race%4/3*512))
		borrower := n.holding(t, 384, 1000+race%5*100, "")
		finishAll(owner.paused())
		testenv.Contains(t, borrower.endsWith(cluster.KilledForMemory), "the node needed that back")
		noKernelKill(t, owner, borrower)
		rates = append(rates, 1200*1000/owner.pid("rose_ms"))
	}
	slices.Sort(rates)
	t.Logf("%d races; the owner grew at %d to %d MiB/s, with a median of %d", races, rates[0], rates[races-1], rates[races/2])
	n.finish(t)
}

func noKernelKill(t *testing.T, jobs ...*job) {
	t.Helper()
	for _, j := range jobs {
		if end := recordOf(t, j).End; end.KernelKills > 0 {
			t.Errorf("the kernel's OOM killer fired in %s: %+v", j.ID, end)
		}
	}
}

// TestOvercommitRunsMore counts the jobs that run at once, and logs how long their queue takes.
func TestOvercommitRunsMore(t *testing.T) {
	for _, version := range []string{"2.10.2", cluster.DefaultVersion} {
		t.Run(version, func(t *testing.T) {
			n := startSharingNode(t, cluster.Options{Version: version}, 3072)
			n.share(t)
			plain, atOnce := runQueue(t, n)
			n.share(t, "overcommit.ratio=2", "overcommit.after=1s")
			shared, moreAtOnce := runQueue(t, n)
			t.Logf("the queue took %v with %d at once, and with overcommit %v with %d: %.2f times as fast",
				plain, atOnce, shared, moreAtOnce, float64(plain)/float64(shared))
			if atOnce != 16 || moreAtOnce < 24 || moreAtOnce > 32 {
				t.Errorf("%d ran at once, and with overcommit %d", atOnce, moreAtOnce)
			}
			n.awaitRealSize(t)
			n.finish(t)
		})
	}
}

// runQueue runs 160 jobs that hold a third of their size for 15 s. That fills the plain node ten times, so that the
// start and the end of the queue, when the node is not full, weigh little.
func runQueue(t *testing.T, n sharingNode) (took time.Duration, mostAtOnce int) {
	start, jobs := time.Now(), make([]*job, 160)
	var queue sync.WaitGroup
	for i := range jobs {
		queue.Go(func() {
			t.Run("job", func(t *testing.T) {
				jobs[i] = n.start(t, 192, "exec workload -hold 15s hold 62")
				jobs[i].endsWith(0)
			})
		})
	}
	queue.Wait()
	took = time.Since(start).Round(100 * time.Millisecond)
	var records []*record.Record
	for _, j := range jobs {
		records = append(records, recordOf(t, j))
	}
	for _, r := range records {
		running := slices.DeleteFunc(slices.Clone(records), func(other *record.Record) bool {
			return other.Start.Time.After(r.Start.Time) || other.At(other.End.T).Before(r.Start.Time)
		})
		mostAtOnce = max(mostAtOnce, len(running))
	}
	return took, mostAtOnce
}

// TestOvercommitWhenAllGrow fills a node with jobs that use a third of their size, beside a Spark job that is newer than
// most of them. Then they all grow to their size at once.
func TestOvercommitWhenAllGrow(t *testing.T) {
	n := startSharingNode(t, cluster.Options{Spark: true, HDFS: true}, 4096)
	n.share(t, "overcommit.ratio=2", "overcommit.after=1s")
	var jobs []*job
	add := func(count int) {
		for range count {
			jobs = append(jobs, n.holding(t, 384, 126, "workload -hold 8s hold 240"))
		}
	}
	add(10)
	script, gate := filepath.Join(n.ScratchDir(), "waiting.py"), filepath.Join(n.ScratchDir(), "spark-gate")
	testenv.Copy(t, "testdata/spark/waiting.py", script)
	var submitted cluster.Outcome
	done := make(chan error, 1)
	go func() {
		var err error
		submitted, err = n.Run(within(t, 10*time.Minute), n.SparkSubmit("--deploy-mode", "cluster", "--num-executors", "1",
			"--driver-memory", "512m", "--executor-memory", "512m", script, gate)...)
		done <- err
	}()
	testenv.Eventually(t, "Spark runs a task", func() bool {
		if len(done) > 0 {
			t.Fatalf("spark-submit has ended (%v):\n%s", <-done, submitted.Stderr)
		}
		return testenv.Exists(gate + ".running")
	})
	add(1)
	t.Logf("before they grow: %+v", n.lease())

	for _, j := range jobs {
		j.resume()
	}
	statuses := map[int]int{}
	for _, j := range jobs {
		result, err := j.Wait(callContext(t))
		testenv.Must(t, err)
		statuses[result.Status]++
	}
	testenv.Must(t, os.WriteFile(gate, nil, 0o644))
	testenv.Must(t, <-done)
	t.Logf("statuses: %v", statuses)
	if statuses[0] == 0 || statuses[cluster.Preempted] == 0 || len(statuses) != 2 || submitted.Status != 0 {
		t.Errorf("the jobs ended with %v, and Spark with %d:\n%s", statuses, submitted.Status, submitted.Stderr)
	}
	checkRecordsAfterGrowth(t, n)
}

// checkRecordsAfterGrowth reads every container's record, Spark's too.
func checkRecordsAfterGrowth(t *testing.T, n sharingNode) {
	files, err := filepath.Glob(n.LogDirs()[0] + "/*/*/" + record.FileName)
	testenv.Must(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		testenv.Must(t, err)
		testenv.Must(t, record.Read(strings.NewReader(string(text)), func(r *record.Record, _ error) {
			if r.End == nil {
				return
			}
			t.Log(r.Start.ID, r.Job.Role, r.End.Outcome)
			if r.End.KernelKills > 0 || r.Start.Master && r.End.Outcome == record.Evicted {
				t.Errorf("%s: %+v", r.Start.ID, r.End)
			}
		}))
		if dir := os.Getenv("YARNSHIM_TEST_KEEP"); dir != "" {
			testenv.Copy(t, file, filepath.Join(dir, filepath.Base(filepath.Dir(file))+".jsonl"))
		}
	}
}

// TestLendingToXGBoost has the job that TestSpark sees killed.
func TestLendingToXGBoost(t *testing.T) {
	s := startSpark(t, nil)
	job := xgboostJob(t, s).with("spark.executor.instances=1").on("500000")
	testenv.Must(t, s.SetExecutorSettings("lend.ratio=3", "node.limit=4g"))
	borrowed := s.submit(t, job)
	if !borrowed.succeeded {
		t.Fatal(borrowed.json)
	}
	testenv.Contains(t, borrowed.Applications[0].Verdict, "borrowed")

	testenv.Must(t, s.SetExecutorSettings())
	for _, advice := range borrowed.Applications[0].Advice {
		job = job.with(advice.Setting + "=" + advice.Value)
	}
	again := s.submit(t, job)
	testenv.Contains(t, again.logs, "\npredicted 0 1\n")
	for _, c := range again.Containers {
		t.Logf("%s: a peak of %d MiB in %d", c.Role, c.PeakHeldBytes>>20, c.LimitBytes>>20)
		if c.Role == "executor" && float64(c.LimitBytes) > 1.3*float64(c.PeakHeldBytes) {
			t.Errorf("the advice was %v", borrowed.Applications[0].Advice)
		}
	}
}
