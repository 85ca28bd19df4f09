package docs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"yarnshim/internal/testutil/testenv"
)

const (
	exampleVariable = "YARNSHIM_TEST_EXAMPLE" // set inside a machine: the example that it is for
	parentVariable  = "YARNSHIM_TEST_PARENT"  // the id of the process that started it, which getppid cannot give there

	scratch = "/run/manual"
	home    = scratch + "/home"
	hdfs    = scratch + "/hdfs" // stands for the top of HDFS
)

// machine is this one, in namespaces where every change to a file is thrown away, the only network is a loopback of
// its own, and neither the real systemd nor any other process can be found.
type machine struct{ t *testing.T }

// onMachine starts the calling test again in those namespaces, and runs the body of that name there.
func onMachine(t *testing.T, name string, body func(machine)) {
	if inside := os.Getenv(exampleVariable); inside != "" {
		if inside == name {
			machine{t}.isolate()
			body(machine{t})
		}
		return
	}
	test := t.Name()
	t.Run(strings.TrimPrefix(name, "../"), func(t *testing.T) {
		testenv.NeedRoot(t)
		t.Parallel()
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+test+"$")
		child.Env = append(os.Environ(), exampleVariable+"="+name, fmt.Sprint(parentVariable, "=", os.Getpid()))
		child.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET,
			Cloneflags: syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL}
		switch out, err := child.CombinedOutput(); {
		case errors.Is(err, os.ErrPermission):
			testenv.Missing(t, "needs namespaces: %v", err)
		case err != nil:
			t.Fatalf("%v\n%s", err, out)
		case !strings.Contains(string(out), "--- PASS: "+test+" "):
			testenv.Missing(t, "%s", out)
		default:
			t.Logf("%s", out)
		}
	})
}

func (m machine) isolate() {
	own, _ := os.Readlink("/proc/self/ns/mnt")
	if parent, err := os.Readlink("/proc/" + os.Getenv(parentVariable) + "/ns/mnt"); err != nil || own == parent {
		m.t.Fatalf("%s is set outside a mount namespace of the test's own", exampleVariable)
	}
	m.hideProcesses()
	testenv.Must(m.t, syscall.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755"))
	syscall.Umask(0o022)
	testenv.Must(m.t, errors.Join(os.MkdirAll(home, 0o755), os.MkdirAll(hdfs, 0o755)))
	m.unpack() // before an overlay can hide the checkout or the programs
	for _, dir := range []string{"/etc", "/usr", "/var"} {
		upper, work := scratch+"/upper"+dir, scratch+"/work"+dir
		testenv.Must(m.t, errors.Join(os.MkdirAll(upper, 0o755), os.MkdirAll(work, 0o755)))
		if err := syscall.Mount("overlay", dir, "overlay", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", dir,
			upper, work)); err != nil {
			testenv.Missing(m.t, "needs an overlay on %s: %v", dir, err)
		}
	}
	testenv.Must(m.t, syscall.Mount("tmpfs", "/tmp", "tmpfs", 0, ""))
	testenv.Must(m.t, syscall.Mount("", "/", "", syscall.MS_REMOUNT|syscall.MS_BIND|syscall.MS_RDONLY, ""))
	for _, tool := range []string{"ip", "python3", "runuser", "systemctl", "useradd"} {
		if m.command(m.t.Context(), "command -v "+tool).Run() != nil {
			testenv.Missing(m.t, "needs %s: run scripts/install-packages test", tool)
		}
	}
	m.sh("ip link set lo up")
}

// hideProcesses keeps "conf disable" and doctor from finding a NodeManager that is not the example's.
func (m machine) hideProcesses() {
	outerPID, err := os.Readlink("/proc/self")
	testenv.Must(m.t, err)
	if err := syscall.Mount("proc", "/proc", "proc", 0, ""); err != nil {
		testenv.Missing(m.t, "needs a /proc of its own: %v", err)
	}
	if seen, _ := filepath.Glob("/proc/[0-9]*"); len(seen) != 1 {
		m.t.Fatalf("other processes can be seen: %v", seen)
	}
	// Machines share cgroups, which yarnshim names by its PID, so they should not all count from 1. The setting
	// belongs to this PID namespace, and some kernels lack it.
	_ = os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(outerPID), 0)
}

// command has a folder stand for HDFS.
func (m machine) command(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-eo", "pipefail", "-c", strings.ReplaceAll(script, "hdfs:///", hdfs+"/"))
	cmd.Dir, cmd.WaitDelay = home, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.Env = []string{
		"PATH=" + scratch + "/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=" + home, "LANG=C.UTF-8",
		"SCRATCH=" + scratch, "HDFS=" + hdfs, "EXECUTOR=/usr/lib/yarnshim/bin/container-executor",
	}
	return cmd
}

// sh runs a script that must succeed.
func (m machine) sh(script string) string {
	m.t.Helper()
	if strings.Contains(script, "doctor") { // its trial must make no cgroup outside ours
		m.sh("grep -x cgroup.parent=self /etc/hadoop/conf/container-executor.cfg")
	}
	ctx, cancel := context.WithTimeout(m.t.Context(), testenv.Timeout)
	defer cancel()
	out, err := m.command(ctx, script).CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// served starts a server, and returns the page that it has at an address.
func (m machine) served(line, address string) string {
	ctx, stop := context.WithCancel(m.t.Context())
	defer stop()
	server := m.command(ctx, "exec "+line)
	server.Stderr = os.Stderr
	testenv.Must(m.t, server.Start())
	defer func() { stop(); _ = server.Wait() }()
	var body []byte
	testenv.Eventually(m.t, line+" serves "+address, func() bool {
		response, err := (&http.Client{Timeout: testenv.Timeout}).Get(address)
		if err == nil {
			defer response.Body.Close()
			body, err = io.ReadAll(response.Body)
		}
		return err == nil || !testenv.Alive(server.Process.Pid)
	})
	return string(body)
}
