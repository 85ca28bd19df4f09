package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// JobUser is the account that jobs run as under a setuid executor.
const JobUser = "nobody"

// daemonUser runs root's Hadoop daemons. Every Debian has the account, so none is created.
const daemonUser = "daemon"

// The parts of a cluster's folder.
const (
	executorFile = "bin/container-executor"
	recorderFile = "bin/yarnshim-recorder" // where the executor looks, beside itself
	policyFile   = "bin/yarnshim-policy"
	pluginJar    = "bin/yarnshim-plugin.jar"
	sparkJar     = "bin/yarnshim-spark.jar"
	confDir      = "etc/hadoop" // where the executor looks, from its own folder
	sparkConfDir = "etc/spark"
	flinkConfDir = "etc/flink"
	toolDir      = "tools"
	spoolDir     = "spool"
	stateDir     = "state"
	scratchDir   = "scratch"
	daemonLogDir = "daemon-logs"
	localDir     = "node/local"
	logDir       = "node/logs"
	recoveryDir  = "node/recovery"
)

// folder holds all of a cluster's files.
type folder struct {
	root    string
	daemons *syscall.Credential // nil unless the caller is root
}

func (f folder) path(parts ...string) string { return filepath.Join(f.root, filepath.Join(parts...)) }

// makeFolder avoids /tmp. It is often a tmpfs, where a job's files would count as shared memory,
// and a setuid executor refuses settings beneath a folder that others can write to.
func (c *Cluster) makeFolder(context.Context) (err error) {
	parent := "/var/tmp"
	if os.Geteuid() == 0 {
		parent = "/var/lib"
		if c.folder.daemons, err = lookUp(daemonUser); err != nil {
			return err
		}
	}
	if c.folder.root, err = os.MkdirTemp(parent, "yarnshim-cluster-"); err != nil {
		return err
	}
	return c.folder.layOut()
}

func lookUp(name string) (*syscall.Credential, error) {
	account, err := user.Lookup(name)
	if err != nil {
		return nil, fmt.Errorf("the account %s is %w: %w", name, ErrUnavailable, err)
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

func (f folder) layOut() (err error) {
	for _, dir := range []string{"bin", "etc", confDir, stateDir, scratchDir, daemonLogDir, toolDir, "node"} {
		err = errors.Join(err, makeOpenDir(f.path(dir)))
	}
	err = errors.Join(err, os.Mkdir(f.path(spoolDir), 0o700), f.giveToDaemons(f.path(spoolDir)),
		f.giveToDaemons(f.path("node")))
	if f.daemons != nil { // an ordinary user's folder stays private
		err = errors.Join(err, os.Chmod(f.root, 0o755), os.Chmod(f.path(scratchDir), os.ModeSticky|0o777))
	}
	return err
}

// makeOpenDir makes a folder that anyone may read, whatever the umask.
func makeOpenDir(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

// giveToDaemons makes the daemons' account the owner of a tree.
func (f folder) giveToDaemons(root string) error {
	if f.daemons == nil {
		return nil
	}
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, int(f.daemons.Uid), int(f.daemons.Gid))
	})
}

// daemonGroup returns the id of the NodeManager's group.
func (f folder) daemonGroup() int {
	if f.daemons == nil {
		return os.Getgid()
	}
	return int(f.daemons.Gid)
}

// stateEntries lists what the executor keeps about live containers.
func (f folder) stateEntries() (found []string) {
	_ = filepath.WalkDir(f.path(stateDir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "lock" && entry.Name() != "lease" &&
			!strings.HasPrefix(entry.Name(), "totals.json") && !strings.HasPrefix(entry.Name(), "failed-launches.") {
			found = append(found, path)
		}
		return nil
	})
	return found
}

// expireClaims does at once what the executor does after 15 minutes. A NodeManager that is killed between a
// container's signal 15 and its signal 9 leaves a note that the second is due, which is no fault.
func (f folder) expireClaims() error {
	claims, err := filepath.Glob(f.path(stateDir, "kill-due.*"))
	for _, claim := range claims {
		err = errors.Join(err, os.RemoveAll(claim))
	}
	return err
}

// ScratchDir returns a folder that the caller, the daemons and jobs can all write to.
func (c *Cluster) ScratchDir() string { return c.folder.path(scratchDir) }

// StateDir returns the first node's state.dir.
func (c *Cluster) StateDir() string { return c.folder.path(stateDir) }

// LocalDir returns the first NodeManager's one local directory.
func (c *Cluster) LocalDir() string { return c.folder.path(localDir) }

// replaceFile replaces a file in one step with one that the cluster's accounts can read, whatever the umask.
func replaceFile(path, content string) error {
	draft := path + ".new"
	if err := errors.Join(os.WriteFile(draft, []byte(content), 0o644), os.Chmod(draft, 0o644)); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
