package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/conf/nodemanager"
	"yarnshim/internal/executor/account"
	"yarnshim/internal/executor/cfg"
	"yarnshim/internal/executor/install"
	"yarnshim/internal/executor/state"
	"yarnshim/internal/files"
)

func (c *checker) findBinary() {
	named := c.site.get("linux-container-executor.path")
	binary, err := install.At(cmp.Or(c.Executor, named, nodemanager.DefaultExecutor()))
	if err != nil && c.site != nil && c.Executor == "" && named == "" {
		c.fail("binary", "yarn-site.xml names no executor, and there is none at the default path: "+err.Error(),
			`run "yarnshim conf enable --mode observe", which names yarnshim's, or name one with --executor`)
		return
	}
	if err != nil {
		c.fail("binary", "there is no executor: "+err.Error(), "install it there, or name it with --executor")
		return
	}
	c.binary, c.olderExecutor = &binary, checks.IsOlderExecutor(binary.Path)
	if named != "" {
		if used, err := install.At(named); err != nil || used.Path != binary.Path {
			c.fail("binary", fmt.Sprintf("the NodeManager uses %q, not %q", named, binary.Path),
				c.site.setFix("linux-container-executor.path", binary.Path))
		}
	}
}

func (c *checker) checkConfig() {
	if c.binary == nil {
		return
	}
	path, err := c.binary.Config()
	if err == nil {
		c.configPath, c.cfgIsRootOnly = path, install.CheckRootOnly(path) == nil && c.binary.FolderFaults() == nil
		c.settings, err = cfg.Load(path)
	}
	if errors.Is(err, fs.ErrPermission) {
		c.warn("cfg", fmt.Sprintf("%q cannot be read, so its settings are not checked", path), "run doctor as root")
	} else {
		c.addErrors("cfg", fault, err)
	}
	if path != "" && c.isSetuid() {
		c.addErrors("cfg", fault, install.CheckRootOnly(path)...)
	}
	if s := c.settings; s != nil {
		c.addErrors("cfg", fault, s.Faults...)
		c.addErrors("cfg", warning, s.Warnings...)
		if c.isSetuid() {
			c.addErrors("cfg", fault, state.Faults(s.StateDir)...)
		}
		if s.Delegate != "" {
			c.addErrors("cfg", fault, c.binary.CheckDelegate(s.Delegate)...)
		}
		c.checkKeysAreKnown()
		c.pass("cfg", path)
	}
}

func (c *checker) checkKeysAreKnown() {
	if !c.olderExecutor {
		return
	}
	text, _ := files.Read(c.configPath) // it has just been loaded
	if file, err := checks.ParseCfg(c.configPath, text); err == nil {
		for _, f := range checks.OlderExecutor(file) {
			c.add("cfg", Severity(f.Severity), f.Message, f.Fix)
		}
	}
}

func (c *checker) isSetuid() bool { return c.settings == nil || !c.settings.Unprivileged }

func (c *checker) group() string {
	if c.settings != nil && c.settings.Group != "" {
		return c.settings.Group
	}
	return cmp.Or(c.site.get("linux-container-executor.group"), "GROUP")
}

func (c *checker) checkBinary() {
	switch {
	case c.binary == nil:
		return
	case c.isSetuid():
		c.addErrors("binary", fault, c.binary.Faults(c.group())...)
		c.addErrors("binary", fault, checks.FolderFaults(*c.binary)...)
	default:
		c.addErrors("binary", fault, c.binary.CheckUnprivileged())
		c.warn("binary", "with privilege = none, every job runs as the NodeManager's user",
			"use privilege = setuid where jobs are not trusted")
	}
	c.pass("binary", c.binary.Path)
}

func (c *checker) checkGroup() {
	if c.settings == nil || !c.isSetuid() {
		return
	}
	group := c.group()
	if c.site != nil {
		c.addConfFindings("group", checks.Group)
	}
	gid, err := accounts().GroupID(group)
	if err != nil {
		c.fail("group", err.Error(), "groupadd --system "+install.ShellQuote(group))
		return
	}
	c.addErrors("group", fault, c.binary.CheckGroup(group, gid))
	if c.nm != nil {
		c.checkMember("group", *c.nm)
	}
	c.pass("group", group)
}

func (c *checker) checkMember(check string, user account.Account) {
	if !c.isSetuid() || user.UID == 0 {
		return
	}
	if gid, err := accounts().GroupID(c.group()); err == nil && !slices.Contains(user.Groups, gid) {
		c.fail(check,
			fmt.Sprintf("the user %q is not in the group %q, so it cannot run the executor", user.Name, c.group()),
			"usermod -aG "+install.ShellQuote(c.group())+" "+install.ShellQuote(user.Name))
	}
}
