package run

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// terminal does job control for a command in a process group of its own. That group lets each signal
// reach the command exactly once, whether it came from the keyboard or was sent to us.
type terminal struct {
	fd      int  // -1 without a controlling terminal, and then every call on it fails harmlessly
	command int  // its process group
	whole   bool // no pipeline shares the terminal with the command
}

func openTerminal(command int) terminal {
	fd, _ := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	t := terminal{fd, command, foreground(unix.Stdin) > 0 && foreground(unix.Stdout) > 0}
	t.resume(false)
	return t
}

func foreground(fd int) int {
	group, _ := unix.IoctlGetUint32(fd, unix.TIOCGPGRP)
	return int(group)
}

// resume hands over the terminal if it is ours to give. In a pipeline, where a pager may want it, the
// command gets it only by asking.
func (t terminal) resume(asked bool) bool {
	holder := foreground(t.fd)
	return holder == t.command || (asked || t.whole) && holder == unix.Getpgrp() && t.give(t.command) == nil
}

func (t terminal) takeBack() {
	if foreground(t.fd) == t.command {
		_ = t.give(unix.Getpgrp())
	}
}

// give blocks SIGTTOU, which would stop a background process for this.
func (t terminal) give(group int) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before unix.Sigset_t
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &unix.Sigset_t{Val: [16]uint64{1 << (unix.SIGTTOU - 1)}}, &before); err != nil {
		return err
	}
	defer unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) //nolint:errcheck // the same call has just worked
	return unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, group)
}

// commandStopped mirrors a stop, so that the shell sees it. SIGSTOP is not job control: the guard sends it too.
func (t terminal) commandStopped(sig syscall.Signal) {
	if sig == unix.SIGSTOP || t.fd < 0 {
		return
	}
	asked := sig != unix.SIGTSTP
	if !asked || !t.resume(asked) {
		t.takeBack()
		suspend()
		t.resume(asked)
	}
	_ = unix.Kill(-t.command, unix.SIGCONT)
}

// suspend stops our whole process group, as the keyboard would have, and returns once it is continued.
func suspend() {
	if session, _ := unix.Getsid(0); session == unix.Getpgrp() {
		return // as under "ssh -t": there is no shell to continue us
	}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	if unix.Kill(0, unix.SIGSTOP) == nil {
		<-continued
	}
}
