package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

// node is a way of setting up a NodeManager.
type node string

const (
	noCluster    node = "no cluster" // for a trial that needs none, and measures both its sides itself
	defaults     node = "Hadoop's defaults"
	smapsPolling node = "smaps polling"
	rssPolling   node = "RSS polling"
	yarnshim     node = "yarnshim"
	sharing      node = "yarnshim, sharing"
	kernelLimit  node = "kernel limit"
)

// standIn goes with every figure from the kernelLimit node.
const standIn = " (our executor in `observe` stands in for the stock one)"

// allNodes puts yarnshim between the two that it is timed against.
func allNodes() []node {
	return []node{noCluster, defaults, smapsPolling, rssPolling, yarnshim, sharing, kernelLimit}
}

func (n node) runsYarnshim() bool { return n == yarnshim || n == sharing }

func (n node) executorSettings() []string {
	return map[node][]string{
		sharing:     {"lend.ratio=2", "overcommit.ratio=2", "overcommit.after=10s"},
		kernelLimit: {"mode=observe"}, // the executor then leaves the NodeManager's limit in place, and kills nothing
	}[n]
}

func (n node) options(spark bool) cluster.Options {
	const nm, monitor = "yarn.nodemanager.", "yarn.nodemanager.container-monitor."
	o := cluster.Options{Version: cluster.DefaultVersion, Profile: cluster.RSSPolling, ForMeasuring: true}
	o.Properties = map[string]string{"yarn.scheduler.minimum-allocation-mb": strconv.Itoa(stepMiB)}
	switch n {
	case defaults: // undoes the profile
		o.Properties[nm+"resource.memory.enforced"] = "true"
		o.Properties[nm+"vmem-check-enabled"] = "true"
	case smapsPolling:
		o.Properties[monitor+"procfs-tree.smaps-based-rss.enabled"] = "true"
		o.Properties[monitor+"process-tree.class"] = "org.apache.hadoop.yarn.util.ProcfsBasedProcessTree"
	case rssPolling:
		o.Spark, o.HDFS = spark, spark
	case yarnshim:
		o.Profile, o.Spark, o.HDFS = cluster.Plugin, spark, spark
	case sharing:
		o.Profile = cluster.Plugin
	case kernelLimit:
		o.Profile = cluster.BinaryAlone
	}
	return o
}

// site is a running node, with an application to run containers in.
type site struct {
	node     node
	progress func(format string, args ...any)

	cluster  *cluster.Cluster
	app      *cluster.Application
	workload string // the program's path
	sparkJob string // the jar's path, once it is built
}

func (s *site) start(ctx context.Context, spark bool) (err error) {
	if ctx.Err() != nil || s.node == noCluster {
		return context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	options := s.node.options(spark)
	options.Progress = s.progress
	if s.cluster, err = cluster.Start(ctx, options); err != nil {
		return err
	}
	if s.node.runsYarnshim() && !s.cluster.HasCgroups() {
		return errors.New("no cgroup can be made, as there would be on a real node: run as root")
	}
	if settings := s.node.executorSettings(); settings != nil {
		if err := s.cluster.SetExecutorSettings(settings...); err != nil {
			return err
		}
	}
	if s.workload, err = testenv.Build(s.cluster.ScratchDir(), "workload"); err != nil {
		return err
	}
	s.app, err = s.cluster.Submit(ctx)
	return errors.Join(err, os.Chmod(s.workload, 0o755)) // whatever the umask
}

func (s *site) close() error {
	if s.cluster == nil {
		return nil
	}
	return s.cluster.Close()
}

// launch starts the workload program in a container.
func (s *site) launch(ctx context.Context, memoryMiB int, format string, args ...any) (*cluster.Container, error) {
	return s.app.Start(ctx, cluster.Job{MemoryMiB: memoryMiB, Script: "exec " + s.workload + " " + fmt.Sprintf(format,
		args...)})
}

// awaitReady waits until a workload has its memory in place.
func awaitReady(ctx context.Context, c *cluster.Container) error {
	for !strings.Contains(c.Log("stdout"), "ready") {
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return fmt.Errorf("waiting for %s to be ready: %w\n%s", c.ID, err, c.Log("stderr"))
		}
	}
	return nil
}

// awaitStatus waits for a container, which must end with one of these statuses.
func awaitStatus(ctx context.Context, c *cluster.Container, statuses ...int) (int, error) {
	end, err := c.Wait(ctx)
	if err == nil && !slices.Contains(statuses, end.Status) {
		err = fmt.Errorf("%s ended with %d, not one of %v\n%s\n%s",
			c.ID, end.Status, statuses, end.Diagnostics, c.Log("stderr"))
	}
	return end.Status, err
}
