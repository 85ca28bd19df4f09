package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/workload"
)

const (
	pollInterval = 3 * time.Second // of Hadoop's monitor
	growers      = 5               // of each kind, in a trial
)

// growth describes jobs that take startMiB, keep quiet, and then grow.
type growth struct {
	name           string
	startMiB, rate int           // the rate is in MiB a second
	quiet, stagger time.Duration // each job is quiet for a stagger longer than the last
}

// steadyGrowth passes the limit only after Hadoop's monitor has seen the job twice, and would kill it.
// Its staggers fall on five evenly spaced phases of that monitor.
func steadyGrowth() growth {
	return growth{"steady", 300, 100, 5 * time.Second, 2 * pollInterval / growers}
}

// burst comes when the steady jobs are gone.
func burst() growth { return growth{"burst", 505, 1000, 15 * time.Second, 440 * time.Millisecond} }

func stopRow() row {
	return row{name: "stop", rounds: 3, nodes: []node{rssPolling, yarnshim}, trial: overrun,
		lines: func(r *result) []line {
			return append([]line{{
				measure: "From passing the limit to being stopped, at 100 MiB/s, against RSS polling", unit: "ms",
				baseline: r.of(rssPolling, "steady"), yarnshim: r.of(yarnshim, "steady"),
				target: ratioAtMost(1.0/20, "at most 1/20"),
			}, {
				measure: "- the growth that those jobs achieved", unit: "MiB/s",
				baseline: r.of(rssPolling, "steady rate"), yarnshim: r.of(yarnshim, "steady rate"),
			}, {
				measure: fmt.Sprintf("The same for a burst after %.0f s of quiet", burst().quiet.Seconds()), unit: "ms",
				yarnshim: r.of(yarnshim, "burst"), target: medianAndWorstAtMost(50, 100, "50 ms, and at worst 100"),
			}}, doubtfulLines(r)...)
		}}
}

func overrun(ctx context.Context, t trial) error {
	kinds := []growth{steadyGrowth()}
	if t.node == yarnshim {
		kinds = append(kinds, burst())
	}
	var jobs []*cluster.Container
	phase := rand.N(pollInterval / growers)
	for i := range growers * len(kinds) {
		g := kinds[i/growers]
		quiet := g.quiet + phase + time.Duration(i%growers)*g.stagger
		c, err := t.launch(ctx, workload.LimitMiB, "grow %d %d %d", g.startMiB, quiet.Milliseconds(), g.rate)
		if err != nil {
			return err
		}
		jobs = append(jobs, c)
	}
	for i, c := range jobs {
		if err := kinds[i/growers].measure(ctx, t, c); err != nil {
			return err
		}
	}
	if t.node == yarnshim {
		return timeDoubtfulOverruns(ctx, t)
	}
	return nil
}

func (g growth) measure(ctx context.Context, t trial, c *cluster.Container) error {
	if _, err := awaitStatus(ctx, c, cluster.KilledForMemory); err != nil {
		return err
	}
	delay, rate, err := timeToStop(c.Log("stdout"), workload.LimitMiB<<20, g.rate)
	if err != nil {
		return fmt.Errorf("%s: %w", c.ID, err)
	}
	t.add(g.name, float64(delay)/float64(time.Millisecond))
	t.add(g.name+" rate", rate)
	return nil
}

// timeToStop reads a job's reports of the time and its size, one for each MiB. The delay is from the last one within
// the limit to when one was due and never came, so it errs on the long side. The rate is in MiB a second.
func timeToStop(reports string, limitBytes int64, askedRate int) (delay time.Duration, rate float64, err error) {
	var first, within, last struct{ at, bytes int64 }
	for report := range strings.Lines(reports) {
		if _, err := fmt.Sscan(report, &last.at, &last.bytes); err != nil {
			return 0, 0, fmt.Errorf("the report %q: %w", report, err)
		}
		if first.at == 0 {
			first = last
		}
		if last.bytes <= limitBytes {
			within = last
		}
	}
	if within.at == 0 || last.at == first.at {
		return 0, 0, errors.New("the job did not report growing from within its limit")
	}
	rate = float64(last.bytes-first.bytes) / (1 << 20) / time.Duration(last.at-first.at).Seconds()
	return time.Duration(last.at-within.at) + time.Second/time.Duration(askedRate), rate, nil
}
