package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"yarnshim/e2e/internal/keeper"
)

// Daemon is a server that runs as the daemons' account until it is killed or the cluster closes.
// Kill and Start must not be called concurrently with its other methods.
type Daemon struct {
	cluster       *Cluster
	name          string
	args          []string
	stdin, stdout string // with no stdout, that goes to the log too

	log     string
	process *os.Process
}

// StartDaemon starts a program, given by its full path, and does not wait for it to be ready.
// The name is for its log and for errors.
func (c *Cluster) StartDaemon(name string, args ...string) (*Daemon, error) {
	d := &Daemon{cluster: c, name: name, args: args, stdin: os.DevNull}
	return d, d.Start()
}

func (c *Cluster) startClass(class string, javaOptions ...string) (*Daemon, error) {
	return c.StartDaemon(class[strings.LastIndexByte(class, '.')+1:], slices.Concat(c.Java(), javaOptions,
		[]string{class})...)
}

// Start starts the daemon again after Kill, with a new log.
func (d *Daemon) Start() (err error) {
	c := d.cluster
	if d.log, err = c.newLog(d.name); err != nil {
		return err
	}
	command := c.command(d.args, d.log)
	command.Stdin = d.stdin
	if d.stdout != "" {
		command.Stdout = d.stdout
	}
	if d.process, err = c.keeper.Run(command); err != nil {
		return err
	}
	c.daemons.Store(d.process.Pid, d.log)
	return c.cgroups.addDaemon(d.process.Pid)
}

func (c *Cluster) newLog(name string) (string, error) {
	log, err := os.CreateTemp(c.folder.path(daemonLogDir), name+"-*.log")
	if err != nil {
		return "", err
	}
	return log.Name(), log.Close()
}

// command describes a process of the daemons' account.
func (c *Cluster) command(args []string, log string) keeper.Command {
	return keeper.Command{
		Args: args,
		Env: []string{
			"PATH=" + c.toolPath() + ":/usr/bin:/bin", "LANG=C.UTF-8", "MALLOC_ARENA_MAX=2",
			"JAVA_HOME=" + c.hadoop.java.home, "HADOOP_HOME=" + c.folder.root, "HADOOP_CONF_DIR=" + c.ConfDir(),
		},
		Dir:   c.folder.path("node"),
		Stdin: os.DevNull, Stdout: log, Stderr: log,
		User: c.folder.daemons,
	}
}

// Signal sends the daemon a signal, such as SIGSTOP to make it hang.
func (d *Daemon) Signal(signal syscall.Signal) error {
	if err := d.process.Signal(signal); err != nil {
		return fmt.Errorf("signal the %s: %w", d.name, err)
	}
	return nil
}

// Kill sends the daemon SIGKILL, and waits until it is gone.
func (d *Daemon) Kill(ctx context.Context) error {
	if err := d.Signal(syscall.SIGKILL); err != nil {
		return err
	}
	return awaitEnd(ctx, "the "+d.name, d.process)
}

func alive(p *os.Process) bool { return p.Signal(syscall.Signal(0)) == nil }

func awaitEnd(ctx context.Context, name string, p *os.Process) error {
	return poll(ctx, name+" to end", func() (bool, error) { return !alive(p), nil })
}

// Log returns what the daemon has written since it was last started.
func (d *Daemon) Log() string { return contentOf(d.log) }

// contentOf returns "" for a file that is not there.
func contentOf(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

// Await waits until Log holds a phrase. It fails at once if this daemon, or one that it needs, exits.
func (d *Daemon) Await(ctx context.Context, phrase string, needs ...*Daemon) error {
	err := poll(ctx, fmt.Sprintf("the %s to log %q", d.name, phrase), func() (bool, error) {
		for _, each := range append(needs, d) {
			if !alive(each.process) {
				return false, errors.New("the " + each.name + " has exited")
			}
		}
		return strings.Contains(d.Log(), phrase), nil
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, d.cluster.Trouble())
	}
	return nil
}

// explain adds the end of the daemon's log to an error.
func (d *Daemon) explain(err error) error {
	return fmt.Errorf("%w\n%s", err, troubleIn(d.log))
}

// routineLine matches what Hadoop, its web framework and the KDC log when all is well, and stack frames.
var routineLine = regexp.MustCompile(` INFO |^INFO: |^STARTUP_MSG|M com\.sun\.jersey|\(info\): |^\tat `)

// troubleIn returns the end of a log, without its routine lines and stack frames.
func troubleIn(log string) string {
	var lines []string
	for line := range strings.Lines(contentOf(log)) {
		if !routineLine.MatchString(line) {
			lines = append(lines, fmt.Sprintf("%.400s", strings.TrimSpace(line)))
		}
	}
	return "--- " + filepath.Base(log) + "\n" + strings.Join(lines[max(0, len(lines)-40):], "\n") + "\n"
}

// Trouble returns the latest warnings and errors from the daemons' logs.
func (c *Cluster) Trouble() string {
	var parts []string
	for _, log := range c.daemons.Range {
		parts = append(parts, troubleIn(log.(string)))
	}
	slices.Sort(parts)
	return strings.Join(parts, "")
}
