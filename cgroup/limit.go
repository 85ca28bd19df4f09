package cgroup

import (
	"errors"
	"fmt"
	"slices"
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
func (g *Group) SetLimit(bytes uint64) error { return g.memory.setLimit(bytes) }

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

// OOM is what the kernel's OOM killer has done to a group.
type OOM struct {
	Kills    uint64 // always 0 before Linux 4.13
	OwnLimit bool   // the group's own limit was the cause, and not a parent's or the machine's
}

// OOM reads the group's OOM history.
func (g *Group) OOM() (OOM, error) {
	if g.memory.v2 {
		kills, err1 := g.memory.count("memory.events", "oom_kill")
		own, err2 := g.memory.count("memory.events", "oom")
		return OOM{kills, kills > 0 && own > 0}, errors.Join(err1, err2)
	}
	kills, err := g.memory.count("memory.oom_control", "oom_kill")
	if kills == 0 {
		return OOM{}, err
	}
	// v1 does not say whose limit it was. Ours is blamed only if it was reached and the parent's never was.
	return OOM{kills, g.memory.reachedLimit("") && !g.memory.reachedLimit("../")}, err
}

func (d *dir) reachedLimit(prefix string) bool {
	peak, _ := d.count(prefix+"memory.max_usage_in_bytes", "")
	limit, _ := d.count(prefix+"memory.limit_in_bytes", "")
	return limit != NoLimit && peak >= limit
}

// count reads the number after key, or the first number if key is empty. A key that is absent gives 0.
func (d *dir) count(file, key string) (uint64, error) {
	words, err := d.words(file)
	at := slices.Index(words, key) + 1
	if err != nil || at == 0 && key != "" || at >= len(words) {
		return 0, err
	}
	n, err := parseCount([]byte(words[at]))
	if err != nil {
		return 0, fmt.Errorf("read %s of cgroup %q: %w", file, d.path, err)
	}
	return n, nil
}
