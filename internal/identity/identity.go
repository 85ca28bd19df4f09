// Package identity is the only code that changes whom the process acts as.
package identity

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// User is a set of credentials.
type User struct {
	UID, GID int
	Groups   []int
}

// Caller returns the real credentials: those of whoever started a setuid program.
func Caller() (User, error) {
	groups, err := os.Getgroups()
	return User{os.Getuid(), os.Getgid(), groups}, err
}

// Gained reports whether the process has privileges that its caller lacks.
func Gained() bool {
	return os.Geteuid() != os.Getuid() || os.Getegid() != os.Getgid() || os.Getuid() != 0 && hasFileCapabilities()
}

func hasFileCapabilities() bool {
	_, err := unix.Getxattr("/proc/self/exe", "security.capability", nil)
	return err == nil
}

// Become makes u the real, effective and saved identity of every thread. Unless u is root, there is no way back.
func (u User) Become() error {
	if err := syscall.Setgroups(u.Groups); err != nil {
		return fmt.Errorf("take the groups of uid %d: %w", u.UID, err)
	}
	if err := syscall.Setresgid(u.GID, u.GID, u.GID); err != nil {
		return fmt.Errorf("take gid %d: %w", u.GID, err)
	}
	if err := syscall.Setresuid(u.UID, u.UID, u.UID); err != nil {
		return fmt.Errorf("take uid %d: %w", u.UID, err)
	}
	if os.Getuid() != u.UID || os.Geteuid() != u.UID || os.Getegid() != u.GID { // the calls take -1 for "no change"
		return fmt.Errorf("uid %d and gid %d did not take effect", u.UID, u.GID)
	}
	return nil
}

// Credential is u for a child process.
func (u User) Credential() *syscall.Credential {
	c := &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}
	for _, group := range u.Groups {
		c.Groups = append(c.Groups, uint32(group))
	}
	return c
}

// Do runs work with u's access to files and none of root's. Only one thread changes, so work must start
// no goroutine. The real uid stays, so u can neither signal nor trace the process meanwhile, and work
// must send no signal. If there is nothing to give up, it just runs work.
func (u User) Do(work func() error) error {
	if os.Geteuid() != 0 || u.UID == 0 {
		return work()
	}
	groups, err := os.Getgroups()
	if err != nil {
		return err
	}
	root := User{0, os.Getegid(), groups}
	return onSpareThread(func() error {
		defer func() {
			// Become acts on every thread, even one that is about to end, and needs them all alike.
			if setEffective(unix.SYS_SETRESUID, 0) != nil || root.actAs() != nil {
				panic("cannot return to root's credentials")
			}
		}()
		if err := u.actAs(); err != nil {
			return fmt.Errorf("act as uid %d: %w", u.UID, err)
		}
		return work()
	})
}

// onSpareThread runs work on a thread that ends with it. A user may lower the priority of a thread that
// has its effective uid, so such a thread must never go on to run the enforcement loop.
func onSpareThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the main thread cannot end, so keep it busy and use another
			defer runtime.UnlockOSThread()
			done <- onSpareThread(work)
			return
		}
		done <- work()
	}()
	return <-done
}

// setGroups uses a raw system call, which changes one thread.
func (u User) setGroups() error {
	if u.UID < 0 || u.GID < 0 {
		return unix.EINVAL
	}
	groups := append(u.Credential().Groups, 0) // never empty, so that it has an address
	if _, _, errno := unix.RawSyscall(unix.SYS_SETGROUPS, uintptr(len(u.Groups)), uintptr(unsafe.Pointer(&groups[0])), 0); errno != 0 {
		return errno
	}
	return nil
}

// actAs changes one thread. A non-zero effective uid clears every capability.
func (u User) actAs() error {
	if err := u.setGroups(); err != nil {
		return err
	}
	if err := setEffective(unix.SYS_SETRESGID, u.GID); err != nil {
		return err
	}
	return setEffective(unix.SYS_SETRESUID, u.UID)
}

func setEffective(call uintptr, id int) error {
	const unchanged = 1<<32 - 1
	var _ [unsafe.Sizeof(call) - 8]byte // 32-bit systems give these call numbers 16-bit ids, so do not build there
	if id >= unchanged {
		return unix.EINVAL
	}
	if _, _, errno := unix.RawSyscall(call, unchanged, uintptr(id), unchanged); errno != 0 {
		return errno
	}
	return nil
}
