package cgroup

import (
	"strconv"

	"github.com/containerd/cgroups/v3/cgroup1"
	"github.com/containerd/cgroups/v3/cgroup2"
	"github.com/opencontainers/runtime-spec/specs-go"
)

// NoLimit stands for the absence of a kernel limit.
const NoLimit = 0

// Limit returns the kernel's limit on the group, page cache included.
func (g *Group) Limit() (uint64, error) {
	file := "memory.limit_in_bytes"
	if g.memory.v2 {
		file = "memory.max"
	}
	words, err := g.memory.words(file)
	if err != nil || len(words) != 1 || words[0] == "max" {
		return NoLimit, err
	}
	return parseCount([]byte(words[0])) // v1's way to say "none" is a huge number, which this gives as 0
}

// SetLimit sets or lifts the kernel's limit on the group.
func (g *Group) SetLimit(bytes uint64) error {
	if bytes != NoLimit && !g.memory.v2 && g.alarms == nil {
		g.alarms = watchOOM(g.memory)
	}
	return g.memory.setLimit(bytes)
}

// SetPoolLimit sets the kernel's limit on the group's parent, which holds its siblings too. The parent
// must belong to the same user as the group, so that an adopted cgroup leads to nobody else's.
func (g *Group) SetPoolLimit(bytes uint64) error {
	st, err := g.memory.stat()
	if err != nil {
		return err
	}
	return g.memory.inParent(st.Uid, func(pool *dir) error { return pool.setLimit(bytes) })
}

func (d *dir) setLimit(bytes uint64) error {
	limit := int64(bytes)
	if bytes == NoLimit {
		limit = -1
	}
	switch {
	case !d.v2:
		// The library appends "memory" to its root, which the ".." takes off again.
		resources := &specs.LinuxResources{Memory: &specs.LinuxMemory{Limit: &limit}}
		return d.explain("limit", cgroup1.NewMemory(fdFolder).Update("../"+strconv.Itoa(d.fd), resources))
	case bytes == NoLimit:
		return d.set("memory.max", "max") // the library can write only numbers
	}
	return d.update(cgroup2.Memory{Max: &limit})
}

// DieTogether makes the kernel's OOM killer take the whole group rather than one process, where it can.
func (g *Group) DieTogether() error {
	if on := true; g.memory.has("memory.oom.group") { // v2, from Linux 4.19
		return g.memory.update(cgroup2.Memory{OOMGroup: &on})
	}
	return nil
}

func (d *dir) update(memory cgroup2.Memory) error {
	group, err := d.unified()
	if err == nil {
		err = group.Update(&cgroup2.Resources{Memory: &memory})
	}
	return d.explain("limit", err)
}
