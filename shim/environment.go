package shim

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// The Go runtime obeys GODEBUG and the like before main begins, setuid or not, and Hadoop 2.7 gives us the
// submitter's environment. So we start afresh, with the caller's variables renamed out of harm's way.
const (
	callerPrefix = "YARNSHIM_CALLER_"
	addedByGo    = "GOTRACEBACK=none" // in a setuid process
)

// ownEnvironment keeps a supervisor small on a machine with many cores.
func ownEnvironment() []string { return []string{"GOMAXPROCS=1", "GOGC=25"} }

// sanitize undoes what the process inherited, and returns the environment for the programs that it will
// run as other users. A brief call that was given no environment need not start afresh.
func sanitize(lasting bool) (callerEnv []string, err error) {
	if err := closeStraysOnExec(); err != nil {
		return nil, err
	}
	var own []string
	for _, variable := range os.Environ() {
		if original, renamed := strings.CutPrefix(variable, callerPrefix); renamed {
			callerEnv = append(callerEnv, original)
		} else if variable != addedByGo {
			own = append(own, variable)
		}
	}
	if !slices.Equal(own, ownEnvironment()) && (lasting || own != nil) {
		return nil, restart(own)
	}
	os.Clearenv()
	_ = os.WriteFile("/proc/self/comm", []byte("container-executor"), 0) // ps would say "exe"
	// The C library drops the loader's variables for Hadoop's setuid binary, so jobs do not expect them.
	return slices.DeleteFunc(callerEnv, func(v string) bool { return strings.HasPrefix(v, "LD_") }), nil
}

func restart(callerEnv []string) error {
	env := ownEnvironment()
	for _, variable := range callerEnv {
		env = append(env, callerPrefix+variable)
	}
	return fmt.Errorf("restart with a clean environment: %w", syscall.Exec("/proc/self/exe", os.Args, env))
}

func closeStraysOnExec() error {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
	return err
}
