package diagnose

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/internal/text/size"
)

// Real jobs are diagnosed by the tests of package recorder, and on a cluster. These cover the arithmetic.

const mib = size.MiB

// run is a container that holds its parts, in MiB, steadily for 100 s.
type run struct {
	size, maxHeap, live uint64
	parts               record.Parts
	outcome             record.Outcome
	change              func(*record.Record)
}

func (c run) record() *record.Record {
	p := c.parts
	for _, part := range []*uint64{&p.Heap, &p.Native, &p.Python, &p.Other, &p.Shared, &p.Locked, &p.Kernel} {
		*part *= mib
	}
	r := &record.Record{
		Start: record.Start{
			ID: "c1", Application: "a", Time: time.Unix(0, 0), Mode: "enforce", Accounting: smaps,
			SizeBytes: c.size * mib,
		},
		Job: record.Job{
			Framework: framework.Spark, Version: "3.5.6", Role: framework.Executor, MaxHeapBytes: c.maxHeap * mib,
		},
		End: &record.End{T: 100_000, Outcome: c.outcome, SizeBytes: c.size * mib, PeakHeldBytes: p.Total()},
	}
	for t := record.Millis(0); t <= r.End.T; t += 1000 {
		r.Samples = append(r.Samples, record.Sample{T: t, Held: p.Total(), CPU: t})
	}
	r.Splits = []record.Split{{T: r.End.T, Parts: p}}
	if c.live > 0 {
		r.JVMs = []record.JVM{{T: r.End.T, Used: c.live * mib, Live: c.live * mib, Max: c.maxHeap * mib}}
	}
	if c.change != nil {
		c.change(r)
	}
	return r
}

func pasted(advice []Advice) string {
	var parts []string
	for _, a := range advice {
		parts = append(parts, a.Setting+"="+a.Value)
	}
	return strings.Join(parts, " ")
}

// xgboost is an executor with Spark's default overhead, in the 9 GiB that YARN rounds it to.
func xgboost(change func(*record.Record)) run {
	return run{9216, 8192, 5000, record.Parts{Heap: 7000, Native: 2220}, record.KilledMemory, change}
}

func job(j record.Job) func(*record.Record) {
	return func(r *record.Record) { j.MaxHeapBytes = r.Job.MaxHeapBytes; r.Job = j }
}

func spark(version string, settings map[string]string) func(*record.Record) {
	return job(record.Job{Framework: framework.Spark, Role: framework.Executor, Version: version, Settings: settings})
}

func allocation(step, maximum uint64) func(*record.Record) {
	return func(r *record.Record) {
		r.Start.Allocation = &record.Allocation{
			MinimumBytes: step * mib, StepBytes: step * mib, MaximumBytes: maximum * mib,
		}
	}
}

func failing(code int, starved record.Millis, role string, errors ...record.Error) run {
	return run{2048, 1024, 900, record.Parts{Heap: 1000, Native: 300}, record.Failed, func(r *record.Record) {
		r.End.ExitCode, r.End.Signal, r.End.Errors = code, max(0, code-128), errors
		r.JVMs[0].Starved, r.Job.Role, r.Job.OOMHook = starved, role, role == framework.Executor
	}}
}

func TestCausesAndAdvice(t *testing.T) {
	extras := map[string]string{
		framework.OffHeapEnabled: "true", framework.OffHeapSize: "1g", framework.IsPython: "true",
		framework.PySparkMemory: "512",
	}
	for name, c := range map[string]struct {
		run    run
		cause  Cause
		advice string
	}{
		// It may add 4096, of which the rest of the heap takes 1196. 8192 + 2220 + 2900 is 13312.
		"Spark 3":             {xgboost(nil), Native, "spark.executor.memoryOverhead=5120m"},
		"Spark 2.2":           {xgboost(spark("2.2.3", extras)), Native, "spark.yarn.executor.memoryOverhead=5120m"},
		"Spark 2.3":           {xgboost(spark("2.3.0", extras)), Native, "spark.executor.memoryOverhead=5120m"},
		"2.4 adds Python's":   {xgboost(spark("2.4.8", extras)), Native, "spark.executor.memoryOverhead=4608m"},
		"4 adds off-heap too": {xgboost(spark("4.0.0", extras)), Native, "spark.executor.memoryOverhead=3584m"},
		"a resource profile": {
			xgboost(spark("3.5.6", map[string]string{framework.ResourceProfile: "1"})), Native, "memory=13312m",
		},
		"a driver": {
			xgboost(job(record.Job{Framework: framework.Spark, Role: framework.Driver, Settings: extras})), Native,
			"spark.driver.memoryOverhead=5120m",
		},
		"Spark's master": {
			xgboost(job(record.Job{Framework: framework.Spark, Role: framework.Master})), Native,
			"spark.yarn.am.memoryOverhead=5120m",
		},
		"a reduce": {
			xgboost(job(record.Job{Framework: framework.MapReduce, Role: framework.Reduce})), Native,
			"mapreduce.reduce.memory.mb=13312 mapreduce.reduce.java.opts=-Xmx8192m",
		},
		"a step of 3072":      {xgboost(allocation(3072, 65536)), Native, "spark.executor.memoryOverhead=7168m"},
		"a maximum":           {xgboost(allocation(1024, 12288)), Native, "spark.executor.memoryOverhead=4096m"},
		"a node's stale copy": {xgboost(allocation(2048, 8192)), Native, "spark.executor.memoryOverhead=5120m"},
		"a heap of garbage is kept": {
			xgboost(func(r *record.Record) { r.JVMs[0].Live = 900 * mib }), Native,
			"spark.executor.memoryOverhead=5120m",
		},
		"no split at the kill": {
			xgboost(func(r *record.Record) { r.Splits = nil }), Unknown, "spark.executor.memoryOverhead=13312m",
		},

		"Python beside a JVM's own": {
			run{1024, 600, 400, record.Parts{Heap: 570, Native: 260, Python: 200}, record.KilledMemory, nil}, Python,
			"spark.executor.memoryOverhead=1448m",
		},
		"a small JVM beside its shell": {
			run{256, 64, 10, record.Parts{Heap: 10, Native: 246, Other: 1}, record.KilledMemory, nil}, Native,
			"spark.executor.memoryOverhead=704m",
		},
		"no overhead to speak of": {
			run{4096, 3900, 900, record.Parts{Heap: 3800, Native: 300}, record.KilledMemory, nil}, HeapTooLarge,
			"spark.executor.memoryOverhead=1220m",
		},
		"far too large": {
			run{9216, 8192, 1000, record.Parts{Heap: 3000, Native: 400}, record.Succeeded, nil}, None,
			"spark.executor.memory=1500m spark.executor.memoryOverhead=548m",
		},
		"about right": {run{9216, 8192, 4000, record.Parts{Heap: 8000, Native: 700}, record.Succeeded, nil}, None, ""},

		"an AnalysisException":     {failing(15, 0, framework.Driver), None, ""},
		"starved long before it":   {failing(15, 1000, framework.Driver), None, ""},
		"a driver quotes an error": {failing(15, 0, framework.Driver, record.HeapError), Unknown, ""},
		"a driver's own": {
			failing(15, 70_000, framework.Driver, record.HeapError), HeapExhausted,
			"spark.driver.memory=5120m spark.driver.memoryOverhead=1024m",
		},
		"the hook": {
			failing(143, 80_000, framework.Executor), HeapExhausted,
			"spark.executor.memory=5120m spark.executor.memoryOverhead=1024m",
		},
		"signal 15 from outside": {failing(143, 0, framework.Executor), None, ""},
		"the limit on direct memory": {
			failing(52, 0, framework.Executor, record.DirectError), Native,
			"spark.executor.memoryOverhead=5120m spark.executor.extraJavaOptions=-XX:MaxDirectMemorySize=4916m",
		},
		"the node ran out": {
			run{2048, 1024, 0, record.Parts{Heap: 500}, record.KilledByHostOOM, func(r *record.Record) {
				r.End.KernelKills = 1
			}}, Unknown, "",
		},
		"no end": {xgboost(func(r *record.Record) { r.End = nil }), Unknown, ""},
	} {
		if d := Container(c.run.record()); d.Cause != c.cause || pasted(d.Advice) != c.advice || d.Leak {
			t.Errorf("%s: %s, leak %v, %s\n%s", name, d.Cause, d.Leak, pasted(d.Advice), d.Verdict)
		}
	}
}

func TestLockedAndKernelMemoryAreNamedWithTheirRemedies(t *testing.T) {
	for cause, c := range map[Cause]struct {
		parts   record.Parts
		phrases []string
	}{
		LockedMemory: {
			record.Parts{Heap: 300, Native: 230, Locked: 500}, []string{"took 500 MB", "without mlock", "ramfs"},
		},
		KernelMemory: {record.Parts{Heap: 300, Native: 230, Kernel: 500}, []string{"took 500 MB", "sockets or pipes"}},
	} {
		d := Container(run{1024, 600, 250, c.parts, record.KilledMemory, nil}.record())
		if d.Cause != cause || d.PeakParts.Total() != 1030*mib {
			t.Errorf("%s, want %s: %+v", d.Cause, cause, d.PeakParts)
		}
		testenv.Contains(t, d.Verdict, c.phrases...)
	}
}

func TestAdviceAtYARNsMaximum(t *testing.T) {
	exhausted := func(maximum uint64) Diagnosis {
		return Container(run{7168, 4096, 4000, record.Parts{Heap: 4096, Native: 2400}, record.Failed,
			func(r *record.Record) {
				allocation(1024, maximum)(r)
				r.End.ExitCode, r.JVMs[0].Starved = 1, r.End.T
			}}.record())
	}
	if got := pasted(exhausted(9216).Advice); got != "spark.executor.memory=6144m spark.executor.memoryOverhead=3072m" {
		t.Errorf("the overhead that it used must stay: %s", got)
	}
	_, advice := exhausted(7168).Brief()
	testenv.Contains(t, advice, "maximum-allocation-mb")
}

func TestBriefAdviceKeepsItsWarnings(t *testing.T) {
	_, advice := Container(xgboost(job(record.Job{
		Framework: framework.MapReduce, Role: framework.Map, Version: "2.10.2",
		Settings: map[string]string{"mapreduce.map.java.opts": "<hidden>"},
	})).record()).Brief()
	testenv.Contains(t, advice, "'-Dmapreduce.map.java.opts=<hidden> -Xmx8192m'\n", "other options")
}

func TestOnlyAnObservedContainerIsSaidToBeSpared(t *testing.T) {
	for _, events := range [][]record.Event{nil, {{Kind: record.WouldKill}}} {
		r := xgboost(nil).record()
		r.End.Outcome, r.End.WouldKill, r.Events = record.KilledByYARN, []string{smaps}, events
		if d := Container(r); d.Cause != Native || strings.Contains(d.Verdict, "spared") != (events != nil) {
			t.Error(d.Verdict)
		}
	}
}

func TestALeakIsASteadyRiseToTheEnd(t *testing.T) {
	for name, c := range map[string]struct {
		held func(second uint64) uint64
		want float64
	}{
		"steady":            {func(s uint64) uint64 { return 500 + 5*s }, 5},
		"after a start":     {func(s uint64) uint64 { return min(s*100, 500) + 5*s }, 5},
		"in small steps":    {func(s uint64) uint64 { return 500 + s/5*25 }, 5},
		"one burst":         {func(s uint64) uint64 { return 200 + 160*size.Subtract(s, 95) }, 0},
		"levelled off":      {func(s uint64) uint64 { return 10 * min(s, 70) }, 0},
		"too slow to count": {func(s uint64) uint64 { return 1000 + s/10 }, 0},
	} {
		r := run{size: 1000, outcome: record.KilledMemory, parts: record.Parts{Native: c.held(100)}}.record()
		for i := range r.Samples {
			r.Samples[i].Held = c.held(uint64(i)) * mib
		}
		if d := Container(r); d.Leak != (c.want > 0) || d.LeakBytesPerSecond != c.want*mib ||
			d.Leak != strings.Contains(d.Verdict, "5 MB/s") {
			t.Errorf("%s: %v: %s", name, d.LeakBytesPerSecond/mib, d.Verdict)
		}
	}
}

func TestLoadingIsNoLeak(t *testing.T) {
	for outcome, libraries := range map[record.Outcome][]string{
		record.Succeeded: nil, record.KilledMemory: {"xgboost"},
	} {
		r := run{size: 1000, outcome: outcome, parts: record.Parts{Native: 1000}}.record()
		for i := range r.Samples {
			r.Samples[i].Held = 10 * uint64(i) * mib
		}
		r.Job.Libraries = libraries
		if Container(r).Leak {
			t.Error(Container(r).Verdict)
		}
	}
}

func TestOneLargeAllocationIsNoLeak(t *testing.T) {
	for rate, want := range map[uint64]bool{100: false, 10: true} {
		r := run{size: 8 * rate, outcome: record.KilledMemory, parts: record.Parts{Native: 8 * rate}}.record()
		r.Job, r.Samples, r.End.T = record.Job{}, r.Samples[:9], 8000
		for i := range r.Samples {
			r.Samples[i].Held = rate * uint64(i) * mib
		}
		if d := Container(r); d.Leak != want {
			t.Error(d.Verdict)
		}
	}
}

func TestAGang(t *testing.T) {
	member := func(id string, end record.Millis, c run) Diagnosis {
		r := c.record()
		r.Start.ID, r.End.T = id, end
		return Container(r)
	}
	garbage := xgboost(func(r *record.Record) { r.JVMs[0].Live = 900 * mib })
	spare := run{9216, 8192, 1000, record.Parts{Heap: 3000, Native: 400}, record.Succeeded, nil}
	busy := run{9216, 8192, 3000, record.Parts{Heap: 7000, Native: 1400}, record.Failed, nil}

	all := []Diagnosis{
		member("peer", 99_000, busy), member("victim", 100_000, garbage), member("spare", 100_000, spare),
	}
	a := applications(all)[0]
	if a.First != "victim" || fmt.Sprint(a.Followers, a.Waiting) != "[peer] []" ||
		pasted(a.Advice) != "spark.executor.memoryOverhead=5120m" {
		t.Errorf("%+v", a)
	}
	if len(all[2].Advice) > 0 || strings.Contains(all[2].Verdict, "smaller") {
		t.Errorf("a failed application's container may shrink: %+v", all[2])
	}
	busy.outcome, busy.live = record.Succeeded, 5500
	all = []Diagnosis{member("spare", 100_000, spare), member("busy", 100_000, busy)}
	if a := applications(all)[0]; len(a.Advice) > 0 {
		t.Errorf("the largest worker does not allow %s", pasted(a.Advice))
	}
}

func TestAdviceAfterAKillAlwaysChangesSomething(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		step := uint64(64 << random.IntN(6))
		c := run{
			size: roundUp(1024+random.Uint64N(60_000), step), outcome: record.KilledMemory,
			change: allocation(step, 1<<20),
		}
		c.maxHeap = 512 + random.Uint64N(c.size-512)
		c.parts.Heap = 1 + random.Uint64N(c.maxHeap)
		c.live, c.parts.Native = random.Uint64N(c.parts.Heap), c.size-c.parts.Heap+1
		d := Container(c.record())
		if room := size.Subtract(d.AdvisedBytes, d.sizing.heap); d.AdvisedBytes%(step*mib) != 0 ||
			room <= c.parts.Native*mib || d.sizing.heap != c.maxHeap*mib {
			t.Fatalf("%+v: %s", c, pasted(d.Advice))
		}
	}
}

// A record belongs to the job's user, so any numbers can be in it.
func checkForged(t *testing.T, text []byte) {
	_ = record.Read(bytes.NewReader(text), func(r *record.Record, _ error) {
		all := []Diagnosis{Container(r), Container(r)}
		apps := applications(all)
		_, err := json.Marshal([]any{all, apps})
		testenv.Must(t, err)
		if words := all[0].Verdict + strings.Join(all[0].Evidence, ""); strings.ContainsAny(words, "\x1b\n\a") {
			t.Errorf("%q", words)
		}
	})
}

func TestForgedNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	extremes := []string{
		"0", "1", "-5", "18446744073709551615", "9223372036854775807", "-9223372036854775808", "1125899906842624",
	}
	for _, c := range []run{
		xgboost(allocation(1024, 8192)), failing(143, 80_000, framework.Executor),
		{9216, 8192, 1000, record.Parts{Heap: 3000}, record.Succeeded, nil},
	} {
		r := c.record()
		r.Samples, r.End.Processes = r.Samples[95:], []record.Process{{Name: "\x1b[2J", Kind: record.Other}}
		fields := bytes.Split(r.Marshal(), []byte(`":`))
		for range 1500 {
			var forged []byte
			for _, field := range fields {
				if rest := bytes.TrimLeft(field, "0123456789"); len(rest) < len(field) && random.IntN(8) == 0 {
					field = append([]byte(extremes[random.IntN(len(extremes))]), rest...)
				}
				forged = append(append(forged, field...), `":`...)
			}
			checkForged(t, forged)
		}
	}
}

func FuzzDiagnosis(f *testing.F) {
	r := xgboost(nil).record()
	r.Samples = r.Samples[98:]
	f.Add(r.Marshal())
	f.Fuzz(checkForged)
}

func TestCPUThatWasNotReadAgainIsNotIdleness(t *testing.T) {
	for phase := record.Millis(0); phase < 9000; phase += 500 {
		for stops, idle := range map[record.Millis]bool{100_000: false, 70_000: true} {
			d := Container(run{size: 4096, parts: record.Parts{Native: 1000}, outcome: record.KilledByYARN,
				change: func(r *record.Record) {
					for i, s := range r.Samples {
						r.Samples[i].CPU = min(max(0, s.T-(s.T+phase)%9000), stops)
					}
				}}.record())
			if (d.IdleSince != nil) != idle {
				t.Errorf("busy until %d ms, and read at phase %d: idle since %v", stops, phase, d.IdleSince)
			}
		}
	}
}
