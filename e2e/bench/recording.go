package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"yarnshim/internal/executor/messages"
	"yarnshim/procfs"
)

func recordingRow() row {
	return row{name: "recording", rounds: 5, nodes: []node{yarnshim}, spark: true, trial: trainWithAndWithoutRecorder,
		lines: func(r *result) []line {
			return []line{{
				measure: "The same job, against the same executor with recording off", unit: "s",
				baseline: r.of(yarnshim, "off"), yarnshim: r.of(yarnshim, "on"),
				target: ratioAtMost(1.01, "at most 1.01"),
			}, {
				measure: "- the recorders' CPU time, as a share of the wall time", unit: "%",
				yarnshim: r.of(yarnshim, "recorders"),
			}}
		}}
}

// trainWithAndWithoutRecorder orders its runs so that a steady drift in the node's speed favours neither side.
// The first job on a cluster is slower than any, and is not counted.
func trainWithAndWithoutRecorder(ctx context.Context, t trial) (err error) {
	if t.sparkJob == "" {
		_, _, err = t.train(ctx, true)
	}
	order := []bool{true, false, false, true}
	if len(t.result.of(yarnshim, "on"))%len(order) != 0 { // every second round
		order = []bool{false, true, true, false}
	}
	for _, recorded := range order {
		if err == nil {
			err = trainOnce(ctx, t, recorded)
		}
	}
	return err
}

// trainOnce switches recording off by moving the recorder away, since no setting does that.
func trainOnce(ctx context.Context, t trial, recorded bool) (err error) {
	if !recorded {
		recorder := filepath.Join(filepath.Dir(t.cluster.Executor()), messages.RecorderName)
		if err := os.Rename(recorder, recorder+".away"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.Rename(recorder+".away", recorder)) }()
	}
	stop := followRecorders(ctx, t.cluster.NodeManagerPID())
	took, _, err := t.train(ctx, recorded)
	used := stop()
	switch {
	case err != nil:
	case recorded:
		t.add("on", took.Seconds())
		t.add("recorders", 100*used.Seconds()/took.Seconds())
	default:
		t.add("off", took.Seconds())
	}
	return err
}

// followRecorders reads the CPU time of a node's recorders four times a second, until stop gives their total.
func followRecorders(ctx context.Context, nodeManager int) (stop func() time.Duration) {
	ctx, cancel := context.WithCancel(ctx)
	proc, used := procfs.FS{Root: "/proc"}, map[int]time.Duration{}
	var following sync.WaitGroup
	following.Go(func() {
		for sleep(ctx, 250*time.Millisecond) == nil {
			found, _ := findProcesses(proc, nodeManager, 0) // its error is only that there are some
			for _, pid := range found.recorders {
				now, _ := processCPU(pid) // it may have exited
				used[pid] = max(used[pid], now)
			}
		}
	})
	return func() (total time.Duration) {
		cancel()
		following.Wait()
		for _, cpu := range used {
			total += cpu
		}
		return total
	}
}
