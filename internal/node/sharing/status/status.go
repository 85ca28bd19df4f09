// Package status reads what a node's policy publishes in its lease, for top, metrics and doctor. Any user may.
package status

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"yarnshim/internal/executor/sharefiles"
)

// Status is the policy at one moment.
type Status struct {
	On      bool     // sharing is switched on, or containers that took part still run
	Figures *Figures // nil unless the policy is running
}

// Figures are those of the policy's latest decision.
type Figures struct {
	// The ratios are those in force, and so are 1 while the node is cut off.
	LendRatio       float64 `json:"lend_ratio"`
	OvercommitRatio float64 `json:"overcommit_ratio"`

	PoolBytes    uint64 `json:"pool_bytes"`
	FreeBytes    uint64 `json:"free_bytes"` // includes what is left of the reserve
	ReserveBytes uint64 `json:"reserve_bytes"`

	NodeBytes  uint64 `json:"node_bytes"`
	OfferBytes uint64 `json:"offer_bytes"`
	CutOff     bool   `json:"cut_off"` // the ResourceManager could not be told the offer
}

// ratioOffset is past the lease. Supervisors have no use for overcommit.ratio, so the lease itself lacks it.
const ratioOffset = 512

// Publish renews the lease.
func Publish(file *os.File, lease *sharefiles.Lease, overcommitRatio float64) error {
	// The ratio goes first, so that whoever finds a lease finds the ratio too.
	err := binary.Write(io.NewOffsetWriter(file, ratioOffset), binary.LittleEndian, overcommitRatio)
	return errors.Join(err, sharefiles.Write(file, lease))
}

// Read gives the zero Status for a node that has never shared, and with an error.
func Read(stateDir string) (Status, error) {
	file, err := sharefiles.Open(stateDir, sharefiles.LeaseName, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return Status{}, nil
	} else if err != nil {
		return Status{}, err
	}
	defer file.Close()
	s, err := read(file)
	if err != nil {
		return Status{}, fmt.Errorf("%q: %w", file.Name(), err)
	}
	return s, nil
}

func read(file *os.File) (Status, error) {
	lease, err := readLease(file)
	switch {
	case err != nil:
		return Status{}, err
	case lease == nil: // the executor makes the file only while sharing is on
		return Status{On: true}, nil
	case lease.At == 0: // the policy has ended because sharing is off
		return Status{}, nil
	}
	if lease.Age() > sharefiles.LeaseExpires {
		return Status{On: true}, nil
	}
	f := &Figures{
		LendRatio: lease.LendRatio, PoolBytes: lease.PoolBytes, FreeBytes: lease.FreeBytes(),
		ReserveBytes: lease.ReserveBytes, NodeBytes: lease.NodeBytes, OfferBytes: lease.OfferBytes,
		CutOff: lease.CutOff,
	}
	err = binary.Read(io.NewSectionReader(file, ratioOffset, 8), binary.LittleEndian, &f.OvercommitRatio)
	return Status{On: true, Figures: f}, err
}

// readLease gives nil if no policy has written one yet.
func readLease(file *os.File) (*sharefiles.Lease, error) {
	var format [1]byte
	if _, err := file.ReadAt(format[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if format[0] == 0 {
		return nil, nil
	}
	// The policy can lose its CPU in the middle of a write.
	for pause := time.Microsecond; pause < 100*time.Millisecond; pause *= 2 {
		var lease sharefiles.Lease
		if sharefiles.Read(file, &lease) {
			return &lease, nil
		}
		time.Sleep(pause)
	}
	return nil, errors.New("it is damaged, or a newer yarnshim wrote it")
}
