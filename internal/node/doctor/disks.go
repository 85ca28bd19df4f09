package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/executor/install"
)

// disks lists the folders in local-dirs or log-dirs, and whether those are all. The defaults are among the values
// that only the NodeManager can resolve.
func (s *site) disks(key string) (dirs []string, complete bool) {
	complete = true
	for dir := range strings.SplitSeq(s.get(key), ",") {
		dir = strings.TrimPrefix(strings.TrimSpace(dir), "file:")
		if filepath.IsAbs(dir) && !checks.HasReference(dir) {
			dirs = append(dirs, filepath.Clean(dir))
		} else if dir != "" {
			complete = false
		}
	}
	return dirs, complete
}

func (c *checker) checkDisks() {
	if c.site == nil || !c.canCallExecutor() {
		return
	}
	c.localDisks, c.logDisks = c.checkDisksOf("local-dirs"), c.checkDisksOf("log-dirs")
	if count := len(c.localDisks) + len(c.logDisks); count > 0 && !c.hasFinding("disks") {
		c.pass("disks", fmt.Sprintf("the NodeManager can use its %d local and log folders", count))
	}
}

// checkDisksOf returns the folders that are there and can be used. A NodeManager carries on without a disk that it
// cannot write to, but gives containers one that is not its own, where the executor refuses them.
func (c *checker) checkDisksOf(key string) (usable []string) {
	dirs, complete := c.site.disks(key)
	var failed []string
	for _, dir := range dirs {
		info, statErr := os.Stat(dir)
		err := c.withNodeManagersRights(func() error { return tryWriting(dir) })
		switch {
		case err != nil:
			failed = append(failed, fmt.Sprintf("%q (%v)", dir, err))
		case statErr != nil: // the NodeManager makes it
		case ownerOf(info) != c.nm.UID:
			c.fail("disks", fmt.Sprintf("%q belongs to uid %d and not to %q, so the executor refuses containers there",
				dir, ownerOf(info), c.nm.Name), "chown "+install.ShellQuote(c.nm.Name)+" "+install.ShellQuote(dir))
		default:
			usable = append(usable, dir)
		}
	}
	if failed == nil {
		return usable
	}
	severity, effect := warning, ", so the NodeManager does without"
	if complete && len(failed) == len(dirs) {
		severity, effect = fault, ", and has no other in "+key+", so no container starts"
	}
	c.add("disks", severity, fmt.Sprintf("%q cannot write to %s%s", c.nm.Name, joinFirst(failed), effect),
		"repair the disk, give the folder to that user, or take it out of "+nodeManagerKeys+key)
	return usable
}

// jobsReachDisks has the executor look for a name on each disk, as a job's account.
func (c *checker) jobsReachDisks(runAs string) (all bool) {
	all = true
	for _, dir := range slices.Concat(c.localDisks, c.logDisks) {
		out, _ := c.callExecutor(runAs, trialUser, "5", filepath.Join(dir, scratchPrefix))
		if strings.HasSuffix(out, syscall.EACCES.Error()) {
			all = false
			c.findings = slices.DeleteFunc(c.findings, func(f Finding) bool {
				return f.Check == "disks" && f.Severity == ok
			})
			c.fail("disks", fmt.Sprintf("%q cannot enter %q, so its jobs fail there", runAs, dir),
				"run chmod o+x on the folder that is closed; this shows it: namei -l "+install.ShellQuote(dir))
		}
	}
	return all
}

// tryWriting makes and removes a folder in dir, or in the nearest folder above it that exists.
func tryWriting(dir string) error {
	made, err := os.MkdirTemp(dir, scratchPrefix)
	switch {
	case errors.Is(err, fs.ErrNotExist) && dir != "/":
		return tryWriting(filepath.Dir(dir))
	case err != nil:
		return errors.Unwrap(err)
	}
	return os.Remove(made)
}

func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }
