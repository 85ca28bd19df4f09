package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cpuMeter reads the CPU time of whatever watches a node's containers.
type cpuMeter struct {
	monitor, plugin []string // the folders of the NodeManager's threads
	processes
}

// cpuTimes is a reading of a cpuMeter.
type cpuTimes struct {
	at                                              time.Time
	monitor, plugin, supervisors, recorders, policy time.Duration
}

// newCPUMeter finds the threads by their names, which the kernel cuts to 15 bytes.
func newCPUMeter(nodeManager int) (m cpuMeter, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", nodeManager)) // the pattern is sound
	for _, thread := range threads {
		name, _ := os.ReadFile(thread + "/comm") // a pool's thread may have ended
		switch {
		case strings.HasPrefix(string(name), "Container Monit"):
			m.monitor = append(m.monitor, thread)
		case strings.HasPrefix(string(name), "yarnshim"):
			m.plugin = append(m.plugin, thread)
		}
	}
	if len(m.monitor) == 0 {
		return m, errors.New(`the NodeManager has no thread named "Container Monitor"`)
	}
	return m, nil
}

func (m cpuMeter) read() (cpuTimes, error) {
	monitor, monitorErr := sum(m.monitor, threadCPU)
	plugin, pluginErr := sum(m.plugin, threadCPU)
	supervisors, supervisorsErr := sum(m.supervisors, processCPU)
	recorders, recordersErr := sum(m.recorders, processCPU)
	policy, policyErr := sum(m.policy, processCPU)
	return cpuTimes{time.Now(), monitor, plugin, supervisors, recorders, policy},
		errors.Join(monitorErr, pluginErr, supervisorsErr, recordersErr, policyErr)
}

func sum[T any](all []T, cpu func(T) (time.Duration, error)) (total time.Duration, err error) {
	for _, each := range all {
		used, err := cpu(each)
		if err != nil {
			return 0, fmt.Errorf("the CPU time of %v: %w", each, err)
		}
		total += used
	}
	return total, nil
}

// threadCPU reads the scheduler's nanoseconds. The ticks in stat are too coarse for a thread that mostly sleeps.
func threadCPU(dir string) (used time.Duration, err error) {
	text, err := os.ReadFile(dir + "/schedstat")
	if err == nil {
		_, err = fmt.Sscan(string(text), &used)
	}
	return used, err
}

// processCPU reads the clock of clock_getcpuclockid(3), which counts every thread, even one that has ended.
func processCPU(pid int) (time.Duration, error) {
	const schedulerClock = 2
	var used unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &used)
	return time.Duration(used.Nano()), err
}

// readAfterPass reads once the monitor has worked and then rested. One of Hadoop's passes can take many seconds,
// so a window that cut one would be far out.
func (m cpuMeter) readAfterPass(ctx context.Context) (cpuTimes, error) {
	last, err := sum(m.monitor, threadCPU)
	for worked := false; err == nil; {
		if err = sleep(ctx, 250*time.Millisecond); err != nil {
			break
		}
		var now time.Duration
		now, err = sum(m.monitor, threadCPU)
		if err == nil && worked && now == last {
			return m.read()
		}
		worked, last = now != last, now
	}
	return cpuTimes{}, fmt.Errorf("waiting for a pass of the monitor: %w", err)
}
