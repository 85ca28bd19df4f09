package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/internal/text/size"
)

const gbHour = size.GiB * 3600.0

func monday() time.Time { return time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC) }

type change = func(*diagnose.Diagnosis)

// executor ran for an hour. Sizes are in GB.
func executor(limit, peak, advised uint64, changes ...change) diagnose.Diagnosis {
	d := diagnose.Diagnosis{
		ID: fmt.Sprintf("container_%d_%d", limit, peak), User: "ana", Node: "n1", Job: "etl",
		Framework: framework.Spark, Role: framework.Executor,
		Mode: "enforce", Accounting: "smaps", Started: monday(), Ended: monday().Add(time.Hour),
		Outcome: record.Succeeded, Cause: diagnose.None,
		LimitBytes: limit << 30, PeakHeldBytes: peak << 30, PeakRSSBytes: peak << 30, AdvisedBytes: advised << 30,
		GrantedByteSeconds: float64(limit) * gbHour, HeldByteSeconds: float64(peak) * gbHour / 2,
	}
	if advised > 0 {
		d.Advice = []diagnose.Advice{{Setting: "spark.executor.memory", Value: fmt.Sprint(advised, "g")}}
	}
	for _, c := range changes {
		c(&d)
	}
	return d
}

func ended(outcome record.Outcome, cause diagnose.Cause) change {
	return func(d *diagnose.Diagnosis) { d.Outcome, d.Cause = outcome, cause }
}

func over(accountings ...string) change {
	return func(d *diagnose.Diagnosis) { d.WouldKill = accountings }
}
func named(job string) change        { return func(d *diagnose.Diagnosis) { d.Job = job } }
func observed(d *diagnose.Diagnosis) { d.Mode = "observe" }
func driver(d *diagnose.Diagnosis)   { d.Role = framework.Driver }
func leaks(d *diagnose.Diagnosis)    { d.Leak = true }
func rss(gb uint64) change           { return func(d *diagnose.Diagnosis) { d.PeakRSSBytes = gb << 30 } }
func heap(gb uint64) change {
	return func(d *diagnose.Diagnosis) { d.PeakParts = &record.Parts{Heap: gb << 30} }
}

func sum(all ...diagnose.Diagnosis) *Report {
	t := newTally(Grouping{})
	for i := range all {
		t.add(&all[i])
	}
	return t.finish()
}

func TestASavingIsOneThatEveryContainerOfTheJobAllows(t *testing.T) {
	type all = []diagnose.Diagnosis
	small, stopped := executor(16, 2, 3), ended(record.KilledByYARN, diagnose.None)
	failed, killed := ended(record.Failed, diagnose.None), ended(record.KilledMemory, diagnose.Native)
	unnamed := func(application string) change {
		return func(d *diagnose.Diagnosis) { d.Job, d.Application = "", application }
	}
	for name, c := range map[string]struct {
		containers     all
		freed, lacking float64 // GB-hours
	}{
		"the largest decides":       {all{small, small, executor(16, 8, 10)}, 18, 0},
		"one needs all that it has": {all{small, small, executor(16, 15, 0)}, 0, 0},
		"one unjudged held more":    {all{executor(16, 2, 4), executor(16, 3, 0)}, 0, 0},
		"one unjudged held less":    {all{small, executor(16, 1, 0)}, 26, 0},
		"one still runs": {
			all{small, executor(16, 1, 0, ended(record.Unfinished, diagnose.Unknown))}, 26, 0,
		},
		"one leaks": {all{small, executor(16, 1, 0, leaks)}, 0, 0},
		"one's cause is unknown": {
			all{small, executor(16, 1, 0, ended(record.KilledByYARN, diagnose.Unknown))}, 0, 0,
		},
		"one was killed":                 {all{small, executor(16, 16, 20, killed)}, 0, 8},
		"one of no known size held more": {all{small, executor(0, 5, 0)}, 0, 0},
		"runs of two sizes":              {all{executor(4, 2, 3), executor(16, 8, 10)}, 6, 6},
		"roles are sized apart":          {all{small, executor(16, 15, 0, driver)}, 13, 0},
		"jobs are sized apart":           {all{small, executor(16, 15, 0, named("other"))}, 13, 0},
		"so are applications with no name": {
			all{executor(16, 2, 3, unnamed("a")), executor(16, 15, 0, unnamed("b"))}, 13, 0,
		},
		"one needs heap, and one overhead": {all{executor(16, 6, 8, heap(5)), executor(16, 5, 7, heap(1))}, 0, 0},
		"one needs overhead, and one heap": {all{executor(16, 6, 8, heap(1)), executor(16, 5, 7, heap(4))}, 0, 0},
		"both are large in the same way":   {all{executor(16, 6, 8, heap(5)), executor(16, 5, 7, heap(4))}, 16, 0},
		"the job has only ever failed": {
			all{executor(16, 2, 3, stopped), executor(2, 1, 0, driver, failed)}, 0, 0,
		},
		"the job has also run to completion": {
			all{executor(16, 2, 3, stopped), executor(2, 1, 0, driver, failed), executor(2, 1, 0, driver)}, 13, 0,
		},
	} {
		r := sum(c.containers...)
		want := Sizing{FreeableByteSeconds: c.freed * gbHour, LackingByteSeconds: c.lacking * gbHour}
		if r.Sizing != want || r.Users[0].Sizing != want {
			t.Errorf("%s: frees %v and lacks %v", name, r.FreeableByteSeconds/gbHour, r.LackingByteSeconds/gbHour)
		}
		if advised := len(r.Jobs[0].Advice) > 0; advised != (c.freed+c.lacking > 0) {
			t.Errorf("%s: the advice is %v", name, r.Jobs[0].Advice)
		}
	}
}

func week() *Report {
	return sum(
		executor(16, 2, 3, observed), executor(16, 8, 10, observed),
		executor(8, 2, 3, named("mapped"), observed, rss(12), over("rss")),
		executor(4, 5, 7, named("train"), observed, over("smaps", "rss"), ended(record.Succeeded, diagnose.Native)),
		executor(4, 4, 6, named("pandas"), over("smaps", "rss"), ended(record.KilledMemory, diagnose.Python)),
		executor(4, 4, 8, named("join"), ended(record.Failed, diagnose.HeapExhausted)),
		executor(4, 1, 0, named("typo"), ended(record.Failed, diagnose.None)),
	)
}

func TestTheTextLeadsWithTheSavingAndWhatEnforcingWouldChange(t *testing.T) {
	testenv.Contains(t, week().Text(10),
		`7 containers of 1 user on 1 node, from 2026-03-02 00:00 to 2026-03-02 01:00 UTC.

Right-sizing would free 17 GB-hours, 30% of what was granted: 17 GB on average over that time.
Containers were granted 56 GB-hours and held 13 (23%).
`, "5 GB-hours must wait until yarnshim enforces", "Jobs that need more would take 9 GB-hours.",
		"Enforcing would have killed 1 of 4 observed containers.", "yarnshim killed 1 container for memory.",
		"1 container ran out of memory in other ways.", "YARN's RSS rule would kill 1 container that", `
  Job     User  Role             Size  Peak held  Advised  Frees GB-h
  etl     ana   spark executor  16 GB       8 GB    10 GB          12
      set  --conf spark.executor.memory=10g
      see  container_16_8
  mapped  ana   spark executor   8 GB       2 GB     3 GB           5
      set  --conf spark.executor.memory=3g  (only once yarnshim enforces)
`, `Would kill  Killed  Failed
  train   ana   spark executor  4 GB       5 GB     7 GB           1       0       0
`, `
  heap_exhausted           0       0       1
  native                   1       0       0
  python                   0       1       0
`, "mapped  ana   spark executor  8 GB       2 GB     12 GB           1")
	testenv.Contains(t, week().Text(1), "see  container_16_8\n  and 1 more")
}

func TestTheJSONHoldsTheWholeReport(t *testing.T) {
	for _, r := range []*Report{week(), sum()} {
		var text bytes.Buffer
		var back Report
		testenv.Must(t, r.WriteJSON(&text))
		if err := json.Unmarshal(text.Bytes(), &back); err != nil || !reflect.DeepEqual(&back, r) {
			t.Errorf("%v\n%s", err, &text)
		}
	}
}

func TestTheOrderOfReadingChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var all []diagnose.Diagnosis
	for i := range 300 {
		peak := 1 + random.Uint64N(4)
		d := executor(8<<random.UintN(2), peak, (peak+1)*random.Uint64N(2), named(fmt.Sprint("job", random.IntN(40))),
			heap(random.Uint64N(2)))
		d.ID, d.Node = fmt.Sprint("container_", i), fmt.Sprint("n", i%7)
		all = append(all, d)
	}
	first := sum(all...)
	if first.FreeableByteSeconds == 0 {
		t.Fatal("no job shrinks")
	}
	for range 5 {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		if !reflect.DeepEqual(sum(all...), first) {
			t.Fatal("the reports differ")
		}
	}
}

func TestAnImpossibleRecordIsLeftOut(t *testing.T) {
	for name, forge := range map[string]change{
		"vast":       func(d *diagnose.Diagnosis) { d.GrantedByteSeconds = math.MaxFloat64 },
		"negative":   func(d *diagnose.Diagnosis) { d.HeldByteSeconds = -1 },
		"peak":       func(d *diagnose.Diagnosis) { d.PeakHeldBytes = math.MaxUint64 },
		"no machine": func(d *diagnose.Diagnosis) { d.LimitBytes, d.PeakHeldBytes = 0, 900*tebibyte },
		"far over":   func(d *diagnose.Diagnosis) { d.PeakHeldBytes = 3 * tebibyte },
		"held":       func(d *diagnose.Diagnosis) { d.HeldByteSeconds = 3000 * gbHour },
		"RSS":        func(d *diagnose.Diagnosis) { d.PeakRSSBytes = 900 * tebibyte },
		"loan":       func(d *diagnose.Diagnosis) { d.BorrowedBytes = 900 * tebibyte },
		"backwards":  func(d *diagnose.Diagnosis) { d.Ended = d.Started.Add(-time.Second) },
		"ancient":    func(d *diagnose.Diagnosis) { d.Started = time.Time{} },
	} {
		r := sum(executor(4, 1, 0), executor(4, 2, 0, forge), executor(4, 2, 0, forge))
		if _, err := json.Marshal(r); err != nil || r.Containers != 1 || r.GrantedByteSeconds != 4*gbHour ||
			!r.Partial {
			t.Errorf("%s: %v, %+v", name, err, r)
		}
	}
}

func TestAVeryLargeOverrunOrMachineIsNotImpossible(t *testing.T) {
	if r := sum(executor(1, 900, 0, observed), executor(4096, 6000, 0, observed)); r.Containers != 2 || r.Partial {
		t.Errorf("%+v", r)
	}
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	now := monday().Add(10 * time.Hour)
	for text, hours := range map[string]float64{
		"2026-03-02": 0, " 2026-03-02 09:30 ": 9.5, "2026-03-02T09:30:00": 9.5, "2026-03-02t09:30z": 9.5,
		"2026-03-02T09:30:00+01:00": 8.5,
		"12h":                       -2, "1.5 D": -26, "1w": 10 - 168,
	} {
		start, end, err := ParseTime(text, now)
		if err != nil || start.Sub(monday()).Hours() != hours || (end.Sub(start) == day) != (text == "2026-03-02") {
			t.Errorf("%q: %v to %v, %v", text, start, end, err)
		}
	}
	for _, text := range []string{"", "7", "-1d", "1m", "01/02/2026", "2026-02-30", "NaNd", "1e30w"} {
		if _, _, err := ParseTime(text, now); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	f.Add("7d")
	f.Add("2026-03-02T09:30+01:00")
	f.Fuzz(func(t *testing.T, text string) {
		if start, end, err := ParseTime(text, monday()); err == nil && end.Before(start) {
			t.Errorf("%v to %v", start, end)
		}
	})
}

func TestANodesRowTellsObservedContainersFromThoseThatDied(t *testing.T) {
	r := Report{Nodes: []*Node{{Node: "vm"}}}
	r.Nodes[0].SparedByObserving = 1
	s := r.byNode(0)
	for i, want := range []string{"Node vm", "Would kill 1", "Killed 0", "Failed 0"} {
		if got := s.Head[i] + " " + s.Rows[0].Cells[i]; got != want {
			t.Errorf("column %d is %q, want %q", i, got, want)
		}
	}
}
