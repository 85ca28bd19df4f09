// Package sharefiles is what supervisors and the node's policy say to each other, in state.dir/share.
//
// The folder is root's, and its files are the NodeManager's user's, so no job can write or stall them. Each message has
// a fixed size and place. It is written twice in a row, which exposes a read that overlapped a write.
package sharefiles

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/text/size"
)

// LeaseName is the file of the Lease. Every other file is a container's, and has its Figures and its Order.
const LeaseName = "lease"

const (
	format      = 1
	orderOffset = 512
)

// Lease is the policy's word to all supervisors, renewed several times a second. Anyone may read it.
type Lease struct {
	At        time.Duration // by clock.Now
	LendRatio float64       // 1 while nothing new is lent

	PoolBytes, ReserveBytes, HeldBytes, GrantedBytes, UnmeasuredBytes uint64

	NodeBytes, OfferBytes uint64 // its real size, and the size that the ResourceManager is asked to give it
	CutOff                bool   // the ResourceManager could not be told
}

// FreeBytes is the part of the pool that no container may be holding. It includes what is left of the reserve.
func (l Lease) FreeBytes() uint64 { return size.Subtract(l.PoolBytes, l.HeldBytes+l.UnmeasuredBytes) }

// SpareBytes is how much the node's containers may grow before the policy has to act.
func (l Lease) SpareBytes() uint64 { return size.Subtract(l.FreeBytes(), l.ReserveBytes) }

// Age is the time since it was renewed. A lease that is dated in the future is from an earlier boot.
func (l Lease) Age() time.Duration {
	if now := clock.Now(); l.At > 0 && l.At <= now {
		return now - l.At
	}
	return math.MaxInt64
}

// The ages at which a lease is late, so that borrowers watch the node themselves, and at which it has expired.
const (
	LeaseLate    = 400 * time.Millisecond
	LeaseExpires = 3 * time.Second
)

// Figures are a supervisor's latest reading.
type Figures struct {
	Started, At           time.Duration // by clock.Now
	SizeBytes, LimitBytes uint64        // the second has limit.margin, and no loan
	HeldBytes, PeakBytes  uint64

	Enforced   bool // so it can borrow, and be evicted
	Overcommit bool // it started with that on
	Ending     bool
}

// Order is the policy's word to one supervisor.
type Order struct {
	Recall, Evict bool
	OOMScore      uint16
}

// The OOMScores of borrowers. No other container has either.
const (
	FirstBorrowerScore = 1000
	LaterBorrowerScore = 750
)

// Settings are what "container-executor --sharing" prints for the policy, as JSON.
type Settings struct {
	Config, StateDir           string
	LendRatio, OvercommitRatio float64
	After                      time.Duration
	NodeLimitBytes             uint64
}

// Path names a file, or with an empty name the folder.
func Path(stateDir, name string) string { return filepath.Join(stateDir, "share", name) }

// Create opens a file, which it makes if need be, and gives it to the NodeManager's user.
func Create(stateDir, name string, mode os.FileMode, uid int) (*os.File, error) {
	if err := os.Mkdir(Path(stateDir, ""), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	file, err := os.OpenFile(Path(stateDir, name), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW|unix.O_NONBLOCK, mode)
	if err != nil {
		return nil, err
	}
	if err := file.Chown(uid, -1); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Open opens a file that exists.
func Open(stateDir, name string, flag int) (*os.File, error) {
	return os.OpenFile(Path(stateDir, name), flag|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
}

// Message is any of the three.
type Message interface{ Lease | Figures | Order }

func offsetOf(message any) int64 {
	if _, ok := message.(*Order); ok {
		return orderOffset
	}
	return 0
}

// Write replaces a message.
func Write[T Message](file *os.File, message *T) error {
	once, err := binary.Append([]byte{format}, binary.LittleEndian, message)
	if err == nil {
		err = clock.WriteAt(file, bytes.Repeat(once, 2), offsetOf(message))
	}
	return err
}

// Read reports whether it found a whole message. If not, it leaves the one that was read before.
func Read[T Message](file *os.File, message *T) bool {
	twice := make([]byte, 2*(1+binary.Size(message)))
	once := twice[:len(twice)/2]
	if clock.ReadAt(file, twice, offsetOf(message)) != nil || once[0] != format ||
		!bytes.Equal(once, twice[len(once):]) {
		return false
	}
	_, err := binary.Decode(once[1:], binary.LittleEndian, message)
	return err == nil
}
