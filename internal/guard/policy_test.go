package guard

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"yarnshim/cgroup"
	"yarnshim/internal/testenv"
	"yarnshim/procfs"
)

const mib = 1 << 20

func TestChargeInDoubtfulCases(t *testing.T) {
	type counters = cgroup.Counters
	type usage = procfs.Usage
	for name, c := range map[string]struct {
		counters counters
		usage    usage
		want     uint64
	}{
		"lazily freed":                         {counters{AnonBytes: 1000, AnonListBytes: 200}, usage{AnonBytes: 1000, LazyFreeBytes: 800}, 200},
		"lazily freed and used again":          {counters{AnonBytes: 1000, AnonListBytes: 200}, usage{AnonBytes: 1000}, 1000},
		"LazyFree summed after a fork":         {counters{AnonBytes: 800, AnonListBytes: 600}, usage{AnonBytes: 800, LazyFreeBytes: 800}, 600},
		"exiting: charged, but with no smaps":  {counters{AnonBytes: 1000, AnonListBytes: 10}, usage{}, 10},
		"freed since smaps was read":           {counters{AnonBytes: 100, AnonListBytes: 100}, usage{AnonBytes: 1000}, 100},
		"locked file":                          {counters{AnonBytes: 600, AnonListBytes: 100, UnevictableBytes: 900}, usage{AnonBytes: 600, LazyFreeBytes: 500}, 100},
		"locked anonymous":                     {counters{AnonBytes: 800, UnevictableBytes: 800}, usage{AnonBytes: 800}, 800},
		"unmapped shared memory":               {counters{AnonBytes: 300, ShmemBytes: 400, AnonListBytes: 400}, usage{AnonBytes: 300}, 700},
		"another container's shared memory":    {counters{AnonBytes: 100, AnonListBytes: 100}, usage{AnonBytes: 100, ShmemBytes: 900}, 100},
		"in RAM and in swap at once":           {counters{AnonBytes: 400, AnonListBytes: 400, SwapBytes: 400}, usage{AnonBytes: 400}, 400},
		"in swap, on a kernel that cannot say": {counters{AnonBytes: 400, AnonListBytes: 400, SwapBytes: 400}, usage{AnonBytes: 400, SwapBytes: 400}, 800},
	} {
		if got := lookAtCounters(c.counters, 0).charge(Smaps, c.usage); got != c.want {
			t.Errorf("%s: charged %d, want %d", name, got, c.want)
		}
	}
}

func TestLaggingCountersAloneKillNobody(t *testing.T) {
	const limit, cpus = 512 * mib, 128
	l := lookAtCounters(cgroup.Counters{AnonBytes: limit + 30*mib, AnonListBytes: limit + 30*mib}, cpus)
	if l.sure > limit || l.most <= limit || l.charge(Smaps, procfs.Usage{AnonBytes: limit - mib}) > limit {
		t.Errorf("got %+v", l)
	}
}

func TestChargeStaysWithinItsBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	n := func() uint64 { return random.Uint64N(1<<32) * random.Uint64N(2) }
	for range 5000 {
		c := cgroup.Counters{AnonBytes: n(), ShmemBytes: n(), AnonListBytes: n(), UnevictableBytes: n(), SwapOnlyBytes: n()}
		c.SwapBytes = c.SwapOnlyBytes + n()
		l := lookAtCounters(c, random.IntN(256))
		charge := l.charge(Smaps, procfs.Usage{AnonBytes: n(), LazyFreeBytes: n(), ShmemBytes: n(), SwapBytes: n()})
		if l.sure > l.likely || l.likely > l.most || charge < l.sure || charge > l.most {
			t.Fatalf("%+v gave %+v and %d", c, l, charge)
		}
	}
}

func TestPace(t *testing.T) {
	var p pacer
	var quiet time.Duration
	for range 20 {
		quiet = p.pause(look{likely: 500 * mib}, 512*mib)
	}
	for name, c := range map[string][2]time.Duration{
		"quiet near the limit": {quiet, quietPause},
		"growing again":        {p.pause(look{likely: 505 * mib}, 512*mib), shortestPause},
		"4 GiB to go":          {new(pacer).pause(look{}, 4096*mib), 500 * time.Millisecond},
		"no limit":             {new(pacer).pause(look{}, Terms{}.LimitBytes()), longestPause},
		"10,000 processes":     {new(pacer).pause(look{processes: 10000}, mib), crowdedPause},
		"cheap smaps":          {scanGap(time.Millisecond, 512*mib, false), time.Second},
		"dear smaps":           {scanGap(1500*time.Millisecond, 220<<30, false), 150 * time.Second},
		"dear for its size":    {scanGap(500*time.Millisecond, 512*mib, false), 10 * time.Second},
		"dear but urgent":      {scanGap(1500*time.Millisecond, 220<<30, true), 15 * time.Second},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: %v, want %v", name, c[0], c[1])
		}
	}
}

func TestExplanationIsShortAndKeepsNamesAsText(t *testing.T) {
	o := Overrun{Terms: Terms{SizeBytes: 1024 * mib, MarginPercent: 5}, Accounting: Smaps, Bytes: 1126 * mib}
	s := scan{usage: procfs.Usage{ShmemBytes: 26 * mib}}
	for pid := range 10000 {
		s.processes = append(s.processes, Share{pid, "\x1b[2J\n\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", uint64(pid) * mib / 100})
	}
	o.Counters = &cgroup.Counters{ShmemBytes: 126 * mib, SwapOnlyBytes: 100 * mib}
	o.explain(s, look{})
	text := o.Explain("Container container_e99_1700000000000_0001_01_000001")
	testenv.Contains(t, text, "900 MB of anonymous", "126 MB of shared", "100 MB is mapped by no process", "100 MB in swap", "allowed 5%", "(of 10000)", "(pid 9999) 100 MB")
	spark := regexp.MustCompile(`[0-9.]+ [KMG]B of [0-9.]+ [KMG]B physical memory used`)
	if spark.FindString(text) != "1.1 GB of 1 GB physical memory used" || len(text) >= 1000 || strings.Contains(text, "\x1b") {
		t.Errorf("got %q", text)
	}
}
