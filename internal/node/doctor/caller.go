package doctor

import (
	"errors"
	"fmt"
	"slices"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/conf/nodemanager"
	"yarnshim/internal/executor/account"
	"yarnshim/internal/executor/install"
)

// checkCaller asks whether the NodeManager, and nobody else, can call the executor.
func (c *checker) checkCaller() {
	switch {
	case c.settings == nil:
	case c.settings.NodeManagerUser != "":
		c.checkNamedCaller(c.settings.NodeManagerUser)
	case c.isSetuid():
		c.checkOtherMembers()
	}
}

// setCallerCommand is the command that admits one user alone.
func (c *checker) setCallerCommand(name string) string {
	return "yarnshim conf set " + install.ShellQuote(c.configPath) +
		" yarnshim/nodemanager.user=" + install.ShellQuote(name)
}

func (c *checker) checkNamedCaller(name string) {
	named, err := accounts().User(name)
	if errors.Is(err, account.ErrNotFound) {
		c.fail("caller",
			fmt.Sprintf("nodemanager.user names %.60q, who was not found, "+
				"so the executor refuses every caller but root", name),
			"check SSSD or LDAP, or name the NodeManager's user: "+c.setCallerCommand("NAME"))
		return
	}
	if err != nil {
		problem, _ := checks.SplitFix(err)
		c.fail("caller", "nodemanager.user cannot be looked up: "+problem,
			"check SSSD or LDAP with: id "+install.ShellQuote(name))
		return
	}
	c.checkIsNodeManager(named)
	if c.nm == nil || c.nm.UID != named.UID { // else checkGroup has checked it
		c.checkMember("caller", named)
	}
	if !c.hasFinding("caller") {
		c.pass("caller", fmt.Sprintf("only %q and root can call the executor", named.Name))
	}
}

// checkIsNodeManager compares nodemanager.user with --user, the owner of the local dirs, and the running NodeManager.
// The executor always admits root.
func (c *checker) checkIsNodeManager(named account.Account) {
	if c.nm != nil && c.nm.UID != 0 && c.nm.UID != named.UID {
		c.fail("caller", fmt.Sprintf("nodemanager.user names %q, so the executor refuses %q", named.Name, c.nm.Name),
			"if that is not the NodeManager's user, give --user; otherwise run: "+c.setCallerCommand(c.nm.Name))
		return
	}
	if c.site == nil || c.runningNodeManager() != nil {
		return
	}
	if owner, err := nodemanager.FindUser(c.site.File); err == nil && owner.UID != named.UID {
		c.fail("caller",
			fmt.Sprintf("nodemanager.user names %q, so the executor refuses %q, who owns the NodeManager's folder %q",
				named.Name, owner.Name, owner.Folder),
			c.setCallerCommand(owner.Name))
		return
	}
	for _, p := range nodemanager.RunningWith(c.site.File) {
		if p.UID != 0 && p.UID != named.UID { // only a warning, since a job can imitate the command line
			c.warn("caller",
				fmt.Sprintf("nodemanager.user names %q, but process %d looks like the NodeManager and has uid %d, "+
					"which the executor refuses", named.Name, p.PID, p.UID),
				"if it is the NodeManager, name its user: "+c.setCallerCommand("NAME"))
			return
		}
	}
}

func (c *checker) checkOtherMembers() {
	gid, err := accounts().GroupID(c.group())
	if err != nil || c.nm == nil { // other checks have said so
		return
	}
	fix := c.setCallerCommand(c.nm.Name)
	if c.olderExecutor {
		fix = "upgrade the executor, which does not know the key yet, and then run: " + fix
	}
	members, err := listMembers(gid)
	others := slices.DeleteFunc(members, func(name string) bool { return name == c.nm.Name || name == "root" })
	switch {
	case len(others) > 0:
		c.warn("caller",
			fmt.Sprintf("without nodemanager.user, every member of %q can call the executor and so run commands as "+
				"other users; beside %q it has %s",
				c.group(), c.nm.Name, joinFirst(others)), fix)
	case err != nil:
		c.warn("caller",
			fmt.Sprintf("without nodemanager.user, every member of %q can call the executor, "+
				"and they could not be listed: %v", c.group(), err), fix)
	default:
		c.pass("caller",
			fmt.Sprintf("every member of %q can call the executor; getent lists none beside %q, "+
				"though LDAP or SSSD may not list all", c.group(), c.nm.Name))
	}
}
