package keeper

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// cleanUp tries until all is gone: a dying process keeps its cgroup busy for a moment.
func cleanUp(options Options) error {
	deadline := time.Now().Add(time.Minute)
	for {
		cgroups := foldersDeepestFirst(options.Cgroups)
		thaw(cgroups)
		err := killChildren()
		if err == nil {
			err = errors.Join(removeCgroups(cgroups), os.RemoveAll(options.Dir))
		}
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// killChildren kills one generation, whose orphans become the next. Only the keeper reaps its
// children, so none of these ids can have passed to another process.
func killChildren() error {
	if !reap() {
		return nil
	}
	children := childrenByParent()[os.Getpid()]
	for _, pid := range children {
		_ = syscall.Kill(pid, syscall.SIGKILL) // one that survives is reported below
	}
	return fmt.Errorf("processes %v will not end", children)
}

// thaw is needed on cgroup v1, where a frozen process cannot die.
func thaw(cgroups []string) {
	for _, dir := range cgroups {
		if f, err := os.OpenFile(filepath.Join(dir, "freezer.state"), os.O_WRONLY, 0); err == nil {
			_, _ = f.WriteString("THAWED")
			f.Close()
		}
	}
}

func removeCgroups(cgroups []string) (err error) {
	for _, dir := range cgroups {
		err = errors.Join(err, os.Remove(dir))
	}
	return err
}

func foldersDeepestFirst(roots []string) (dirs []string) {
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return nil
		})
	}
	slices.Reverse(dirs)
	return dirs
}

func childrenByParent() map[int][]int {
	children := map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, err := os.ReadFile(path)
		// The state and the parent follow the command's name, which can hold anything.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if err != nil || len(fields) < 2 {
			continue // it has exited
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		parent, _ := strconv.Atoi(string(fields[1]))
		children[parent] = append(children[parent], pid)
	}
	return children
}
