package shim

import (
	"io/fs"
	"slices"

	"yarnshim/internal/executor/state"
)

// liveContainer is a container whose supervisor lived when this call began.
type liveContainer struct {
	id      string
	leader  int  // 0 once its status has been given
	working bool // its guard was running
}

// liveEntries reads the entries of the live containers. One that has ended since, or cannot be read, is left out.
func (n *node) liveEntries(yield func(*state.Entry) bool) {
	for _, c := range n.live {
		if e, err := n.state.Find(c.id); err == nil {
			more := yield(e)
			e.Close()
			if !more {
				return
			}
		}
	}
}

// entryLedBy gives an error that matches fs.ErrNotExist if pid leads no container.
func (n *node) entryLedBy(pid int) (*state.Entry, error) {
	for _, c := range n.live {
		if c.leader == pid {
			return n.state.Find(c.id)
		}
	}
	return nil, fs.ErrNotExist
}

func (n *node) leadsAContainer(pid int) bool {
	return slices.ContainsFunc(n.live, func(c liveContainer) bool { return c.leader == pid })
}

func (n *node) isWorking(id string) bool {
	return slices.ContainsFunc(n.live, func(c liveContainer) bool { return c.id == id && c.working })
}
