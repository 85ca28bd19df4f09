package diagnose

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

func heapOf(mebibytes uint64) func(*record.Record) {
	return func(r *record.Record) {
		r.Job.MaxHeapBytes, r.JVMs[0].Max = mebibytes*mib, mebibytes*mib
		r.End.SizeBytes, r.Splits[0].Heap = (mebibytes+1024)*mib, min(r.Splits[0].Heap, mebibytes*mib)
		allocation(64, 65536)(r)
	}
}

func live(mebibytes uint64) func(*record.Record) {
	return func(r *record.Record) {
		r.JVMs[0].Live, r.JVMs[0].Used, r.Splits[0].Heap = mebibytes*mib, mebibytes*mib, mebibytes*mib
		r.End.PeakHeldBytes = r.Splits[0].Total()
	}
}

func tasks(finished int, unfinished ...int) func(*record.Record) {
	return func(r *record.Record) {
		r.End.Log.Stages = []record.Stage{{Stage: 4, Finished: finished}}
		for _, index := range unfinished {
			r.End.Log.Unfinished = append(r.End.Log.Unfinished, record.Task{Stage: 4, Index: index})
		}
	}
}

func outOfHeap(changes ...func(*record.Record)) *record.Record {
	return roomy(record.Failed, append(changes, logged(record.HeapError))...)
}

func diagnoseAll(records ...*record.Record) ([]Diagnosis, []Application) {
	var all []Diagnosis
	for i, r := range records {
		r.Start.ID, r.Job.Worker = fmt.Sprint("c", i+1), fmt.Sprint(i+1)
		all = append(all, Container(r))
	}
	return all, applications(all)
}

func TestSkew(t *testing.T) {
	peer := func(mebibytes uint64) *record.Record { return roomy(record.Succeeded, live(mebibytes), tasks(5)) }
	for name, c := range map[string]struct {
		records []*record.Record
		skew    bool
	}{
		"one far above its peers": {[]*record.Record{outOfHeap(tasks(1, 7)), peer(400), peer(500)}, true},
		"one task, twice":         {[]*record.Record{outOfHeap(tasks(6, 7)), outOfHeap(tasks(0, 7))}, true},
		"peers nearly as high":    {[]*record.Record{outOfHeap(tasks(1, 7)), peer(2500), peer(2600)}, false},
		"all run out":             {[]*record.Record{outOfHeap(tasks(3, 7)), outOfHeap(tasks(3, 8))}, false},
		"it may have built up":    {[]*record.Record{outOfHeap(tasks(6, 7))}, false},
		"idle peers": {[]*record.Record{
			outOfHeap(), roomy(record.Succeeded, live(2)), roomy(record.Succeeded, live(2)),
		}, false},
		"peers that began late": {[]*record.Record{
			outOfHeap(tasks(0, 7)), roomy(record.KilledByYARN, tasks(0, 8)), roomy(record.KilledByYARN, tasks(0, 9)),
		}, false},
	} {
		_, apps := diagnoseAll(c.records...)
		a := apps[0]
		if (a.Skew != nil) != c.skew || (a.Advice[0].Setting == "spark.sql.shuffle.partitions") != c.skew {
			t.Errorf("%s: %s [%s]", name, a.Verdict, pasted(a.Advice))
		} else if c.skew {
			testenv.Contains(t, a.Verdict, "skewed", "(executor 1), running task 7 of stage 4")
		}
	}
}

func TestPeersThatNearlyFitMakeTheFirstTrySmaller(t *testing.T) {
	peer := func() *record.Record { return roomy(record.Succeeded, live(2600)) }
	_, alone := diagnoseAll(outOfHeap())
	_, among := diagnoseAll(outOfHeap(), peer(), peer(), peer())
	if alone[0].Advice[0].Value != "7168m" || among[0].Advice[0].Value != "5120m" {
		t.Errorf("%s, and among peers %s", pasted(alone[0].Advice), pasted(among[0].Advice))
	}
}

func TestFewerCoresAreOfferedForPythonWorkers(t *testing.T) {
	for cores, want := range map[string]string{"4": "spark.executor.cores=1", "1": ""} {
		_, apps := diagnoseAll(run{1024, 512, 100, record.Parts{Heap: 150, Native: 230, Python: 650},
			record.KilledMemory, spark("3.5.6", map[string]string{"spark.executor.cores": cores})}.record())
		if got := pasted(apps[0].Alternatives); got != want || strings.Contains(pasted(apps[0].Advice), "memory=") {
			t.Errorf("%s cores: %s, or %s", cores, pasted(apps[0].Advice), got)
		}
	}
}

func TestSeveralRuns(t *testing.T) {
	day := func(n int) func(*record.Record) {
		return func(r *record.Record) {
			r.Start.Application, r.Start.Time = fmt.Sprint("a", n), time.Unix(int64(n)*86400, 0)
		}
	}
	for name, c := range map[string]struct {
		records []*record.Record
		heaps   string
	}{
		"a success alone": {[]*record.Record{roomy(record.Succeeded, heapOf(4096), live(600), day(2))}, "[900m]"},
		"a success after a failure": {[]*record.Record{
			outOfHeap(heapOf(1024), day(1)), roomy(record.Succeeded, heapOf(4096), live(600), day(2)),
		}, "[4928m 1152m]"},
		"the success shows the need": {[]*record.Record{
			outOfHeap(heapOf(1024), day(1)), roomy(record.Succeeded, heapOf(4096), live(1200), day(2)),
		}, "[1856m 1800m]"},
		"a small failure after a large one": {[]*record.Record{
			outOfHeap(heapOf(4096), day(1)), outOfHeap(heapOf(512), day(2)),
		}, "[8192m 8192m]"},
	} {
		_, apps := diagnoseAll(c.records...)
		var heaps []string
		for _, a := range apps {
			heaps = append(heaps, a.Advice[0].Value)
		}
		if fmt.Sprint(heaps) != c.heaps {
			t.Errorf("%s: %v", name, heaps)
		}
	}
}

func TestALimitThatFailedIsNotAdvisedAgain(t *testing.T) {
	failedAt := func(mebibytes uint64) *record.Record {
		return roomy(record.Failed, logged(record.MetaspaceError), func(r *record.Record) {
			r.Start.Application, r.Job.MaxMetaspaceBytes = fmt.Sprint("a", mebibytes), mebibytes*mib
		})
	}
	_, apps := diagnoseAll(failedAt(64), failedAt(448))
	for _, a := range apps {
		testenv.Contains(t, pasted(a.Advice), "-XX:MaxMetaspaceSize=3136m")
	}
}

func TestAnObservedRunGivesTheNeedUnlessItsApplicationFailed(t *testing.T) {
	observed := func() *record.Record {
		return roomy(record.Succeeded, live(500), func(r *record.Record) {
			allocation(64, 65536)(r)
			r.Splits[0].Python, r.End.WouldKill = 3900*mib, []string{smaps}
			r.End.PeakHeldBytes = r.Splits[0].Total()
		})
	}
	_, passed := diagnoseAll(observed())
	_, failed := diagnoseAll(observed(), roomy(record.Failed, role("driver")))
	if pasted(passed[0].Advice) != "spark.executor.memory=750m spark.executor.memoryOverhead=4626m" ||
		pasted(failed[0].Advice) != "spark.executor.memoryOverhead=4672m" {
		t.Errorf("%s, and after a failure %s", pasted(passed[0].Advice), pasted(failed[0].Advice))
	}
}

func applications(all []Diagnosis) []Application {
	pointers := make([]*Diagnosis, len(all))
	for i := range all {
		pointers[i] = &all[i]
	}
	return ByApplication(pointers, nil)
}
