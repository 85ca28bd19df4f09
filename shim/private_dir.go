package shim

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"yarnshim/internal/executor/identity"
	"yarnshim/internal/executor/outcome"
	"yarnshim/internal/text/size"
)

// The files that the plugin and the supervisor exchange, beside the pid file. docs/executor.md gives their formats.
const (
	sizeFile    = "yarnshim.size"
	verdictFile = "yarnshim.verdict"
)

// privateDir is a container's folder in nmPrivate. All work in it is done as the NodeManager's user.
type privateDir struct {
	dir     folder
	nm      identity.User
	pidFile string
}

func openPrivateDir(nm identity.User, pidFile string) (p privateDir, err error) {
	p = privateDir{nm: nm, pidFile: path.Base(pidFile)}
	err = nm.WithFileRights(func() (err error) {
		p.dir, err = openFolder(path.Dir(pidFile))
		return err
	})
	return p, err
}

func (p privateDir) exitFile() string { return p.pidFile + ".exitcode" }

func (p privateDir) write(name string, mode uint32, text string) error {
	return p.nm.WithFileRights(func() error { return p.dir.replace(name, mode, strings.NewReader(text)) })
}

func (p privateDir) remove(names ...string) {
	_ = p.nm.WithFileRights(func() error {
		for _, name := range names {
			p.dir.remove(name)
		}
		return nil
	})
}

func (p privateDir) has(name string) bool {
	var st unix.Stat_t
	return p.nm.WithFileRights(func() error {
		return unix.Fstatat(p.dir.fd(), name, &st,
			unix.AT_SYMLINK_NOFOLLOW)
	}) == nil
}

func (p privateDir) writePID(pid int) error { return p.write(p.pidFile, 0o700, strconv.Itoa(pid)) }

func (p privateDir) writeStatus(status int) error {
	return p.write(p.exitFile(), 0o700, strconv.Itoa(status))
}

// writeVerdict leaves no earlier verdict behind if it fails.
func (p privateDir) writeVerdict(end outcome.Outcome, text string, more ...string) error {
	header := append([]string{"format=1", "outcome=" + string(end)}, more...)
	err := p.write(verdictFile, 0o600, printable(strings.Join(header, "\n")+"\n\n"+text))
	if err != nil {
		p.remove(verdictFile)
	}
	return err
}

// sizeValue is the size file's value. The file stays open, to tell cheaply whether it has been replaced.
type sizeValue struct {
	bytes      uint64
	allocation map[string]uint64 // how YARN rounds requests, for the record; nil if the plugin does not say
	values     map[string]string
	file       *os.File
	stat       unix.Stat_t
}

// current touches no disk. The call is raw, since waking the runtime's monitor thread would cost more.
func (s sizeValue) current() bool {
	var now unix.Stat_t
	_, _, errno := unix.RawSyscall(unix.SYS_FSTAT, s.file.Fd(), uintptr(unsafe.Pointer(&now)), 0)
	return errno == 0 && now.Nlink > 0 && now.Ctim == s.stat.Ctim
}

// readSize gives an error that matches fs.ErrNotExist if there is no plugin.
func (p privateDir) readSize() (s sizeValue, err error) {
	var text string
	err = p.nm.WithFileRights(func() (err error) {
		if s.file, err = p.dir.openOwnedBy(sizeFile, unix.O_RDONLY, 0, p.nm.UID); err != nil {
			return err
		}
		if s.stat, err = statOf(s.file); err == nil {
			text, err = readSmall(s.file)
		}
		return err
	})
	if err == nil {
		s.allocation, s.values = parseAllocation(text), parseValues(text)
		if s.bytes, err = parseSize(text); err != nil {
			err = fmt.Errorf("%q: %w", s.file.Name(), err)
		}
	}
	if err != nil {
		s.file.Close()
		return sizeValue{}, err
	}
	return s, nil
}

func readSmall(file *os.File) (string, error) {
	text, err := io.ReadAll(io.LimitReader(file, 4096))
	return string(text), err
}

func parseValues(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if whole, ok := strings.CutSuffix(line, "\n"); ok { // a number that was cut short would be a lower limit
			key, value, _ := strings.Cut(strings.TrimSpace(whole), "=")
			values[key] = value
		}
	}
	return values
}

func parseAllocation(text string) map[string]uint64 {
	values, allocation := parseValues(text), map[string]uint64{}
	for _, key := range []string{"minimum_bytes", "step_bytes", "maximum_bytes"} {
		allocation[key], _ = strconv.ParseUint(values[key], 10, 50) // only advice depends on it
	}
	if allocation["step_bytes"] == 0 {
		return nil
	}
	return allocation
}

func parseSize(text string) (uint64, error) {
	values := parseValues(text)
	if values["format"] != "1" {
		return 0, errors.New("its format is not 1; install the plugin jar and the binary of one release")
	}
	bytes, err := strconv.ParseUint(values["memory_bytes"], 10, 64)
	if err != nil || bytes < size.Min || bytes > size.Max {
		return 0, fmt.Errorf("memory_bytes %.40q is not from 1 MiB to 1 PiB; ask YARN for a container of such a size",
			values["memory_bytes"])
	}
	return bytes, nil
}

// pidsInPidFiles returns the pids that the NodeManager may yet signal, since it still has their pid files. It does
// not read those of working containers, whose leaders are known.
func (n *node) pidsInPidFiles(disks []string) map[int]bool {
	pids := map[int]bool{}
	_ = n.nm.WithFileRights(func() error {
		for _, disk := range disks {
			names, _ := fs.Glob(os.DirFS(disk), "nmPrivate/application_*/container_*")
			names = slices.DeleteFunc(names, func(name string) bool { return n.isWorking(path.Base(name)) })
			for _, name := range names {
				if file, err := os.OpenFile(path.Join(disk, name, path.Base(name)+".pid"),
					unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_NOCTTY, 0); err == nil {
					text, _ := readSmall(file)
					pid, _ := strconv.Atoi(text)
					pids[pid] = true
					file.Close()
				}
			}
		}
		return nil
	})
	return pids
}
