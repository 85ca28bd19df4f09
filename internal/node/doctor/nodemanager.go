package doctor

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"yarnshim/internal/conf/nodemanager"
	"yarnshim/internal/executor/account"
	"yarnshim/internal/files"
)

func accounts() account.Directory { return account.Directory{Timeout: 30 * time.Second} }

// findUser takes the NodeManager's user to be whoever runs us, or the usual one if that is root.
func (c *checker) findUser() {
	name := cmp.Or(c.User, c.defaultUser())
	if c.User == "" && os.Getuid() != 0 {
		self, err := accounts().Owner(os.Getuid())
		c.addErrors("user", fault, err)
		name = self.Name
	}
	nm, err := accounts().User(name)
	if err != nil {
		c.fail("user", "the NodeManager's user is unknown: "+err.Error(), "name it with --user")
		return
	}
	c.nm = &nm
	c.daemon = cmp.Or(c.runningNodeManager(), c.firstOfItsUser(nodemanager.Running()))
}

// runningNodeManager is one that has its user and is known to read this yarn-site.xml, or nil.
func (c *checker) runningNodeManager() *nodemanager.Process {
	if c.site == nil || c.nm == nil {
		return nil
	}
	return c.firstOfItsUser(nodemanager.RunningWith(c.site.File))
}

func (c *checker) firstOfItsUser(processes []nodemanager.Process) *nodemanager.Process {
	for _, p := range processes {
		if p.UID == c.nm.UID {
			return &p
		}
	}
	return nil
}

// withNodeManagersRights does work with the file rights of the NodeManager's user, if that is known.
func (c *checker) withNodeManagersRights(work func() error) error {
	if c.nm == nil {
		return work()
	}
	return c.nm.WithFileRights(work)
}

// defaultUser is nodemanager.user, or "yarn". Root runs the executor as this user, and the NodeManager can choose both
// the executor and its cfg through yarn-site.xml. So the key counts only in a cfg that root alone can change, and never
// if it names root.
func (c *checker) defaultUser() string {
	if c.cfgIsRootOnly && c.settings != nil && c.settings.NodeManagerUser != "" {
		if uid, err := accounts().UID(c.settings.NodeManagerUser); err == nil && uid != 0 {
			return c.settings.NodeManagerUser
		}
	}
	return "yarn"
}

// canCallExecutor reports whether doctor is, or can become, the NodeManager's user.
func (c *checker) canCallExecutor() bool {
	return c.nm != nil && (os.Getuid() == 0 || os.Getuid() == c.nm.UID)
}

// callExecutor runs the executor as the NodeManager would.
func (c *checker) callExecutor(args ...string) (output string, status int) {
	return c.runAsNodeManager(c.binary.Path, args...)
}

// runAsNodeManager runs a program as the NodeManager's user.
func (c *checker) runAsNodeManager(program string, args ...string) (output string, status int) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = []string{}, "/", time.Second
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.nm.Credential()}
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return err.Error(), -1
	}
	return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
}

// readAsNodeManager reads as the NodeManager's user, and gives what it could.
func (c *checker) readAsNodeManager(path string) (text string) {
	_ = c.nm.WithFileRights(func() error {
		bytes, err := files.Read(path)
		text = string(bytes)
		return err
	})
	return text
}
