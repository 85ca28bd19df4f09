// Package service is the program yarnshim-policy. It applies package sharing to a live node, as the NodeManager's user.
//
// It takes supervisors' figures from package sharefiles, and answers there. Whatever could be slow, such as the plugin,
// the executor or a recorder's status, is read off the loop that decides.
package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/executor/sharefiles"
	"yarnshim/internal/node/sharing"
	"yarnshim/internal/node/sharing/status"
	"yarnshim/internal/text/logging"
	"yarnshim/internal/text/size"
	"yarnshim/internal/version"
	"yarnshim/procfs"
)

const name = "yarnshim-policy"

// Main serves the plugin that started this process, and returns the exit status.
func Main() int {
	if len(os.Args) == 2 && os.Args[1] == "--version" {
		fmt.Println(name, version.Version)
		return 0
	}
	if len(os.Args) != 3 || os.Args[1] != "--executor" {
		fmt.Fprintln(os.Stderr, name+" is started by the NodeManager, through yarnshim's plugin. It has no other use.")
		return 2
	}
	queue := logging.NewQueue(os.Stderr)
	defer queue.Close()
	log := logging.ForCommand(queue, name)
	if err := serve(os.Args[2], log); err != nil {
		log.Error(err.Error())
		return 1
	}
	return 0
}

type service struct {
	log      logging.Logger
	stateDir string
	lease    *os.File
	plugin   *plugin
	settings atomic.Pointer[sharefiles.Settings]
	members  members
	policy   sharing.Policy
}

func serve(executor string, log logging.Logger) error {
	settings, err := readSettings(executor)
	if err != nil {
		return err
	}
	s := &service{log: log, stateDir: settings.StateDir, members: members{stateDir: settings.StateDir}}
	s.settings.Store(settings)
	s.lease, err = sharefiles.Open(s.stateDir, sharefiles.LeaseName, os.O_WRONLY)
	if errors.Is(err, fs.ErrNotExist) { // sharing has never been on
		return sayIdle(settings.Config)
	} else if err != nil {
		return err
	}
	s.plugin = connect(os.Stdin, os.Stdout)
	go s.followSettings(executor)
	go s.members.followStatuses()
	for {
		wait, busy, err := s.step()
		if err != nil {
			return err
		} else if !busy {
			return sayIdle(settings.Config)
		}
		select {
		case <-s.plugin.gone:
			return nil
		case <-time.After(wait):
		}
	}
}

// The bounds on the wait between two steps, and the growth that the node's spare memory must last through.
const (
	shortestWait  = 20 * time.Millisecond
	longestWait   = sharefiles.LeaseLate / 2
	fastestGrowth = 8 * size.GiB // a second
)

// step decides once. After sharing is switched off, it stays busy until the containers that took part have ended.
func (s *service) step() (wait time.Duration, busy bool, err error) {
	settings, view, now := s.settings.Load(), s.plugin.view.Load(), clock.Now()
	if view == nil {
		return shortestWait, true, nil
	}
	node := sharing.Node{SizeBytes: view.nodeBytes, LimitBytes: settings.NodeLimitBytes}
	node.Containers, node.MayEvict = s.members.read(now, view)
	node.MayEvict = (node.MayEvict || settings.OvercommitRatio > 1) && !s.members.awaitsRecall(now)
	if settings.LendRatio <= 1 && settings.OvercommitRatio <= 1 && !s.members.anyShares() {
		return 0, false, sharefiles.Write(s.lease, &sharefiles.Lease{LendRatio: 1})
	}
	if node.AvailableBytes, err = (procfs.FS{Root: "/proc"}).AvailableBytes(); err != nil {
		return 0, false, err
	}
	s.policy.Settings = sharing.Settings{LendRatio: settings.LendRatio, OvercommitRatio: settings.OvercommitRatio,
		After: settings.After}
	if view.cutOff {
		s.policy.LendRatio, s.policy.OvercommitRatio = 1, 1
	}
	d := s.policy.Decide(now, &node)
	s.members.give(now, &node, d)
	s.logVictims("recalling the loan of", d.Recall, &node, d)
	s.logVictims("evicting", d.Evict, &node, d)
	s.plugin.offer(d.OfferBytes)

	lease := &sharefiles.Lease{
		At: now, LendRatio: s.policy.LendRatio, PoolBytes: d.PoolBytes, ReserveBytes: d.ReserveBytes,
		HeldBytes: d.HeldBytes, GrantedBytes: d.GrantedBytes, UnmeasuredBytes: d.UnmeasuredBytes,
		NodeBytes: node.SizeBytes, OfferBytes: d.OfferBytes, CutOff: view.cutOff,
	}
	wait = time.Duration(float64(lease.SpareBytes()) / float64(fastestGrowth) * float64(time.Second))
	return min(max(wait, shortestWait), longestWait), true, status.Publish(s.lease, lease, s.policy.OvercommitRatio)
}

func (s *service) logVictims(action string, victims []int, node *sharing.Node, d sharing.Decision) {
	for _, i := range victims {
		c := node.Containers[i]
		s.log.Info(fmt.Sprintf("%s %s, which holds %s of its %s. All hold %s of a pool of %s, with a reserve of %s",
			action, c.ID, size.Format(c.HeldBytes), size.Format(c.SizeBytes), size.Format(d.HeldBytes),
			size.Format(d.PoolBytes), size.Format(d.ReserveBytes)))
	}
}
