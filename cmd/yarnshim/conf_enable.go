package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/conf/enable"
	"yarnshim/internal/conf/nodemanager"
)

const yarnSiteHelp = "YARN_SITE is by default yarn-site.xml in $HADOOP_CONF_DIR, or in /etc/hadoop/conf."

// confEnableOptions is a call of "conf enable" or "conf disable".
type confEnableOptions struct {
	confCall
	cfgPath, mode, user string
	dryRun, keepCfg     bool
	options             enable.Options
}

func confEnableCommand() *cobra.Command {
	c := &confEnableOptions{}
	c.bind(&cobra.Command{
		Use:   "enable [options] [YARN_SITE]",
		Short: "switch a node's two files to yarnshim",
		Long: `Switches yarn-site.xml and container-executor.cfg to yarnshim. What it replaces stays in them as
comments, for "yarnshim conf disable". It says so if jobs will run as another user.

` + yarnSiteHelp + `

Exit status: 0; 1 if the result would have a new error, and so was not written; 2 for a wrong call or file.`,
		Example: "  sudo yarnshim conf enable --mode observe --dry-run",
	}, 0, 1, c.runEnable)
	c.addSharedFlags()
	c.Choice(&c.mode, "mode enforce|observe",
		"enforce (default) turns Hadoop's checks off; observe leaves them as the site had them")
	c.Choice(&c.options.Privilege, "privilege setuid|none",
		"none keeps jobs running as the NodeManager's user, as under DefaultContainerExecutor")
	c.Func(parseInto(&c.options.Executor, filepath.Abs), "executor FILE",
		"yarnshim's; default /usr/lib/yarnshim/bin/container-executor")
	c.String(&c.options.Group, "group NAME", "the NodeManager's; default: the one that the files name, or hadoop")
	c.String(&c.user, "user NAME", "the NodeManager's, who alone may then call the executor; default: the cfg's "+
		"nodemanager.user, or the owner of nmPrivate in the local dirs, or none")
	c.Func(parseInto(&c.options.Delegate, filepath.Abs), "delegate FILE",
		"Hadoop's own executor, for Docker and devices; default: the one in use, if they are")
	c.addHadoopFlag("the node's release")
	return c.cmd
}

func confDisableCommand() *cobra.Command {
	c := &confEnableOptions{}
	c.bind(&cobra.Command{
		Use:   "disable [options] [YARN_SITE]",
		Short: "switch them back",
		Long: `Gives back what "yarnshim conf enable" replaced, and keeps every other edit. A running NodeManager
calls yarnshim until it restarts. While one does, the cfg is kept: restart it, and run this again.

` + yarnSiteHelp + `

Exit status: 0; 1 if the NodeManager would still call yarnshim; 2 for a wrong call or file.`,
		Example: "  sudo yarnshim conf disable --dry-run",
	}, 0, 1, c.runDisable)
	c.addSharedFlags()
	c.Bool(&c.keepCfg, "keep-cfg", "keep the cfg in any case, as for a NodeManager that cannot be seen from here")
	return c.cmd
}

func (c *confEnableOptions) addSharedFlags() {
	c.String(&c.cfgPath, "cfg FILE", "default: container-executor.cfg beside YARN_SITE")
	c.Bool(&c.dryRun, "dry-run", "print a diff, and write nothing")
}

func (c *confEnableOptions) load() (enable.Node, error) {
	site := cmp.Or(append(c.operands, nodemanager.DefaultSite())...)
	return enable.Load(site, cmp.Or(c.cfgPath, filepath.Join(filepath.Dir(site), "container-executor.cfg")))
}

// enabledFiles chooses nodemanager.user last, since that depends on the node's new executor and privilege.
func (c *confEnableOptions) enabledFiles(node enable.Node) (enable.Node, error) {
	o := c.options
	o.Observe, o.Hadoop = c.mode == "observe", c.hadoop
	next, err := node.Enabled(o)
	if err != nil {
		return next, err
	}
	var note string
	o.User, note, err = next.ChooseUser(c.user)
	if err != nil {
		return next, err
	}
	if note != "" {
		c.note("%s", note)
	}
	return node.Enabled(o)
}

func (c *confEnableOptions) runEnable() (int, error) {
	node, err := c.load()
	if err != nil {
		return 0, err
	}
	next, err := c.enabledFiles(node)
	if err != nil {
		return 0, err
	}
	findings, err := node.NewFindings(next, c.version)
	if err != nil {
		return 0, err
	}
	fmt.Fprint(os.Stderr, formatEach(findings))
	if slices.ContainsFunc(findings, func(f checks.Finding) bool { return f.Rule == "no-delegate" }) {
		c.note("Hadoop's binary is at none of %s; name it with --delegate",
			strings.Join(enable.UsualExecutors(node.Site.Path), ", "))
	}
	if checks.HasError(findings) {
		c.note("nothing was written, because of the errors that the result would have")
		return 1, nil
	}
	for _, warning := range next.InstallationWarnings() {
		c.note("warning: %s", warning)
	}
	if users := next.ExemptUsers(); users != "" && c.mode != "observe" {
		c.note("warning: the users in yarnshim/observe.users (%q) will have no memory limit; "+
			`"yarnshim conf unset" removes that key from %s`, users, next.CfgPath)
	}
	return 0, c.write(node, next, `done; run "yarnshim doctor", and restart the NodeManager`)
}

func (c *confEnableOptions) runDisable() (int, error) {
	node, err := c.load()
	if err != nil {
		return 0, err
	}
	next, err := node.Disabled()
	if err != nil {
		return 0, err
	}
	if keys := checks.KeysNamingYarnshim(next.Site); keys != nil {
		c.note(`nothing was written: %s names yarnshim in lines that "yarnshim conf enable" did not write; `+
			"change these where they were set: %s", node.Site.Path, strings.Join(keys, ", "))
		return 1, nil
	}
	return 0, c.restore(node, next)
}

// restore keeps the cfg for a NodeManager that still calls yarnshim, which without it would enforce, or fail.
func (c *confEnableOptions) restore(node, next enable.Node) error {
	pid, err := node.RunningNodeManager()
	if err != nil {
		return err
	}
	if bytes.Equal(next.Cfg, node.Cfg) || pid == 0 && !c.keepCfg {
		if node.CallsYarnshim() {
			return c.write(node, next, "done; restart the NodeManager")
		}
		return c.write(node, next, "done")
	}
	next.Cfg = node.Cfg
	if !node.Equal(next) {
		if err := c.write(node, next, "restored "+node.Site.Path); err != nil {
			return err
		}
	}
	reason := "as --keep-cfg asks"
	if pid != 0 {
		reason = fmt.Sprintf("because the NodeManager (process %d) may call yarnshim until it restarts", pid)
	}
	c.note(`%s is kept, %s; restart the NodeManager, and then run "yarnshim conf disable" again`,
		node.CfgPath, reason)
	return nil
}

func (c *confEnableOptions) write(node, next enable.Node, done string) error {
	if node.Equal(next) {
		c.note("nothing has to change")
		return nil
	}
	if before, after := node.JobsRunAs(), next.JobsRunAs(); before != after {
		c.note("warning: jobs have run as %s, and will run as %s%s", before, after, node.HowToKeepUser(next))
		c.note("warning: usercache in each local dir belongs to the old user; " +
			"drain the node, and empty it before the restart")
	}
	if c.dryRun {
		return errors.Join(printDiff(node.Site.Path, node.Site.Bytes(), next.Site.Bytes()),
			printDiff(node.CfgPath, node.Cfg, next.Cfg))
	}
	if err := node.Replace(next); err != nil {
		return err
	}
	c.note("%s", done)
	return nil
}
