package metrics

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/record"
	"yarnshim/internal/record/live"
	"yarnshim/internal/text/printable"
)

func (w metricWriter) running(statuses []live.Status, now time.Time) {
	sum := func(name, help string, of func(live.Status) float64) {
		total := 0.0
		for _, c := range statuses {
			total += of(c)
		}
		w.gauge(name, help, total)
	}
	count := func(name, help string, holds func(live.Status) bool, labels ...string) {
		others := slices.DeleteFunc(slices.Clone(statuses), holds)
		w.gauge(name, help, float64(len(statuses)-len(others)), labels...)
	}
	type status = live.Status
	for _, mode := range []string{string(guard.Enforce), string(guard.Observe)} {
		count("containers", "Running containers.", func(c status) bool { return c.Mode == mode }, "mode", mode)
	}
	count("containers_near_limit", "Running containers that hold more than 90% of their size.",
		func(c status) bool { return c.LimitBytes > 0 && c.HeldBytes > c.LimitBytes/10*9 })
	count("containers_over_limit", "Running containers that hold more than their size.",
		func(c status) bool { return c.LimitBytes > 0 && c.HeldBytes > c.LimitBytes })
	count("containers_stale", "Running containers whose supervisor or recorder has given no reading for 30 s.",
		func(c status) bool { return c.Stale(now) })
	count("containers_borrowing", "Running containers that hold memory on loan.",
		func(c status) bool { return c.BorrowedBytes > 0 })
	sum("borrowed_bytes", "Memory that running containers hold on loan.",
		func(c status) float64 { return float64(c.BorrowedBytes) })
	sum("limit_bytes", "The sizes of running containers.", func(c status) float64 { return float64(c.LimitBytes) })
	sum("held_bytes", "Memory that running containers hold.", func(c status) float64 { return float64(c.HeldBytes) })
	sum("heap_bytes", "JVM heap in running containers.", func(c status) float64 { return float64(c.HeapBytes) })
	sum("cache_bytes", "Page cache of running containers.", func(c status) float64 { return float64(c.CacheBytes) })
	sum("rss_bytes", "What YARN's RSS rule would charge running containers.",
		func(c status) float64 { return float64(c.RSSBytes) })
}

// jobs gives series to the n that were granted most. Grants change less often than use, and so do the series.
func (w metricWriter) jobs(statuses []live.Status, n int) {
	held, limit := map[[2]string]float64{}, map[[2]string]float64{}
	for _, c := range statuses {
		job := [2]string{printable.Line(c.User), printable.Line(c.Job)}
		held[job] += float64(c.HeldBytes)
		limit[job] += float64(c.LimitBytes)
	}
	jobs := slices.SortedFunc(maps.Keys(limit), func(a, b [2]string) int {
		return cmp.Or(cmp.Compare(limit[b], limit[a]), slices.Compare(a[:], b[:]))
	})
	for _, job := range jobs[:min(n, len(jobs))] {
		labels := []string{"user", job[0], "job_name", job[1]} // Prometheus sets "job" itself
		w.gauge("job_held_bytes", "Memory that a job's running containers hold.", held[job], labels...)
		w.gauge("job_limit_bytes", "The sizes of a job's running containers.", limit[job], labels...)
	}
}

// ends gives every pair from the start, or increase() would miss the first of each.
func (w metricWriter) ends(ends []live.OutcomeCount) {
	outcomes := []record.Outcome{
		record.Succeeded, record.Failed, record.KilledMemory, record.KilledByYARN, record.KilledByHostOOM,
		record.KilledBySignal, record.Evicted, record.Unfinished,
	}
	causes := []diagnose.Cause{
		diagnose.None, diagnose.HeapExhausted, diagnose.HeapTooLarge, diagnose.Native, diagnose.Python,
		diagnose.ChildProcess,
		diagnose.SharedMemory, diagnose.LockedMemory, diagnose.KernelMemory, diagnose.OtherLimit, diagnose.Unknown,
	}
	counts := map[live.OutcomeCount]uint64{}
	for _, e := range ends {
		if !slices.Contains(causes, e.Cause) { // a newer recorder's
			e.Cause = diagnose.Unknown
		}
		counts[live.OutcomeCount{Outcome: e.Outcome, Cause: e.Cause}] += e.Count
	}
	for _, outcome := range outcomes {
		for _, cause := range causes {
			w.counter("ends_total", "Containers that have ended.",
				float64(counts[live.OutcomeCount{Outcome: outcome, Cause: cause}]),
				"outcome", string(outcome), "cause", string(cause))
		}
	}
}

func (w metricWriter) totals(t live.Totals) {
	for _, a := range []guard.Accounting{guard.Smaps, guard.Hadoop28, guard.Hadoop29, guard.RSS} {
		w.counter("would_kill_total", "Ended containers that passed their limit under an accounting.",
			float64(t.WouldKill[string(a)]), "accounting", string(a))
	}
	w.counter("spared_from_rss_total",
		"Ended containers that YARN's RSS rule would kill, and their own accounting would not.",
		float64(t.SparedFromRSS))
	w.counter("spared_by_observing_total",
		"Ended containers that were only observed, and that enforcing would have killed.", float64(t.SparedByObserving))
	w.counter("granted_byte_seconds_total", "The sizes of ended containers, over their lives.", t.GrantedByteSeconds)
	w.counter("held_byte_seconds_total", "Memory that ended containers held, over their lives.", t.HeldByteSeconds)
	w.counter("records_dropped_total", "Records that did not reach the spool.", float64(t.RecordsDropped))
}
