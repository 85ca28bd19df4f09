package checks

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"yarnshim/internal/executor/account"
	"yarnshim/internal/executor/cfg"
	"yarnshim/procfs"
	"yarnshim/yarnconf"
)

// Host is the machine that the files are for.
type Host struct {
	MemoryMB int64
	Mounts   []procfs.Mount
	User     string // the NodeManager's
}

// ThisHost describes this machine.
func ThisHost(user string) (*Host, error) {
	var info syscall.Sysinfo_t
	if err := syscall.Sysinfo(&info); err != nil {
		return nil, err
	}
	mounts, err := procfs.FS{Root: "/proc"}.Mounts()
	return &Host{int64(info.Totalram) * int64(info.Unit) >> 20, mounts, user}, err
}

func accounts() account.Directory { return account.Directory{Timeout: 30 * time.Second} }

func (c *checker) hostMemory() {
	offered, ram := c.integer(memoryKey, -1), c.Host.MemoryMB
	sized, _ := yarnconf.Node{MemoryMB: int(ram), Cores: 1}.Properties() // nil for a tiny host
	advised, _ := javaInteger(sized[memoryKey].Value, 64)
	advised = max(advised, ram*4/5)
	if offered > ram {
		c.add("memory-above-ram", Error, memoryKey, fmt.Sprintf(
			"the node offers %d MB but has %d MB, so the kernel will swap, or kill containers within their sizes",
			offered, ram), set(memoryKey, advised))
	} else if offered > advised {
		c.add("memory-above-ram", Warning, memoryKey,
			fmt.Sprintf("the node offers %d of its %d MB, which leaves little for the system", offered, ram),
			set(memoryKey, advised))
	}
}

func (c *checker) hostUsers() {
	const mostLookups = 100
	s := c.settings()
	if s == nil || s.Unprivileged {
		return
	}
	for _, name := range s.BannedUsers[:min(len(s.BannedUsers), mostLookups)] {
		if slices.Contains(cfg.DefaultBans(), name) {
			continue
		} else if _, err := accounts().User(name); errors.Is(err, account.ErrNotFound) {
			c.addInCfg("banned-users", Warning, "banned.users",
				fmt.Sprintf("there is no user %.60q, so this bans nobody", name), byHand("correct its spelling"))
		}
	}
	name := c.localUser()
	if name == "" {
		return
	}
	if user, err := accounts().User(name); errors.Is(err, account.ErrNotFound) {
		c.add("local-user", Error, LocalUserKey,
			fmt.Sprintf("without Kerberos every job runs as %q, who does not exist, so no container starts", name),
			byHand("create the user, or name another"))
	} else if err == nil && user.UID < s.MinUID && !slices.Contains(s.AllowedSystemUsers, name) {
		c.add("local-user", Error, LocalUserKey, fmt.Sprintf(
			"without Kerberos every job runs as %q, whose uid %d is below min.user.id, so no container starts",
			name, user.UID), byHand("add it to allowed.system.users in the cfg"))
	}
}
