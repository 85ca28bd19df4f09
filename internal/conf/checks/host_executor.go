package checks

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yarnshim/internal/executor/cfg"
	"yarnshim/internal/executor/install"
)

// IsYarnshim recognises yarnshim's executor at any path, by the build information in it.
func IsYarnshim(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	build, err := buildinfo.ReadFile(path)
	return err == nil && strings.HasSuffix(build.Path, "yarnshim/cmd/container-executor")
}

// hostExecutor makes the checks that the executor makes of itself.
func (c *checker) hostExecutor() {
	if c.Site != nil && !c.usesLinuxExecutor() {
		return
	}
	if c.settings() != nil && !c.settings().Unprivileged {
		path, _ := filepath.Abs(c.Cfg.Path) // else the relative path fails to be found
		for _, err := range install.CheckRootOnly(path) {
			problem, fix := SplitFix(err)
			c.addInCfg("cfg-owner", Error, "", problem+", so the executor refuses to run",
				byHand(cmp.Or(fix, "correct the path")))
		}
	}
	path := c.value(PathKey)
	if home := os.Getenv("HADOOP_YARN_HOME"); path == "" && home != "" && c.Site != nil {
		path = filepath.Join(home, "bin/container-executor")
	}
	if path == "" {
		return
	}
	binary, err := install.At(path)
	if err != nil {
		c.add("binary", Error, PathKey, "there is no executor, so the NodeManager does not start: "+err.Error(),
			byHand("install it there, or correct the path"))
		return
	}
	for _, err := range c.binaryFaults(binary) {
		problem, fix := SplitFix(err)
		c.add("binary", Error, PathKey, problem+", so the NodeManager does not start", byHand(fix))
	}
	c.cfgLocation(binary)
	c.binaryFolders(binary)
	if c.Cfg != nil && IsOlderExecutor(binary.Path) {
		c.keysTooNew()
	}
}

// binaryFolders leaves Hadoop's binary alone, which makes no such check.
func (c *checker) binaryFolders(binary install.Binary) {
	if !c.usesYarnshim || c.settings() == nil || c.settings().Unprivileged {
		return
	}
	for _, err := range FolderFaults(binary) {
		problem, fix := SplitFix(err)
		c.add("binary", Error, PathKey, problem, byHand(fix))
	}
}

// FolderFaults lists the folders above yarnshim's setuid executor that others than root can change, with the effect.
func FolderFaults(binary install.Binary) []error {
	faults := binary.FolderFaults()
	effect := ", so the executor refuses every call with status 24"
	if faults != nil && IsOlderExecutor(binary.Path) {
		effect = ", so the executor will refuse every call with status 24 once it is upgraded"
	}
	for i, err := range faults {
		problem, fix := SplitFix(err)
		faults[i] = install.Fault{Problem: problem + effect, Fix: cmp.Or(fix, "correct the path")}
	}
	return faults
}

func (c *checker) binaryFaults(binary install.Binary) (faults []error) {
	group := c.value(cfg.GroupKey)
	switch {
	case c.unprivileged():
		faults = []error{binary.CheckUnprivileged()}
	case c.usesYarnshim && c.settings() == nil: // its privilege is unknown
	default:
		if c.settings() != nil {
			group = c.settings().Group
		}
		faults = binary.Faults(cmp.Or(group, "GROUP"))
		if gid, err := accounts().GroupID(group); group != "" {
			faults = append(faults, cmp.Or(err, binary.CheckGroup(group, gid)))
		}
	}
	return slices.DeleteFunc(faults, func(err error) bool { return err == nil })
}

// cfgLocation only warns for Hadoop's binary, which may have been built with another folder.
func (c *checker) cfgLocation(binary install.Binary) {
	severity := errorIf(c.usesYarnshim)
	used, err := binary.Config()
	if err != nil {
		problem, fix := SplitFix(err)
		c.add("cfg-place", severity, PathKey, "the executor finds no cfg: "+problem, byHand(fix))
	} else if c.Cfg != nil && !sameFile(used, c.Cfg.Path) {
		c.add("cfg-place", severity, PathKey, fmt.Sprintf("the executor reads %q, not %q", used, c.Cfg.Path),
			byHand("move the file there, or check that one"))
	}
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // SameFile is false for nil
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
