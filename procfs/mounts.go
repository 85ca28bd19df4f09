package procfs

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// Mount is one line of mountinfo.
type Mount struct {
	Point   string
	Root    string // the folder of the file system that appears at Point
	Type    string
	Options []string // of the file system; for cgroup v1 they include the controllers

	major, minor int
}

// Mounts lists the calling process's mounts.
func (f FS) Mounts() ([]Mount, error) {
	path := f.Root + "/self/mountinfo"
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	mounts, err := parseMounts(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return mounts, nil
}

func parseMounts(text string) (mounts []Mount, err error) {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		dash := slices.Index(fields, "-")
		if dash < 6 || len(fields) < dash+4 {
			return nil, fmt.Errorf("cannot read %q", line)
		}
		m := Mount{
			Point: unescape(fields[4]), Root: unescape(fields[3]),
			Type: fields[dash+1], Options: strings.Split(fields[dash+3], ","),
		}
		if _, err := fmt.Sscanf(fields[2], "%d:%d", &m.major, &m.minor); err != nil {
			return nil, fmt.Errorf("cannot read %q: %w", line, err)
		}
		mounts = append(mounts, m)
	}
	return mounts, nil
}

// Cgroups maps each cgroup v1 controller to a process's path in that hierarchy, and "" to its v2 path.
func (f FS) Cgroups(pid int) (map[string]string, error) {
	text, err := os.ReadFile(f.dir(pid) + "/cgroup")
	paths := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3); len(fields) == 3 {
			for controller := range strings.SplitSeq(fields[1], ",") {
				paths[controller] = fields[2]
			}
		}
	}
	return paths, err
}
