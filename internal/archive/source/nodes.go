package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"yarnshim/internal/archive/source/yarnweb"
	"yarnshim/internal/record"
)

// Bounds on a search of the nodes.
const (
	maxNodes      = 10_000
	maxContainers = 2000
	maxUploaded   = 10 // containers that need a "yarn logs" each, which starts a JVM
	parallelCalls = 16

	// A node checks its health every 10 minutes at the least, so one that is gone may have run that much longer.
	healthInterval = 10 * time.Minute
)

var errNoIndex = errors.New("it has no list of them, so it runs an older yarnshim or none, or has yet to start one")

// listed is a container that a node has named.
type listed struct {
	id, node  string
	failed    bool
	unindexed bool // live, and not in record.IndexFolder: it has yet to start, or an older yarnshim started it
}

// nodeSearch reads an application's records from the NodeManagers, which still have those of containers that ended.
type nodeSearch struct {
	web *yarnweb.Client
	id  ID
	app yarnweb.Application
	to  finder // safe for concurrent use

	missing []string // why containers may be missing
}

func (s *nodeSearch) run(ctx context.Context) {
	containers := s.list(ctx, s.nodes(ctx))
	if len(containers) > maxContainers {
		s.miss("only %d of its %d containers were asked for: any that failed, and then the newest",
			maxContainers, len(containers))
		containers = containers[:maxContainers]
	}
	s.readAll(ctx, containers)
	if !s.app.Ended() && s.app.Aggregation != aggregationOff { // else the nodes keep its logs
		if now, err := s.web.Application(ctx, s.id.Application); err == nil && now.Ended() {
			s.miss("it ended while its nodes were being asked; try again in a minute")
		}
	}
}

// nodes returns the web addresses of all that are up, since YARN does not say where an application has run.
func (s *nodeSearch) nodes(ctx context.Context) (addresses []string) {
	nodes, err := s.web.Nodes(ctx)
	if err != nil {
		s.miss("the ResourceManager did not list the nodes (%v)", err)
		return nil
	}
	var gone []error
	for _, node := range nodes {
		if !node.Gone() {
			addresses = append(addresses, node.Address)
		} else if node.HealthMillis+healthInterval.Milliseconds() >= s.app.StartedMillis {
			gone = append(gone, fmt.Errorf("%.100s is %s", node.ID, node.State))
		}
	}
	s.missEach("node has left the cluster since it started", "nodes have left the cluster since it started", gone)
	if len(addresses) > maxNodes {
		s.miss("only %d of %d nodes were asked", maxNodes, len(addresses))
	}
	return addresses[:min(len(addresses), maxNodes)]
}

// list returns the containers that failed first, and then the newest.
func (s *nodeSearch) list(ctx context.Context, nodes []string) []listed {
	var mu sync.Mutex
	byID := map[string]listed{}
	failures := inParallel(nodes, func(node string) error {
		containers, err := s.listNode(ctx, node)
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(byID, containers)
		return err
	})
	s.missEach("node did not list its containers", "nodes did not list their containers", failures)
	maps.DeleteFunc(byID, func(id string, _ listed) bool { return s.id.Container != "" && id != s.id.Container })
	return slices.SortedFunc(maps.Values(byID), func(a, b listed) int {
		switch {
		case a.failed && b.failed:
			return cmp.Compare(a.id, b.id)
		case a.failed:
			return -1
		case b.failed:
			return 1
		}
		return cmp.Compare(b.id, a.id)
	})
}

func (s *nodeSearch) listNode(ctx context.Context, node string) (map[string]listed, error) {
	live, err := s.web.LiveContainers(ctx, node, s.id.Application)
	if errors.Is(err, yarnweb.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	names, err := s.web.LogNames(ctx, node, record.IndexFolder(s.id.Application))
	containers := parseIndex(s.id.Application, node, names)
	if err == nil && len(containers) == 0 {
		return nil, fmt.Errorf("%.100s: %w", node, errNoIndex)
	} else if err != nil {
		return nil, err
	}
	for id := range parseIndex(s.id.Application, node, live) {
		if _, indexed := containers[id]; !indexed {
			containers[id] = listed{id: id, node: node, unindexed: true}
		}
	}
	return containers, nil
}

// parseIndex passes over any name that is not of one of the application's containers: its user can write the folder.
func parseIndex(application, node string, names []string) map[string]listed {
	containers := map[string]listed{}
	for _, name := range names {
		name, failed := strings.CutSuffix(name, record.FailedSuffix)
		if id, _ := parseID(name); id == (ID{application, name}) {
			containers[name] = listed{id: name, node: node, failed: failed || containers[name].failed}
		}
	}
	return containers
}

func (s *nodeSearch) readAll(ctx context.Context, containers []listed) {
	var unread, unindexed []error
	uploaded := 0
	for i, err := range inParallel(containers, func(c listed) error { return s.read(ctx, c) }) {
		c, notThere := containers[i], errors.Is(err, yarnweb.ErrNotFound)
		switch {
		case c.unindexed && notThere: // it has yet to start
			continue
		case c.unindexed:
			unindexed = append(unindexed, errors.New(c.id))
		case notThere && s.app.Aggregation != aggregationOff && uploaded < maxUploaded:
			uploaded++ // by rolling aggregation, which has then deleted the node's copy
			err = s.readOnly(c, func(f finder) error { return f.runYarnLogs(ctx, ID{s.id.Application, c.id}) })
		case notThere:
			err = errors.New("its node no longer has it")
		}
		if err != nil {
			unread = append(unread, fmt.Errorf("%s: %w", c.id, err))
		}
	}
	s.missEach("container's record could not be read", "containers' records could not be read", unread)
	s.missEach("live container is not in its node's list, so some that ended may not be",
		"live containers are not in their nodes' lists, so some that ended may not be", unindexed)
}

func (s *nodeSearch) read(ctx context.Context, c listed) (err error) {
	for _, name := range []string{record.FileName, record.FinalCopyName} {
		err = s.readOnly(c, func(f finder) error {
			return s.web.ReadLog(ctx, c.node, c.id, name, func(in io.Reader) error { return f.readLogs(c.id, in) })
		})
		if !errors.Is(err, yarnweb.ErrNotFound) {
			break
		}
	}
	return err
}

// readOnly passes on one container's records, and fails if there is none.
func (s *nodeSearch) readOnly(c listed, read func(finder) error) error {
	found, skipped := false, errors.New("the answer holds no record of it")
	err := read(finder{
		found: func(source string, r *record.Record, flaw error) {
			if r.Start.ID == c.id {
				found = true
				s.to.found(source, r, flaw)
			}
		},
		skip:    func(_ string, err error) { skipped = err },
		partial: func(string, string) {},
	})
	if err == nil && !found {
		return skipped
	}
	return err
}

func (s *nodeSearch) miss(format string, args ...any) {
	s.missing = append(s.missing, fmt.Sprintf(format, args...))
}

// missEach counts the errors that are not nil, and quotes the first.
func (s *nodeSearch) missEach(one, many string, errs []error) {
	switch errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil }); len(errs) {
	case 0:
	case 1:
		s.miss("1 %s (%.500v)", one, errs[0])
	default:
		s.miss("%d %s (the first, %.500v)", len(errs), many, errs[0])
	}
}

// inParallel returns what work gave for each item.
func inParallel[T any](items []T, work func(T) error) []error {
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // none fails
	return errs
}
