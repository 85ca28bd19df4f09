package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"yarnshim/internal/account"
	"yarnshim/internal/cfg"
	"yarnshim/internal/conf/lint"
	"yarnshim/internal/install"
	"yarnshim/internal/nodemanager"
	"yarnshim/internal/state"
)

func directory() account.Directory { return account.Directory{Timeout: 30 * time.Second} }

// findUser takes the NodeManager's user to be whoever runs us, or "yarn" if that is root.
func (e *exam) findUser() {
	name := cmp.Or(e.User, "yarn")
	if e.User == "" && os.Getuid() != 0 {
		self, err := directory().Owner(os.Getuid())
		e.addErrors("user", fault, err)
		name = self.Name
	}
	nm, err := directory().User(name)
	if err != nil {
		e.add("user", fault, "the NodeManager's user is unknown: "+err.Error(), "name it with --user")
		return
	}
	e.nm = &nm
	for _, p := range nodemanager.Running() {
		if p.UID == nm.UID {
			e.daemon = &p
			return
		}
	}
}

func (e *exam) findBinary() {
	named := e.site.get("linux-container-executor.path")
	binary, err := install.At(cmp.Or(e.Executor, named, nodemanager.DefaultExecutor()))
	if err != nil {
		e.add("binary", fault, "there is no executor: "+err.Error(), "install it there, or name it with --executor")
		return
	}
	e.binary = &binary
	if named != "" {
		if used, err := install.At(named); err != nil || used.Path != binary.Path {
			e.add("binary", fault, fmt.Sprintf("the NodeManager uses %q, not %q", named, binary.Path), e.site.fix("linux-container-executor.path", binary.Path))
		}
	}
}

func (e *exam) checkConfig() {
	if e.binary == nil {
		return
	}
	path, err := e.binary.Config()
	if err == nil {
		e.settings, err = cfg.Load(path)
	}
	if errors.Is(err, fs.ErrPermission) {
		e.add("cfg", warning, fmt.Sprintf("%q cannot be read, so its settings are not checked", path), "run doctor as root")
	} else {
		e.addErrors("cfg", fault, err)
	}
	if path != "" && e.setuid() {
		e.addErrors("cfg", fault, install.OnlyRoot(path)...)
	}
	if s := e.settings; s != nil {
		e.addErrors("cfg", fault, s.Faults...)
		e.addErrors("cfg", warning, s.Warnings...)
		if e.setuid() {
			e.addErrors("cfg", fault, state.Faults(s.StateDir)...)
		}
		if s.Delegate != "" {
			e.addErrors("cfg", fault, e.binary.CheckDelegate(s.Delegate)...)
			e.add("cfg", warning, "containers that the delegate starts (Docker, runc) are not guarded", "limit their memory by other means")
		}
		e.pass("cfg", path)
	}
}

func (e *exam) setuid() bool { return e.settings == nil || !e.settings.Unprivileged }

func (e *exam) group() string {
	if e.settings != nil && e.settings.Group != "" {
		return e.settings.Group
	}
	return cmp.Or(e.site.get("linux-container-executor.group"), "GROUP")
}

func (e *exam) checkBinary() {
	switch {
	case e.binary == nil:
		return
	case e.setuid():
		e.addErrors("binary", fault, e.binary.Faults(e.group())...)
		// The executor works without this, but whoever can swap it can act as the NodeManager.
		e.addErrors("binary", warning, install.OnlyRoot(filepath.Dir(e.binary.Path))...)
	default:
		e.addErrors("binary", fault, e.binary.CheckUnprivileged())
		e.add("binary", warning, "with privilege = none, every job runs as the NodeManager's user", "use privilege = setuid where jobs are not trusted")
	}
	e.pass("binary", e.binary.Path)
}

func (e *exam) checkGroup() {
	if e.settings == nil || !e.setuid() {
		return
	}
	group := e.group()
	if e.site != nil {
		e.addRules("group", lint.Group)
	}
	gid, err := directory().GroupID(group)
	if err != nil {
		e.add("group", fault, err.Error(), "groupadd --system "+install.Quote(group))
		return
	}
	e.addErrors("group", fault, e.binary.CheckGroup(group, gid))
	if e.nm != nil && e.nm.UID != 0 && !slices.Contains(e.nm.Groups, gid) {
		e.add("group", fault, fmt.Sprintf("the user %q is not in the group %q, so it cannot run the executor", e.nm.Name, group),
			"usermod -aG "+install.Quote(group)+" "+install.Quote(e.nm.Name))
	}
	e.pass("group", group)
}
