package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/workload"
	"yarnshim/procfs"
)

const (
	fewContainers, manyContainers = 10, 100
	unrelatedProcesses            = 2000

	settling    = 19 * time.Second // a window opens after the monitor's next pass
	leastWindow = 7 * time.Second  // and closes after the first pass beyond this
	wholeCycle  = 2 * time.Minute  // or this, for supervisors and recorders, which do some of their work only so often
	noise       = 1.2              // the most by which two costs may differ and count as the same
)

func monitorRow() row {
	return row{name: "monitor", rounds: 1, nodes: []node{rssPolling, yarnshim, sharing},
		trial: monitor, lines: monitorLines}
}

func monitorLines(r *result) []line {
	const share = "% of a core"
	aged := func(name string) string {
		return fmt.Sprintf(" (yarnshim's aged %.0f to %.0f s)", slices.Min(r.of(yarnshim, name+" from")),
			slices.Max(r.of(yarnshim, name+" to")))
	}
	return []line{
		r.againstPolling("Monitoring CPU, 100 steady containers of 3 processes"+aged("many")+", against RSS polling",
			share, "many", ratioAtMost(0.05, "at most 0.05")),
		{measure: "- the supervisors", unit: share, yarnshim: r.of(yarnshim, "many supervisors")},
		{measure: "- the recorders", unit: share, yarnshim: r.of(yarnshim, "many recorders")},
		r.againstPolling("- the NodeManager's monitor thread", share, "many monitor", target{}),
		{measure: "- the plugin's own threads", unit: share, yarnshim: r.of(yarnshim, "many plugin")},
		{
			measure: "The same with lending and overcommit on", unit: share, baseline: r.of(rssPolling, "many"),
			yarnshim: r.of(sharing, "many"), target: ratioAtMost(0.1, "at most 0.1"),
		},
		{measure: "- the node's policy", unit: share, yarnshim: r.of(sharing, "many policy")},
		r.againstPolling("The same with 10 containers, and sharing off"+aged("few"), share, "few",
			ratioAtMost(0.15, "at most 0.15")),
		{measure: "- the supervisors", unit: share, yarnshim: r.of(yarnshim, "few supervisors")},
		{measure: "- the recorders", unit: share, yarnshim: r.of(yarnshim, "few recorders")},
		r.againstPolling("- a container's cost among 100, over its cost among 10", "times", "scaling",
			medianAtMost(noise, fmt.Sprint("linear: at most ", noise))),
		r.againstPolling("The same with 100 containers and 2,000 unrelated processes"+aged("crowded"), share, "crowded",
			target{}),
		r.againstPolling("- over the cost without those", "times", "crowding",
			medianAtMost(noise, fmt.Sprint("unchanged: at most ", noise))),
		{
			measure: "Pss_Anon of all of yarnshim's processes for one container, the largest of those 100", unit: "MiB",
			yarnshim: r.of(yarnshim, "memory"), target: memoryTarget(),
		},
		{measure: "- its supervisor", unit: "MiB", yarnshim: r.of(yarnshim, "memory supervisor")},
		{measure: "- its recorder", unit: "MiB", yarnshim: r.of(yarnshim, "memory recorder")},
	}
}

// fleet is a node's steady containers.
type fleet struct {
	trial
	containers []*cluster.Container
	ready      time.Time // of the youngest
}

func monitor(ctx context.Context, t trial) error {
	f := &fleet{trial: t}
	if t.node == sharing {
		if _, err := f.growAndMeasure(ctx, "many", manyContainers); err != nil {
			return err
		}
		return f.stop(ctx)
	}
	few, err := f.growAndMeasure(ctx, "few", fewContainers)
	if err != nil {
		return err
	}
	many, err := f.growAndMeasure(ctx, "many", manyContainers)
	if err != nil {
		return err
	}
	crowded, err := f.measureInCrowd(ctx)
	if err != nil {
		return err
	}
	if err := f.measureMemory(); err != nil {
		return err
	}
	t.add("scaling", many/manyContainers/(few/fewContainers))
	t.add("crowding", crowded/many)
	return f.stop(ctx)
}

func (f *fleet) growAndMeasure(ctx context.Context, name string, size int) (float64, error) {
	// Each start waits for a heartbeat, so they are asked for together.
	added, failures := make([]*cluster.Container, size-len(f.containers)), make(chan error)
	for i := range added {
		go func() {
			var err error
			if added[i], err = f.launch(ctx, workload.LimitMiB, "-hold 1h steady"); err == nil {
				err = awaitReady(ctx, added[i])
			}
			failures <- err
		}()
	}
	var err error
	for range added {
		err = cmp.Or(err, <-failures)
	}
	if err != nil {
		return 0, err
	}
	f.containers, f.ready = append(f.containers, added...), time.Now()
	if err := sleep(ctx, settling); err != nil {
		return 0, err
	}
	return f.measure(ctx, name)
}

func (f *fleet) measureInCrowd(ctx context.Context) (float64, error) {
	crowd, err := f.cluster.StartDaemon("crowd", f.workload, "-hold", "1h", "crowd", strconv.Itoa(unrelatedProcesses))
	if err != nil {
		return 0, err
	}
	if err := crowd.Await(ctx, "ready"); err != nil {
		return 0, err
	}
	share, err := f.measure(ctx, "crowded")
	return share, errors.Join(err, crowd.Kill(ctx))
}

// measure returns the percentage of a core that watching the containers takes.
func (f *fleet) measure(ctx context.Context, name string) (float64, error) {
	from, to, err := f.window(ctx)
	if err != nil {
		return 0, err
	}
	percent := func(used time.Duration) float64 { return 100 * used.Seconds() / to.at.Sub(from.at).Seconds() }
	monitor, plugin := percent(to.monitor-from.monitor), percent(to.plugin-from.plugin)
	supervisors, recorders := percent(to.supervisors-from.supervisors), percent(to.recorders-from.recorders)
	policy := percent(to.policy - from.policy)
	total := monitor + plugin + supervisors + recorders + policy
	f.add(name+" policy", policy)
	f.add(name+" monitor", monitor)
	f.add(name+" plugin", plugin)
	f.add(name+" supervisors", supervisors)
	f.add(name+" recorders", recorders)
	f.add(name, total)
	f.add(name+" from", from.at.Sub(f.ready).Seconds())
	f.add(name+" to", to.at.Sub(f.ready).Seconds())
	return total, nil
}

func (f *fleet) findProcesses() (processes, error) {
	found, err := findProcesses(procfs.FS{Root: "/proc"}, f.cluster.NodeManagerPID(), len(f.containers))
	if err == nil && f.node == sharing && len(found.policy) != 1 {
		err = errors.New("the node's policy is not running")
	}
	return found, err
}

func (f *fleet) measureMemory() error {
	if f.node != yarnshim {
		return nil
	}
	found, err := f.findProcesses()
	if err != nil {
		return err
	}
	supervisor, recorder, err := found.largestMiB(procfs.FS{Root: "/proc"})
	if err != nil {
		return err
	}
	f.add("memory supervisor", supervisor)
	f.add("memory recorder", recorder)
	f.add("memory", supervisor+recorder)
	return nil
}

func (f *fleet) window(ctx context.Context) (from, to cpuTimes, err error) {
	meter, err := newCPUMeter(f.cluster.NodeManagerPID())
	length := leastWindow
	if err == nil && f.node.runsYarnshim() {
		length = wholeCycle
		meter.processes, err = f.findProcesses()
	}
	if err == nil {
		from, err = meter.readAfterPass(ctx)
	}
	if err == nil {
		err = sleep(ctx, length)
	}
	if err == nil {
		to, err = meter.readAfterPass(ctx)
	}
	return from, to, err
}

// stop fails if a container had ended by itself, and so was not there to be watched.
func (f *fleet) stop(ctx context.Context) error {
	for _, c := range f.containers {
		if err := c.Stop(); err != nil {
			return err
		}
	}
	for _, c := range f.containers {
		if _, err := awaitStatus(ctx, c, cluster.StoppedByMaster); err != nil {
			return err
		}
	}
	return nil
}
