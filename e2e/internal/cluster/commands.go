package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// toolScript stands in for the launchers of a Hadoop distribution, which Maven does not carry.
const toolScript = `#!/bin/sh
command=$1
shift
case ${0##*/}-$command in
yarn-logs) set -- org.apache.hadoop.yarn.client.cli.LogsCLI "$@" ;;
yarn-application) set -- org.apache.hadoop.yarn.client.cli.ApplicationCLI application "$@" ;;
hdfs-dfs) set -- org.apache.hadoop.fs.FsShell "$@" ;;
hdfs-dfsadmin) set -- org.apache.hadoop.hdfs.tools.DFSAdmin "$@" ;;
hdfs-haadmin) set -- org.apache.hadoop.hdfs.tools.DFSHAAdmin "$@" ;;
hdfs-namenode) set -- ` + NameNodeClass + ` "$@" ;;
*) echo "$0: no command $command here" >&2 && exit 2 ;;
esac
exec JAVA $HADOOP_OPTS "$@"
`

func (c *Cluster) writeTools() (err error) {
	script := strings.Replace(toolScript, "JAVA", "'"+strings.Join(c.Java(), "' '")+"'", 1)
	for _, name := range []string{"yarn", "hdfs"} {
		path := filepath.Join(c.toolPath(), name)
		err = errors.Join(err, replaceFile(path, script), os.Chmod(path, 0o755))
	}
	return err
}

// toolPath returns a folder for PATH, with `yarn logs|application` and `hdfs dfs|dfsadmin|haadmin|namenode`.
// They take more JVM options from HADOOP_OPTS.
func (c *Cluster) toolPath() string { return c.folder.path(toolDir) }

// ConfDir returns the cluster's HADOOP_CONF_DIR.
func (c *Cluster) ConfDir() string { return c.folder.path(confDir) }

// client is who runs commands. The zero value is the daemons' account.
type client struct {
	name    string
	account *syscall.Credential
}

// Outcome is how a command ended.
type Outcome struct {
	Status         int
	Stdout, Stderr string
}

// Run runs a command as the daemons' account, inside the cluster's network, with toolPath on its PATH and
// HADOOP_CONF_DIR set. Begin with "env" for other variables. A status other than 0 is no error.
// If the context ends first, so does the command, but what it has started lasts until Close.
func (c *Cluster) Run(ctx context.Context, args ...string) (Outcome, error) {
	log, err := c.newLog("command")
	if err != nil {
		return Outcome{}, err
	}
	// Only the keeper can wait for its children, so a shell reports the status.
	const script = `trap 'kill -9 $!' TERM; "$@" & wait $!; echo $? >"$0"`
	statusFile := c.folder.path(scratchDir, filepath.Base(log)+".status")
	command := c.command(append([]string{"/bin/sh", "-c", script, statusFile}, args...), log)
	command.Stderr, command.User = log+".err", cmp.Or(c.client.account, command.User)
	command.Env = append(command.Env, c.ticketVariables()...)
	shell, err := c.keeper.Run(command)
	if err != nil {
		return Outcome{}, err
	}
	if err := awaitEnd(ctx, fmt.Sprintf("%.200q", args), shell); err != nil {
		return Outcome{}, fmt.Errorf("%w\n%s",
			errors.Join(err, shell.Signal(syscall.SIGTERM)), troubleIn(command.Stderr))
	}
	status, err := strconv.Atoi(strings.TrimSpace(contentOf(statusFile)))
	return Outcome{Status: status, Stdout: contentOf(log), Stderr: contentOf(command.Stderr)}, err
}

// Output is Run for a command that must succeed. It returns the standard output.
func (c *Cluster) Output(ctx context.Context, args ...string) (string, error) {
	outcome, err := c.Run(ctx, args...)
	if err == nil && outcome.Status != 0 {
		err = fmt.Errorf("%.200q exited with %d\n%s", args, outcome.Status, outcome.Stderr)
	}
	return outcome.Stdout, err
}
