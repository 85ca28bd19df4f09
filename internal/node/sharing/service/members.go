package service

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/executor/sharefiles"
	"yarnshim/internal/node/sharing"
	"yarnshim/internal/record/live"
	"yarnshim/internal/text/size"
)

const (
	startTime    = 2 * time.Second         // for a new container's first figures
	staleAfter   = 5 * time.Second         // a supervisor reads its container at least once a second
	growthWindow = 200 * time.Millisecond  // a container that grows is read more often than this
	obeyTime     = 300 * time.Millisecond  // after that, an order is not counted on
	recallTime   = 1500 * time.Millisecond // but until then nobody is evicted in a borrower's place
	orderTime    = 3 * time.Second         // after that, an order is withdrawn
)

// members follows the node's containers.
type members struct {
	stateDir string
	byID     map[string]*member
	// Recorders' statuses only refine a prediction and the order of victims, since a job can influence them.
	statuses atomic.Pointer[map[string]live.Status]
}

type member struct {
	seenAt  time.Duration
	file    *os.File // nil if it does not share
	figures sharefiles.Figures
	growth  uint64

	order     sharefiles.Order
	orderedAt time.Duration
	written   bool // the order is in the file
}

func (m *members) followStatuses() {
	for ; ; time.Sleep(clock.Until(clock.SlowTick) + clock.Tick) { // just after the recorders have written them
		all, _ := live.Statuses(m.stateDir) // one that is missing only makes the policy know less
		byID := map[string]live.Status{}
		for _, status := range all {
			byID[status.ID] = status
		}
		m.statuses.Store(&byID)
	}
}

// read returns the containers that a supervisor or the NodeManager knows, and whether any started under overcommit.
func (m *members) read(now time.Duration, v *view) (containers []sharing.Container, overcommit bool) {
	present := make(map[string]bool, len(v.containers)+1)
	containers = make([]sharing.Container, 0, len(v.containers))
	for id := range v.containers {
		present[id] = false
	}
	files, _ := os.ReadDir(sharefiles.Path(m.stateDir, ""))
	for _, file := range files {
		present[file.Name()] = true
	}
	delete(present, sharefiles.LeaseName)
	m.forgetAllBut(present)

	for id, hasFile := range present {
		one := m.byID[id]
		if one == nil {
			one = &member{seenAt: now}
			m.byID[id] = one
		}
		if hasFile {
			one.readFigures(m.stateDir, id)
		}
		grant, listed := v.containers[id]
		switch stale := now-one.figures.At > staleAfter; {
		case one.figures.At == 0 && listed:
			unmeasured := now-one.seenAt > startTime
			containers = append(containers, sharing.Container{ID: id, SizeBytes: grant.bytes, LimitBytes: grant.bytes,
				Unmeasured: unmeasured, Exempt: true})
		case one.figures.At != 0 && hasFile && (listed || !stale):
			c := one.container(id, now)
			c.Master, c.Opportunistic = !listed || grant.role == "master", grant.role == "opportunistic"
			m.addStatus(&c)
			containers, overcommit = append(containers, c), overcommit || one.figures.Overcommit
		}
	}
	return containers, overcommit
}

// forgetAllBut also drops a file that has been removed, since a relaunched container gets a new one.
func (m *members) forgetAllBut(present map[string]bool) {
	if m.byID == nil {
		m.byID = map[string]*member{}
	}
	for id, one := range m.byID {
		hasFile, known := present[id]
		if !hasFile && one.file != nil {
			one.file.Close()
			one.file = nil
		}
		if !known {
			delete(m.byID, id)
		}
	}
}

func (m *members) anyShares() bool {
	for _, one := range m.byID {
		if one.file != nil && one.figures.Enforced {
			return true
		}
	}
	return false
}

// awaitsRecall reports whether a borrower has yet to obey. Its supervisor may need a reclaim to prove its overrun.
func (m *members) awaitsRecall(now time.Duration) bool {
	for _, one := range m.byID {
		if one.file != nil && one.order.Recall && one.orderedAt != 0 && !one.figures.Ending &&
			now-one.orderedAt < recallTime {
			return true
		}
	}
	return false
}

func (m *members) addStatus(c *sharing.Container) {
	var status live.Status
	if statuses := m.statuses.Load(); statuses != nil {
		status = (*statuses)[c.ID]
	}
	c.Gang, c.HeapRoomBytes = status.Gang, size.Subtract(status.MaxHeapBytes, status.HeapBytes)
}

func (one *member) readFigures(stateDir, id string) {
	if one.file != nil && isRemoved(one.file) {
		one.file.Close()
		one.file = nil
	}
	if one.file == nil {
		file, err := sharefiles.Open(stateDir, id, os.O_RDWR)
		if err != nil { // it is root's for a moment
			return
		}
		*one = member{seenAt: one.seenAt, file: file}
	}
	before := one.figures
	if sharefiles.Read(one.file, &one.figures) && before.At != 0 && one.figures.At > before.At {
		rise := size.Subtract(one.figures.HeldBytes, before.HeldBytes)
		one.growth = uint64(float64(rise) / (one.figures.At - before.At).Seconds())
	}
}

func (one *member) container(id string, now time.Duration) sharing.Container {
	f := one.figures
	c := sharing.Container{ID: id, Age: now - f.Started, SizeBytes: f.SizeBytes, LimitBytes: f.LimitBytes,
		HeldBytes: f.HeldBytes, PeakBytes: f.PeakBytes}
	if now-f.At < growthWindow {
		c.GrowthBytesPerSecond = one.growth
	}
	if one.orderedAt != 0 && !f.Ending && (now-one.orderedAt > orderTime || one.order.Recall && !c.Borrowing()) {
		one.orderedAt = 0
	}
	ordered := one.orderedAt != 0
	c.Ending = f.Ending || ordered && now-one.orderedAt < obeyTime
	c.Exempt = !f.Enforced || ordered || now-f.At > staleAfter
	return c
}

// give writes the orders that have changed.
func (m *members) give(now time.Duration, node *sharing.Node, d sharing.Decision) {
	orders := make([]sharefiles.Order, len(node.Containers))
	for i, score := range node.OOMScores(d.Totals) {
		orders[i].OOMScore = uint16(score)
	}
	for _, i := range d.Recall {
		orders[i] = sharefiles.Order{Recall: true, OOMScore: sharefiles.FirstBorrowerScore}
	}
	for _, i := range d.Evict {
		orders[i] = sharefiles.Order{Evict: true, OOMScore: orders[i].OOMScore}
	}
	for i, order := range orders {
		one := m.byID[node.Containers[i].ID]
		if one.file == nil || one.orderedAt != 0 && one.written {
			continue
		}
		if order.Recall || order.Evict {
			one.orderedAt = now
		}
		if one.order != order || !one.written {
			one.order, one.written = order, sharefiles.Write(one.file, &order) == nil
		}
	}
}

func isRemoved(file *os.File) bool {
	var st unix.Stat_t
	return unix.Fstat(int(file.Fd()), &st) != nil || st.Nlink == 0
}
