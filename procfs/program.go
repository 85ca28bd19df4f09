package procfs

import (
	"io"
	"os"
	"path"
	"strconv"
	"strings"
)

// Path names one of p's files, such as "cwd" or "root", through a thread that still runs.
func (f FS) Path(p Process, name string) string { return f.memoryDir(p) + "/" + name }

// Program is the file name of the program that p runs, without its folder. It waits for no lock.
func (f FS) Program(p Process) (string, error) {
	target, err := os.Readlink(f.Path(p, "exe"))
	return path.Base(strings.TrimSuffix(target, " (deleted)")), err
}

// Arguments returns the first 256 KiB of p's command line. It reads p's memory, and so can block.
func (f FS) Arguments(p Process) ([]string, error) {
	file, err := os.Open(f.Path(p, "cmdline"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 256<<10))
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00"), err
}

// OpenFile returns the first file that p has open and that matches, among its lowest descriptors.
func (f FS) OpenFile(p Process, descriptors int, matches func(path string) bool) (path string, found bool) {
	for fd := range descriptors {
		if path, err := os.Readlink(f.Path(p, "fd/"+strconv.Itoa(fd))); err == nil && matches(path) {
			return path, true
		}
	}
	return "", false
}
