package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

const lockFD = 3

// Serve is the keeper process. It reads Options and then Commands from standard input, and
// answers each on standard output.
func Serve() error {
	syscall.CloseOnExec(lockFD)
	signals := make(chan os.Signal, 16)
	// SIGPIPE is caught because an ignored signal would stay ignored in the children.
	signal.Notify(signals, syscall.SIGCHLD, syscall.SIGPIPE, syscall.SIGTERM)
	requests := json.NewDecoder(os.Stdin)
	var options Options
	if err := requests.Decode(&options); err != nil {
		return fmt.Errorf("read the options: %w", err)
	}
	answer(0, prepare(options))
	serve(decodeCommands(requests), signals)
	return errors.Join(adoptOrphans(), cleanUp(options))
}

func adoptOrphans() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("become a subreaper: %w", err)
	}
	return nil
}

func prepare(options Options) error {
	if !options.LeaveOrphans {
		if err := adoptOrphans(); err != nil {
			return err
		}
	}
	if options.OwnNetwork {
		return raiseLoopback()
	}
	return nil
}

// raiseLoopback also routes everything to it. Nothing gets further, but XGBoost asks the kernel
// which address it would send from, and fails if there is no route.
func raiseLoopback() error {
	const script = "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && ip route add default dev lo"
	if out, err := exec.Command("/bin/sh", "-c", script).CombinedOutput(); err != nil {
		return fmt.Errorf("raise loopback with iproute2: %w: %s", err, out)
	}
	return nil
}

func decodeCommands(requests *json.Decoder) <-chan Command {
	commands := make(chan Command)
	go func() {
		defer close(commands)
		for {
			var c Command
			if requests.Decode(&c) != nil {
				return
			}
			commands <- c
		}
	}()
	return commands
}

func serve(commands <-chan Command, signals <-chan os.Signal) {
	for {
		select {
		case c, open := <-commands:
			if !open {
				return
			}
			answer(spawn(c))
		case s := <-signals:
			if s == syscall.SIGTERM {
				return
			}
			reap()
		}
	}
}

func answer(pid int, err error) {
	r := reply{PID: pid}
	if err != nil {
		r.Err = err.Error()
	}
	_ = json.NewEncoder(os.Stdout).Encode(r) // if the caller is gone, standard input ends too
}

func spawn(c Command) (int, error) {
	const appending = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	modes := []int{os.O_RDONLY, appending, appending}
	var files []uintptr
	for i, path := range []string{c.Stdin, c.Stdout, c.Stderr} {
		f, err := os.OpenFile(path, modes[i], 0o644)
		if err != nil {
			return 0, err
		}
		defer f.Close()
		files = append(files, f.Fd())
	}
	pid, err := syscall.ForkExec(c.Args[0], c.Args, &syscall.ProcAttr{
		Dir: c.Dir, Env: c.Env, Files: files, Sys: &syscall.SysProcAttr{Credential: c.User},
	})
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", c.Args[0], err)
	}
	return pid, nil
}

// reap collects the children that have exited, and reports whether any others remain.
func reap() bool {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
	}
}
