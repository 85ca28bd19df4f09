package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"yarnshim/e2e/internal/keeper"
)

// daemonMark is on the command line of the harness's own JVMs, to tell them from containers.
const daemonMark = "-Dyarnshim.harness=true"

// daemon is a JVM that the harness started.
type daemon struct {
	name    string
	log     string
	process *os.Process
}

// startJava runs a class as the daemons' account. With no stdout, that goes to the log too.
func (c *Cluster) startJava(class, stdin, stdout string) (*daemon, error) {
	name := class[strings.LastIndexByte(class, '.')+1:]
	log, err := os.CreateTemp(c.folder.path(daemonLogDir), name+"-*.log")
	if err != nil {
		return nil, err
	}
	log.Close()
	if stdout == "" {
		stdout = log.Name()
	}
	process, err := c.keeper.Run(keeper.Command{
		Args: append(c.Java(), daemonMark, class),
		Env: []string{
			"PATH=/usr/bin:/bin", "LANG=C.UTF-8", "MALLOC_ARENA_MAX=2",
			"JAVA_HOME=" + c.hadoop.java.home, "HADOOP_HOME=" + c.folder.root,
		},
		Dir:   c.folder.path("node"),
		Stdin: stdin, Stdout: stdout, Stderr: log.Name(),
		User: c.folder.daemons,
	})
	if err != nil {
		return nil, err
	}
	return &daemon{name: name, log: log.Name(), process: process}, c.cgroups.admit(process.Pid)
}

func (d *daemon) alive() bool { return d.process.Signal(syscall.Signal(0)) == nil }

// explain adds the end of the daemon's log to an error.
func (d *daemon) explain(err error) error {
	return fmt.Errorf("%w\n%s", err, troubleIn(d.log))
}

// troubleIn returns the end of a log, without its routine lines and stack frames.
func troubleIn(log string) string {
	content, _ := os.ReadFile(log) // only ever added to another error
	var lines []string
	for line := range strings.Lines(string(content)) {
		if !strings.Contains(line, " INFO ") && !strings.HasPrefix(line, "\tat ") {
			lines = append(lines, fmt.Sprintf("%.400s", strings.TrimSpace(line)))
		}
	}
	return "--- " + filepath.Base(log) + "\n" + strings.Join(lines[max(0, len(lines)-40):], "\n") + "\n"
}

// Trouble returns the latest warnings and errors from the daemons' logs.
func (c *Cluster) Trouble() string {
	return troubleIn(c.resourceManager.log) + troubleIn(c.nodeManager.log)
}

func (c *Cluster) startDaemons(ctx context.Context) (err error) {
	c.options.Progress("starting a Hadoop %s ResourceManager and NodeManager", c.options.Version)
	const class = "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager"
	if c.resourceManager, err = c.startJava(class, os.DevNull, ""); err != nil {
		return err
	}
	return c.StartNodeManager(ctx)
}

// StartNodeManager starts the NodeManager again after KillNodeManager. It recovers its containers.
// It must not be called concurrently.
func (c *Cluster) StartNodeManager(ctx context.Context) error {
	node, err := c.startJava("org.apache.hadoop.yarn.server.nodemanager.NodeManager", os.DevNull, "")
	if err != nil {
		return err
	}
	c.nodeManager = node
	err = poll(ctx, "the NodeManager to register", func() (bool, error) {
		for _, d := range []*daemon{c.resourceManager, node} {
			if !d.alive() {
				return false, fmt.Errorf("the %s has exited", d.name)
			}
		}
		log, err := os.ReadFile(node.log)
		return strings.Contains(string(log), "Registered with ResourceManager"), err
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, c.Trouble())
	}
	return nil
}

// KillNodeManager sends the NodeManager SIGKILL, and waits until it is gone. Its containers run on.
func (c *Cluster) KillNodeManager(ctx context.Context) error {
	if err := c.nodeManager.process.Kill(); err != nil {
		return fmt.Errorf("kill the NodeManager: %w", err)
	}
	return poll(ctx, "the NodeManager to die", func() (bool, error) { return !c.nodeManager.alive(), nil })
}
