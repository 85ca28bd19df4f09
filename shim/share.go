package shim

import (
	"encoding/json"
	"errors"
	"os"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/sharefiles"
	"yarnshim/internal/text/size"
	"yarnshim/procfs"
)

// sharingRequest is --sharing. It gives the node's policy its settings, since the cfg may be closed to it.
type sharingRequest struct{}

func (sharingRequest) serve(n *node) (int, error) {
	if err := n.checkCaller(); err != nil {
		return 0, err
	}
	s := sharefiles.Settings{Config: n.configPath, StateDir: n.StateDir, LendRatio: 1, OvercommitRatio: 1,
		After: n.OvercommitAfter}
	if n.NodeLimitBytes != nil {
		s.NodeLimitBytes = *n.NodeLimitBytes
	}
	if n.Sharing() && n.Faults == nil {
		s.LendRatio, s.OvercommitRatio = n.LendRatio, n.OvercommitRatio
		lease, err := sharefiles.Create(n.StateDir, sharefiles.LeaseName, 0o644, n.nm.UID)
		if err != nil {
			return 0, err
		}
		lease.Close()
	}
	text, err := json.Marshal(s)
	writeUnprivileged(os.Stdout, string(text)+"\n")
	return 0, err
}

// share is a container's part in sharing its node. It publishes the container's figures, and follows the policy's
// lease and order. Those come from the NodeManager's user, who sets the container's size too.
type share struct {
	stateDir        string
	file, leaseFile *os.File

	figures sharefiles.Figures
	lease   sharefiles.Lease
	order   sharefiles.Order

	// figuresOnly is set if the container started while sharing was off, or has another accounting than smaps.
	figuresOnly bool

	ratio          float64 // the last under which it could borrow
	keptBytes      uint64  // its peak under a lease that had not expired
	oomScore       uint16  // as last set
	oomKills       uint64  // by the kernel, before there was a score
	heldAtOOMCheck uint64  // when that count was last read
}

// startSharing needs the plugin, which starts the policy, and a cgroup. A container runs without it if it has to.
// After sharing is switched off, containers still publish their figures for as long as the policy runs. It would
// otherwise keep their whole sizes for them, and recall the last loans.
func (p preparer) startSharing() {
	if !p.limits.plugin || p.job.Group == nil || p.recording.trial || !p.Sharing() && !policyRuns(p.StateDir) {
		return
	}
	s := &share{
		stateDir: p.StateDir, figuresOnly: !p.Sharing() || p.Accounting != guard.Smaps,
		figures: sharefiles.Figures{Started: clock.Now(), Overcommit: p.OvercommitRatio > 1},
	}
	_ = os.Remove(sharefiles.Path(p.StateDir, p.id)) // that of an earlier run
	var err, leaseErr error
	s.leaseFile, leaseErr = sharefiles.Create(p.StateDir, sharefiles.LeaseName, 0o644, p.nm.UID)
	s.file, err = sharefiles.Create(p.StateDir, p.id, 0o600, p.nm.UID)
	if err = errors.Join(err, leaseErr); err != nil {
		p.recording.warn("this container can neither borrow nor be evicted: " + err.Error())
		return
	}
	p.share = s
}

func policyRuns(stateDir string) bool {
	file, err := sharefiles.Open(stateDir, sharefiles.LeaseName, os.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	var lease sharefiles.Lease
	return sharefiles.Read(file, &lease) && lease.Age() <= sharefiles.LeaseExpires
}

func (s *share) publish(r guard.Reading) {
	f := &s.figures
	f.At, f.SizeBytes, f.LimitBytes = clock.Now(), r.SizeBytes, r.OwnBytes()
	f.Enforced = r.Mode == guard.Enforce && !s.figuresOnly
	f.HeldBytes, f.PeakBytes = r.Held.Bytes, max(f.PeakBytes, r.Held.Bytes)
	_ = sharefiles.Write(s.file, f) // the policy notices figures that have stopped
}

func (s *share) publishEnding() {
	s.figures.Ending = true
	_ = sharefiles.Write(s.file, &s.figures)
}

func (s *share) remove() {
	if s != nil {
		_ = os.Remove(s.file.Name()) // the policy disregards one that stays
	}
}

func (s *share) borrowing() bool { return s.figures.HeldBytes > s.figures.LimitBytes }

// lend reads the lease and the order, and adds the loan to a container's limits.
func (s *share) lend(limits guard.Limits) guard.Limits {
	sharefiles.Read(s.leaseFile, &s.lease)
	sharefiles.Read(s.file, &s.order)
	own, peak, age := limits.OwnBytes(), s.figures.PeakBytes, s.lease.Age()
	if peak <= own || s.lease.LendRatio > s.ratio { // a lower ratio takes nothing from a borrower
		s.ratio = s.lease.LendRatio
	}
	if limits.Mode != guard.Enforce || !(s.ratio > 1 && s.ratio <= 1000) {
		return limits
	}
	most := uint64(float64(limits.SizeBytes) * s.ratio)
	switch {
	case s.order.Recall || s.borrowing() && age > sharefiles.LeaseLate && s.nodeIsShort():
		limits.Recalled = true
	case age <= sharefiles.LeaseExpires:
		limits.LoanBytes, s.keptBytes = max(most, own)-own, peak
	case s.keptBytes > own:
		limits.LoanBytes = max(min(most, s.keptBytes+s.keptBytes/50), own) - own
	}
	return limits
}

// nodeIsShort is the one rule that a borrower follows when the policy is silent.
func (s *share) nodeIsShort() bool {
	held := s.lease.UnmeasuredBytes
	names, _ := os.ReadDir(sharefiles.Path(s.stateDir, ""))
	for _, name := range names {
		if file, err := sharefiles.Open(s.stateDir, name.Name(), os.O_RDONLY); err == nil {
			var f sharefiles.Figures
			if name.Name() != sharefiles.LeaseName && sharefiles.Read(file, &f) && !f.Ending {
				held += f.HeldBytes
			}
			file.Close()
		}
	}
	available, err := procfs.FS{Root: "/proc"}.AvailableBytes()
	return held+s.lease.ReserveBytes > s.lease.PoolBytes || err == nil && available < s.lease.ReserveBytes
}

// spareBytes is the node's, or less where an order may come without warning. Less brings the next reading sooner.
func (s *share) spareBytes() uint64 {
	l := s.lease
	switch spare := l.SpareBytes(); {
	case !s.borrowing() && l.GrantedBytes <= l.PoolBytes: // it cannot be evicted
		return spare
	case !s.borrowing(): // the node can run short in one step, and the policy soon takes another victim
		return min(spare, 2*size.GiB)
	case l.Age() > sharefiles.LeaseLate:
		return 0
	default: // a recall must be read sooner still
		return min(spare, size.GiB)
	}
}

// wantedOOMScore goes by whether it borrows now, since the order may be older than that.
func (s *share) wantedOOMScore() uint16 {
	switch ranked := isBorrowersScore(s.order.OOMScore); {
	case s.borrowing() && s.figures.Enforced && !ranked:
		return sharefiles.FirstBorrowerScore
	case !s.borrowing() && ranked:
		return 0
	}
	return min(s.order.OOMScore, sharefiles.FirstBorrowerScore)
}

func isBorrowersScore(score uint16) bool {
	return score == sharefiles.FirstBorrowerScore || score == sharefiles.LaterBorrowerScore
}
