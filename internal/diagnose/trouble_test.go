package diagnose

import (
	"strings"
	"testing"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/internal/text/size"
)

// roomy is an executor that used a third of its container, and whose log was read.
func roomy(outcome record.Outcome, changes ...func(*record.Record)) *record.Record {
	r := run{4096, 3072, 500, record.Parts{Heap: 1000, Native: 300}, outcome, nil}.record()
	r.End.Log, r.Job.Name = &record.Log{Read: true}, "nightly"
	if outcome == record.Failed {
		r.End.ExitCode = 1
	}
	for _, change := range changes {
		change(r)
	}
	return r
}

func logged(errors ...record.Error) func(*record.Record) {
	return func(r *record.Record) { r.End.Errors = errors }
}

func role(name string) func(*record.Record) { return func(r *record.Record) { r.Job.Role = name } }

func isAllClear(verdict string) bool {
	return strings.Contains(verdict, "not a memory problem") || strings.Contains(verdict, "smaller") ||
		strings.Contains(verdict, "ran short of memory")
}

func TestAJVMThatIsStoppedWhileStuckInGCRanOutOfHeap(t *testing.T) {
	for paused, want := range map[record.Millis]Cause{9_000: HeapExhausted, 2_000: Unknown} {
		_, applications := diagnoseAll(roomy(record.Failed, role(framework.Driver)),
			roomy(record.KilledByYARN, func(r *record.Record) {
				last := r.JVMs[0]
				last.T, last.Live, last.Starved = r.End.T, 3050*mib, r.End.T-500
				before := last
				before.T, last.GC = last.T-10_000, last.GC+paused
				r.JVMs = []record.JVM{before, last}
				if d := Container(r); d.Cause != want {
					t.Errorf("paused for %d ms of 10 s: %s", paused, d.Verdict)
				}
			}))
		if a := applications[0]; (a.First == "c2" && len(a.Advice) > 0) != (want == HeapExhausted) {
			t.Errorf("paused for %d ms of 10 s: %s %v", paused, a.Verdict, a.Advice)
		}
	}
}

func TestNoAllClearOverASignOfTrouble(t *testing.T) {
	signs := map[string]func(*record.Record){
		"a kernel kill": func(r *record.Record) { r.End.KernelKills = 1 },
		"a mention":     logged(record.MentionError),
		"a gap":         func(r *record.Record) { r.End.Gap = true },
		"long GCs":      func(r *record.Record) { r.JVMs[0].GC = 40_000 },
		"near its size": func(r *record.Record) { r.End.PeakHeldBytes = 4000 * mib },
		"a full heap":   func(r *record.Record) { r.JVMs[0].Live, r.JVMs[0].Starved = 3000*mib, 70_000 },
	}
	for _, failure := range failures {
		signs[failure.name] = logged(failure.kind, record.RelayedError)
	}
	for _, outcome := range []record.Outcome{record.Succeeded, record.Failed, record.KilledByYARN} {
		for _, name := range []string{framework.Executor, framework.Driver} {
			if d := Container(roomy(outcome, role(name))); !isAllClear(d.Verdict) {
				t.Errorf("%s %s with no sign: %s", name, outcome, d.Verdict)
			}
			for sign, add := range signs {
				all := []Diagnosis{Container(roomy(outcome, role(name), add)), Container(roomy(record.Succeeded))}
				all[1].ID, all[1].Role = "c2", name
				a := applications(all)[0]
				if isAllClear(all[0].Verdict) || isAllClear(a.Verdict) || all[0].sizing.shrinks() {
					t.Errorf("%s %s with %s:\n%s\n%s", name, outcome, sign, all[0].Verdict, a.Verdict)
				}
				_, failed := diagnoseAll(roomy(record.Failed, role(framework.Driver)), roomy(outcome, role(name), add))
				if isAllClear(failed[0].Verdict) {
					t.Errorf("a driver that failed beside %s %s with %s: %s", name, outcome, sign, failed[0].Verdict)
				}
				var summaries RoleSize
				summaries.Add(Container(roomy(outcome, role(name), add)).Summary())
				summaries.Add(Container(roomy(record.Succeeded, role(name))).Summary())
				if _, bytes, _ := summaries.Advice(); bytes > 0 && bytes < 4096*mib {
					t.Errorf("%s %s with %s: a report advises %d MiB", name, outcome, sign, bytes/mib)
				}
			}
		}
	}
}

func TestWhatIsNotKnownIsSaid(t *testing.T) {
	for want, change := range map[string]func(*record.Record){
		"Its log was not read": func(r *record.Record) { r.End.Log.Read = false },
		"log was not read":     func(r *record.Record) { r.End.Log, r.Start.Application = nil, "" },
		"Who sent that":        func(r *record.Record) { r.End.ExitCode, r.End.Signal = 137, 9 },
		"does not say which":   func(r *record.Record) { r.End.ExitCode = 52 },
	} {
		if d := Container(roomy(record.Failed, change)); d.Cause != Unknown || !strings.Contains(d.Verdict, want) {
			t.Errorf("%s, want %q: %s", d.Cause, want, d.Verdict)
		}
	}
}

func TestEveryErrorHasItsOwnRemedy(t *testing.T) {
	limits := func(r *record.Record) { r.Job.MaxMetaspaceBytes = 64 * mib }
	for kind, want := range map[record.Error]string{
		record.HeapError: "raise spark.executor.memory.", record.ExecutionError: "raise spark.executor.memory.",
		record.DirectError: "raise -XX:MaxDirectMemorySize", record.MetaspaceError: "raise -XX:MaxMetaspaceSize",
		record.ClassSpaceError: "CompressedClassSpaceSize", record.ThreadError: "no size will help",
		record.ArrayError: "no size will help", record.MapError: "vm.max_map_count",
		record.NativeError: "address space", record.PythonError: "address space",
		record.OtherMemoryError: "read its message", record.ResultError: "maxResultSize",
		record.NetworkError: "network.min", record.WorkerError: "raise spark.executor.memoryOverhead",
	} {
		d := Container(roomy(record.Succeeded, logged(kind), limits))
		raisesHeap := strings.Contains(pasted(d.Advice), "executor.memory=")
		if !strings.Contains(d.headline(), want) || !d.RanOutOfMemory() || raisesHeap != (d.Cause == HeapExhausted) ||
			strings.Contains(d.Verdict, "no size") && len(d.Advice) > 0 {
			t.Errorf("%s: %s [%s]", kind, d.Verdict, pasted(d.Advice))
		}
	}
}

func TestAnExecutorThatSurvivesAMemoryError(t *testing.T) {
	d := Container(roomy(record.Succeeded, logged(record.PythonError), func(r *record.Record) {
		r.Job.Settings = map[string]string{framework.IsPython: "true", framework.PySparkMemory: "512m"}
	}))
	testenv.Contains(t, d.Verdict, "MemoryError", "address space")
	if got := pasted(d.Advice); got != "spark.executor.pyspark.memory=0 spark.executor.memoryOverhead=5120m" {
		t.Error(got)
	}
}

func TestAStatusOfItsOwnIsNoSignal(t *testing.T) {
	d := Container(roomy(record.Failed, func(r *record.Record) { r.End.ExitCode, r.End.Signal = 163, 35 }))
	if strings.Contains(d.Verdict, "signal") {
		t.Error(d.Verdict)
	}
}

func TestItsOwnHookIsNoSignalFromOutside(t *testing.T) {
	d := Container(failing(143, 80_000, framework.Executor).record())
	if !strings.Contains(d.Verdict, "ended itself") || strings.Contains(d.Verdict, "signal") {
		t.Error(d.Verdict)
	}
}

func TestADriverInClientModeIsSaidToBeUnseen(t *testing.T) {
	for name, want := range map[string]bool{framework.Master: true, framework.Driver: false} {
		a := applications([]Diagnosis{Container(roomy(record.Succeeded, role(name)))})[0]
		if a.DriverUnseen != want || strings.Contains(a.Verdict, "client mode") != want {
			t.Errorf("%s: %+v", name, a)
		}
	}
}

func TestTheUnseenDriverIsNotSuspectedAfterAMemoryFailure(t *testing.T) {
	for want, failed := range map[bool]*record.Record{false: outOfHeap(), true: roomy(record.Failed)} {
		_, all := diagnoseAll(roomy(record.Succeeded, role(framework.Master)), failed)
		if a := all[0]; a.First != "c2" || !a.DriverUnseen || strings.Contains(a.Verdict, "look in its output") != want {
			t.Errorf("want the hint: %v, got %+v", want, a)
		}
	}
}

func TestARunningApplicationIsNeitherBrokenNorCleared(t *testing.T) {
	running := func() *record.Record { return roomy(record.Succeeded, func(r *record.Record) { r.End = nil }) }
	containers, all := diagnoseAll(running(), running())
	testenv.Contains(t, containers[0].Verdict, "normal while it runs")
	testenv.Contains(t, all[0].Verdict, "failed so far")
	if isAllClear(all[0].Verdict) {
		t.Error(all[0].Verdict)
	}
}

func TestACollectIsNoLeak(t *testing.T) {
	filling := func(r *record.Record) {
		r.JVMs = nil
		for t := record.Millis(0); t <= 100_000; t += 1000 {
			r.JVMs = append(r.JVMs, record.JVM{T: t, Live: uint64(t) / 1000 * 30 * mib, Max: 3072 * mib})
		}
	}
	if d := Container(roomy(record.Failed, role(framework.Driver), logged(record.HeapError), filling)); !d.Leak {
		t.Errorf("with no collect: %s", d.Verdict)
	}
	d := Container(roomy(record.Failed, role(framework.Driver), logged(record.HeapError), filling,
		func(r *record.Record) { r.End.Log.Collect = &record.Progress{Finished: 10, Tasks: 16} }))
	testenv.Contains(t, d.Verdict, "toLocalIterator", "10 of 16")
	// 3072 for 10 partitions of 16, and a quarter more.
	if d.Leak || d.Detail != Collect || !strings.HasPrefix(pasted(d.Advice), "spark.driver.memory=6144m") {
		t.Errorf("%s [%s]", d.Verdict, pasted(d.Advice))
	}
}

func TestACollectThatFinishedDoesNotExplainASlowRise(t *testing.T) {
	d := Container(roomy(record.Failed, role(framework.Driver), logged(record.HeapError), func(r *record.Record) {
		r.JVMs, r.End.Log.Collect = nil, &record.Progress{Finished: 1, Tasks: 1}
		for t := record.Millis(0); t <= 100_000; t += 1000 {
			r.JVMs = append(r.JVMs, record.JVM{T: t, Live: uint64(t) / 1000 * 10 * mib, Max: 3072 * mib})
		}
	}))
	if !d.Leak || d.Detail == Collect {
		t.Error(d.Verdict)
	}
}

func TestPythonAfterAFinishedCollectIsOnlyHinted(t *testing.T) {
	r := run{1024, 512, 60, record.Parts{Heap: 90, Native: 200, Python: 740}, record.KilledMemory, nil}.record()
	r.Job.Role, r.End.Log = framework.Driver, &record.Log{Read: true, Collect: &record.Progress{Finished: 2, Tasks: 2}}
	if d := Container(r); d.Detail == Collect || !strings.Contains(strings.Join(d.Evidence, ""), "If that is large") {
		t.Errorf("%s %v", d.Verdict, d.Evidence)
	}
}

func TestAHeapThatGrewAfterTheLastSplitIsNoNonHeapMemory(t *testing.T) {
	d := Container(roomy(record.Succeeded, func(r *record.Record) {
		r.Splits[0].T, r.JVMs[0].T, r.End.PeakHeldBytes = 50_000, 50_000, 2300*mib
		r.JVMs = append(r.JVMs, record.JVM{
			T: 99_000, Used: 1200 * mib, Live: 1200 * mib, Committed: 2500 * mib, Max: 3072 * mib,
		})
	}))
	if d.sizing.nonHeapPeak != 300*mib {
		t.Errorf("%d MiB", d.sizing.nonHeapPeak/mib)
	}
}

func TestALeakIsJudgedByTheFloorBetweenRounds(t *testing.T) {
	for name, c := range map[string]struct {
		floor, round func(round uint64) uint64
		leak         bool
	}{
		"a rising floor": {func(n uint64) uint64 { return 100 + 20*n }, func(uint64) uint64 { return 400 }, true},
		"larger rounds":  {func(uint64) uint64 { return 100 }, func(n uint64) uint64 { return 400 + 20*n }, false},
	} {
		r := run{size: 880, outcome: record.KilledMemory, parts: record.Parts{Native: 880}}.record()
		r.Job = record.Job{}
		for i := range r.Samples {
			n := uint64(i) / 5
			r.Samples[i].Held = (c.floor(n) + c.round(n)) * mib
			if i%5 == 4 && r.Samples[i].T < r.End.T-record.TailLength {
				r.Samples[i].Low = c.floor(n) * mib
			} else if i%5 == 4 {
				r.Samples[i].Held = c.floor(n) * mib
			}
		}
		if d := Container(r); d.Leak != c.leak || c.leak && d.LeakBytesPerSecond != 4*mib {
			t.Errorf("%s: %s", name, d.Verdict)
		}
	}
}

func TestWordsAgreeWithSettings(t *testing.T) {
	d := Container(run{1024, 512, 500, record.Parts{Heap: 512, Native: 200}, record.Failed, func(r *record.Record) {
		r.End.Errors, r.Job.Settings = []record.Error{record.HeapError}, map[string]string{framework.IsPython: "false"}
	}}.record())
	if len(d.Advice) != 1 || d.Advice[0].Old != "512m" || !strings.Contains(d.headline(), d.Advice[0].Setting) {
		t.Errorf("%s %+v", d.Verdict, d.Advice)
	}
	testenv.Contains(t, d.Evidence[0], "asked for 896 MB (512 MB heap + 384 MB overhead), and YARN granted 1 GB")
}

func TestAFirstTryFollowsTheGrowth(t *testing.T) {
	for name, c := range map[string]struct {
		held      func(second uint64) uint64
		untouched uint64
		want      string
	}{
		"still growing fast": {func(s uint64) uint64 { return 24 + size.Subtract(s, 90)*100 }, 0, "memory=3008m"},
		"levelled off":       {func(s uint64) uint64 { return min(s*200, 924) + s }, 0, "memory=1920m"},
		"filling an array":   {func(s uint64) uint64 { return 24 + size.Subtract(s, 90)*100 }, 3072, "memory=5120m"},
	} {
		r := run{1024, 0, 0, record.Parts{Native: 1024}, record.KilledMemory, allocation(64, 8192)}.record()
		r.Job, r.Splits[0].Untouched = record.Job{}, c.untouched*mib
		for i := range r.Samples {
			r.Samples[i].Held = c.held(uint64(i)) * mib
		}
		if got := pasted(Container(r).Advice); got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}
