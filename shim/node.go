package shim

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"yarnshim/internal/account"
	"yarnshim/internal/cfg"
	"yarnshim/internal/identity"
	"yarnshim/internal/install"
	"yarnshim/internal/state"
)

// node is what every call has checked before it does anything.
type node struct {
	*cfg.Settings
	binary     install.Binary
	configPath string
	state      state.Dir

	caller      identity.User // as it called us
	nm          identity.User // the caller, with the binary's group as its own: the NodeManager's files get that group
	callerEnv   []string
	callerUmask int

	live []liveContainer // filled in by sweep
}

func openNode(callerEnv []string) (n *node, err error) {
	n = &node{callerEnv: callerEnv, callerUmask: unix.Umask(0)} // every mode that we ask for is exact
	if n.binary, err = install.Running(); err != nil {
		return nil, fail(exitBinary, "cannot find this program's own file: %w", err)
	}
	if n.configPath, err = n.binary.Config(); err != nil {
		return nil, because(exitConfig, err)
	}
	if n.caller, err = identity.Caller(); err != nil {
		return nil, err
	}
	if err := n.loadSettings(); err != nil {
		return nil, err
	}
	if n.nm = n.caller; !n.Unprivileged {
		n.nm = identity.User{UID: n.caller.UID, GID: n.binary.GID, Groups: append(slices.Clone(n.caller.Groups), n.caller.GID)}
		// With a real uid of root, neither the caller nor a job can signal us.
		if err := (identity.User{GID: n.binary.GID}).Become(); err != nil {
			return nil, because(exitChangeUser, err)
		}
	}
	n.state, err = state.Open(n.StateDir, !n.Unprivileged)
	return n, because(exitConfig, err)
}

func (n *node) loadSettings() (err error) {
	if identity.Gained() { // then the file is not even read unless it is root's alone
		if err := n.checkConfigPath(); err != nil {
			return err
		}
	}
	n.Settings, err = cfg.Load(n.configPath)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return because(exitBinary, errors.Join(append(n.binary.Faults("GROUP"), err)...))
	case err != nil:
		return because(exitConfig, err)
	case n.Unprivileged && identity.Gained():
		return because(exitBinary, cmp.Or(n.binary.CheckUnprivileged(), errors.New("privilege = none is refused to a process that gained privilege")))
	case n.Unprivileged:
		return because(exitBinary, n.binary.CheckUnprivileged())
	}
	if faults := n.binary.Faults(n.Group); faults != nil {
		return because(exitBinary, errors.Join(faults...))
	}
	if os.Geteuid() != 0 {
		return fail(exitBinary, "the setuid bit of %q had no effect; remove NoNewPrivileges, and what implies it, from the NodeManager's unit", n.binary.Path)
	}
	return n.checkConfigPath()
}

func (n *node) checkConfigPath() error {
	if faults := install.OnlyRoot(n.configPath); faults != nil {
		return fail(exitConfig, "only root may be able to change %q:\n%w", n.configPath, errors.Join(faults...))
	}
	return nil
}

// rereadSettings gives the file as it is now.
func (n *node) rereadSettings() (*cfg.Settings, error) {
	if !n.Unprivileged {
		if err := n.checkConfigPath(); err != nil {
			return nil, err
		}
	}
	return cfg.Load(n.configPath)
}

func (n *node) directory() account.Directory { return account.Directory{Timeout: n.LookupTimeout} }

// checkGroup authenticates the caller, by checking who may run the binary at all.
func (n *node) checkGroup() error {
	if n.Unprivileged {
		return nil
	}
	gid, err := n.directory().GroupID(n.Group)
	if errors.Is(err, account.ErrNotFound) {
		return fail(exitConfig, "%s: %s: %w", n.configPath, cfg.GroupKey, err)
	} else if err != nil {
		return err // not 24: a slow directory must not mark the node unhealthy for good
	}
	return because(exitBinary, n.binary.CheckGroup(n.Group, gid))
}

// users are the two names in a numbered call.
type users struct {
	runAs string // the account
	user  string // the submitter, who need not have one
}

// admit checks the caller and the account, and returns the identity to work as.
func (n *node) admit(runAs string) (identity.User, error) {
	if n.Unprivileged {
		return n.caller, nil
	}
	if err := n.checkName(runAs); err != nil {
		return identity.User{}, err
	}
	group := make(chan error)
	go func() { group <- n.checkGroup() }()
	found, err := n.directory().User(runAs)
	if refusal := <-group; refusal != nil { // a caller who is refused is told nothing of the user
		return identity.User{}, refusal
	} else if err == nil {
		err = n.checkAccount(runAs, found)
	}
	return found.User, err
}

func (n *node) checkName(name string) error {
	switch {
	case n.Unprivileged:
	case name == "root":
		return errors.New("running as root is not allowed; submit the job as another user")
	case slices.Contains(n.BannedUsers, name):
		return fmt.Errorf("user %q is banned; submit as another user, or change banned.users in %s", name, n.configPath)
	}
	return nil
}

func (n *node) checkAccount(asked string, found account.Account) error {
	if found.UID == 0 {
		return fmt.Errorf("user %q has uid 0, and running as root is not allowed; submit the job as another user", asked)
	}
	if found.UID < n.MinUID && !slices.Contains(n.AllowedSystemUsers, asked) {
		return fmt.Errorf("user %q has uid %d, below min.user.id (%d); add it to allowed.system.users in %s, with no spaces",
			asked, found.UID, n.MinUID, n.configPath)
	}
	return n.checkName(found.Name) // a directory that ignores case would let "HDFS" past the ban
}

// become gives up root for good.
func (n *node) become(u identity.User) error {
	if n.Unprivileged {
		return nil
	}
	return because(exitChangeUser, u.Become())
}
