package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"yarnshim/internal/conf/cfgedit"
	"yarnshim/yarnconf"
)

// install takes the executor, the recorder and the jar from make, so the cluster runs what is shipped.
func (c *Cluster) install(ctx context.Context) error {
	if c.options.Profile == RSSPolling {
		return nil
	}
	out, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return fmt.Errorf("find the module: %w", err)
	}
	module := strings.TrimSpace(string(out))
	if err := run(ctx, "make", "-C", module, executorFile, recorderFile, policyFile, pluginJar, sparkJar); err != nil {
		return err
	}
	if c.options.Profile == Plugin {
		err = run(ctx, "install", "-m", "644", filepath.Join(module, pluginJar), filepath.Join(module, sparkJar),
			c.folder.path("bin"))
		err = errors.Join(err, run(ctx, "install", filepath.Join(module, policyFile), c.folder.path("bin")))
	}
	if !c.Setuid() {
		err = errors.Join(err, c.folder.giveToDaemons(c.folder.path(stateDir)))
	}
	return errors.Join(err, c.InstallExecutor(ctx, filepath.Join(module, executorFile),
		filepath.Join(module, recorderFile)), c.SetExecutorSettings())
}

// Executor returns the path of the installed container-executor.
func (c *Cluster) Executor() string { return c.folder.path(executorFile) }

// InstallExecutor puts the recorder and then the executor in place, as the packages do.
func (c *Cluster) InstallExecutor(ctx context.Context, executor, recorder string) error {
	if err := installByRename(ctx, recorder, c.folder.path(recorderFile), "-m", "755"); err != nil {
		return err
	}
	if c.Setuid() {
		return installByRename(ctx, executor, c.Executor(), "-m", "6050", "-g", strconv.Itoa(c.folder.daemonGroup()))
	}
	return installByRename(ctx, executor, c.Executor(), "-m", "755")
}

func installByRename(ctx context.Context, from, to string, options ...string) error {
	draft := to + ".new"
	if err := run(ctx, "install", append(options, from, draft)...); err != nil {
		return err
	}
	return os.Rename(draft, to)
}

func (c *Cluster) daemonGroupName() (string, error) {
	group, err := user.LookupGroupId(strconv.Itoa(c.folder.daemonGroup()))
	if err != nil {
		return "", err
	}
	return group.Name, nil
}

// SetExecutorSettings rewrites container-executor.cfg, with these key=value settings in its [yarnshim]
// section, or among Hadoop's if they begin with "/". They win over the profile's and the harness's own. It must not be
// called concurrently.
func (c *Cluster) SetExecutorSettings(extra ...string) error {
	_, ours, err := yarnconf.Profile("yarnshim", c.options.Version)
	if err != nil {
		return err
	}
	maps.Copy(ours, properties{"cgroup.parent": "self", "state.dir": c.folder.path(stateDir),
		"spool.dir": c.folder.path(spoolDir)})
	if !c.Setuid() {
		ours["privilege"] = "none"
	}
	group, err := c.daemonGroupName()
	if err != nil {
		return err
	}
	all := cfgedit.ForYarnshim(group, ours)
	if c.options.Kerberos {
		all[cfgedit.ParseKey("banned.users")] = "bin," + JobUser
		all[cfgedit.ParseKey("allowed.system.users")] = KerberosUser
	}
	for _, setting := range extra {
		name, value, _ := strings.Cut(setting, "=")
		key := cfgedit.Key{Section: cfgedit.YarnshimSection, Name: strings.TrimSpace(name)}
		if hadoops, found := strings.CutPrefix(key.Name, "/"); found {
			key = cfgedit.Key{Name: hadoops}
		}
		all[key] = strings.TrimSpace(value)
	}
	text, err := all.Render()
	if err != nil {
		return err
	}
	return replaceFile(c.folder.path(confDir, "container-executor.cfg"), text)
}
