// Package keeper starts processes beneath one that outlives its caller and cleans up after it.
//
// The keeper adopts every orphan among its descendants, so it knows exactly which processes are
// its own. When its standard input ends, because the caller closed it, was interrupted or was
// killed, it kills them all and removes the cgroups and the folder that it was given.
package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
)

// Options say what a keeper cleans up, and how it starts processes.
type Options struct {
	Dir     string   // removed at the end; the keeper's own program is built in it
	Cgroups []string // removed at the end, with those beneath them, if they exist
	// OwnNetwork puts every process in a network namespace that has only loopback. It needs root.
	OwnNetwork bool
	// LeaveOrphans adopts none before the clean-up, so those must end by themselves.
	LeaveOrphans bool
}

// Command is a process to start.
type Command struct {
	Args, Env             []string
	Dir                   string
	Stdin, Stdout, Stderr string              // paths; output is appended
	User                  *syscall.Credential // nil for the caller's own
}

type reply struct {
	PID int
	Err string
}

// Keeper is the caller's handle on a keeper process.
type Keeper struct {
	cmd *exec.Cmd

	mu       sync.Mutex // pairs a request with its reply
	requests io.WriteCloser
	replies  *json.Decoder
}

// Start builds and starts a keeper, through the command in wrapper if there is one. The keeper
// holds lock open until it has cleaned up. The working directory must be inside the module.
func Start(ctx context.Context, options Options, lock *os.File, wrapper []string) (*Keeper, error) {
	program := filepath.Join(options.Dir, "keeper")
	build := exec.CommandContext(ctx, "go", "build", "-o", program, "yarnshim/e2e/internal/keeper/serve")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build the keeper: %w\n%s", err, out)
	}
	args := slices.Concat(wrapper, []string{program})
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stderr = os.Stderr
	cmd.ExtraFiles = []*os.File{lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of Ctrl-C
	if options.OwnNetwork {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWNET
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the keeper: %w", err)
	}
	k := &Keeper{cmd: cmd, requests: in, replies: json.NewDecoder(out)}
	if _, err := k.call(options); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

func (k *Keeper) call(request any) (pid int, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	var r reply
	if err = json.NewEncoder(k.requests).Encode(request); err == nil {
		err = k.replies.Decode(&r)
	}
	if err == nil && r.Err != "" {
		err = errors.New(r.Err)
	}
	if err != nil {
		return 0, fmt.Errorf("keeper: %w", err)
	}
	return r.PID, nil
}

// PID returns the keeper's own process id.
func (k *Keeper) PID() int { return k.cmd.Process.Pid }

// Run starts a process. It is not the caller's child: it can be signalled, but not waited for.
func (k *Keeper) Run(c Command) (*os.Process, error) {
	pid, err := k.call(c)
	if err != nil {
		return nil, err
	}
	return os.FindProcess(pid)
}

// Descendants lists every process that Run started, and every process that those have started.
func (k *Keeper) Descendants() []int {
	children := childrenByParent()
	found := children[k.PID()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// Close has the keeper clean up, and waits for it. The keeper gives up after a minute.
func (k *Keeper) Close() error {
	if err := errors.Join(k.requests.Close(), k.cmd.Wait()); err != nil {
		return fmt.Errorf("keeper: %w", err)
	}
	return nil
}
