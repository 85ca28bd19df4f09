package shim

import (
	"iter"
	"slices"

	"yarnshim/internal/executor/state"
)

// liveContainer is a container whose supervisor lived when this call began.
type liveContainer struct {
	id      string
	leader  int  // 0 once its status has been given
	working bool // its guard was running
}

// liveEntries reads the entries of the live containers that match. One that has ended since is left out.
func (n *node) liveEntries(matches func(liveContainer) bool) iter.Seq[*state.Entry] {
	return func(yield func(*state.Entry) bool) {
		for _, c := range n.live {
			if !matches(c) {
				continue
			}
			if e, err := n.state.Find(c.id); err == nil {
				more := yield(e)
				e.Close()
				if !more {
					return
				}
			}
		}
	}
}

func anyContainer(liveContainer) bool { return true }

func (n *node) leadsAContainer(pid int) bool {
	return slices.ContainsFunc(n.live, func(c liveContainer) bool { return c.leader == pid })
}

func (n *node) isWorking(id string) bool {
	return slices.ContainsFunc(n.live, func(c liveContainer) bool { return c.id == id && c.working })
}
