package replay

import (
	"cmp"
	"slices"
	"time"

	"yarnshim/internal/node/sharing"
	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

const (
	shortestStep record.Millis = 20 // as on a live node
	// copiesPerContainer bounds the work that a few odd records can cause.
	copiesPerContainer = 20
)

// simulation is one node under the policy.
type simulation struct {
	demand
	result *Node
	policy sharing.Policy

	queue      []*container // the recorded ones that have not started
	models     []*container // the recorded ones that may be copied
	nextModel  int
	copiesLeft int

	now, changedAt, lastStep record.Millis
	clock                    time.Duration // the policy's, which skips idle years

	running         []running
	node            sharing.Node        // its containers match running
	scratch         []sharing.Container // for mayHaveVictims
	grantedBytes    uint64
	recordedRunning int
}

func simulate(o Options, name string, containers []*container) *Node {
	slices.SortFunc(containers, func(a, b *container) int {
		return cmp.Or(cmp.Compare(a.started, b.started), cmp.Compare(a.id, b.id))
	})
	grants := grantsOf(containers)
	result := &Node{Node: name, SizeEstimated: fillNodeSizes(containers, grants, o.NodeBytes)}
	s := &simulation{
		demand: readDemand(containers, grants), result: result, policy: sharing.Policy{Settings: o.Settings},
		queue: containers, copiesLeft: copiesPerContainer * len(containers),
		now: containers[0].started, clock: time.Second,
		node: sharing.Node{AvailableBytes: size.Max, MayEvict: o.OvercommitRatio > 1},
	}
	result.Overcommitted = len(s.overcommitted) > 0
	for _, c := range containers {
		result.Containers++
		result.GrantedByteSeconds += float64(c.sizeBytes) * (c.ended - c.started).Duration().Seconds()
		if c.overrun != withinLimit {
			result.OverLimit++
		}
		if c.evicted {
			result.RecordedEvictions++
		}
		if c.overrun == withinLimit && !c.cutShort {
			s.models = append(s.models, c)
		}
	}
	s.nextModel = len(s.models) / 2 // so that a copy seldom runs beside its original
	s.node.SizeBytes, s.node.LimitBytes = containers[0].nodeBytes, containers[0].nodeLimitBytes
	for len(s.queue) > 0 || s.recordedRunning > 0 {
		s.step()
	}
	result.SizeBytes, result.PoolBytes = s.node.SizeBytes, cmp.Or(s.node.LimitBytes, s.node.SizeBytes)
	return result
}

func (s *simulation) step() {
	for i := len(s.running) - 1; i >= 0; i-- {
		if r := &s.running[i]; r.until <= s.now {
			s.countEnd(r.container)
			s.remove(i)
		} else {
			r.advance(s.now, &s.node.Containers[i])
		}
	}
	d := s.policy.Decide(s.clock, &s.node)
	s.removeVictims(d)
	s.startRecorded(d)
	s.startCopies(d.OfferBytes)
	if len(s.queue) == 0 && s.recordedRunning == 0 {
		return
	}
	length := s.nextStep(d.Totals)
	seconds := float64(length) / 1000
	if s.node.MayEvict {
		granted := max(s.grantedBytes, s.node.SizeBytes)
		s.result.GainedByteSeconds += float64(granted-s.node.SizeBytes) * seconds
		// What has been granted stays on offer until its container ends.
		s.result.OfferedByteSeconds += float64(max(d.OfferBytes, granted)-s.node.SizeBytes) * seconds
	}
	const day = 24 * 3_600_000 // after which no back-off is remembered
	s.now, s.clock = s.now+length, s.clock+min(length, day).Duration()
}

// startRecorded starts the recorded containers whose time has come, in order, as far as the offer allows.
func (s *simulation) startRecorded(d sharing.Decision) {
	room := d.OfferBytes
	if s.node.MayEvict && s.overcommitted.contain(s.now) { // the records show what was done with an offer
		room = max(room, uint64(s.policy.OvercommitRatio*float64(d.PoolBytes)))
	}
	for len(s.queue) > 0 && s.queue[0].started <= s.now {
		c := s.queue[0]
		s.node.SizeBytes, s.node.LimitBytes = c.nodeBytes, c.nodeLimitBytes
		if len(s.running) > 0 && s.grantedBytes+c.sizeBytes > max(room, c.nodeBytes) {
			return
		}
		s.queue = s.queue[1:]
		s.start(c, false)
	}
}

// startCopies takes the models in the order in which they started, so that a job's containers still grow together.
func (s *simulation) startCopies(offerBytes uint64) {
	waiting := len(s.queue) > 0 && s.queue[0].started <= s.now
	if waiting || offerBytes <= s.node.SizeBytes || !s.full.contain(s.now) || s.overcommitted.contain(s.now) {
		return
	}
	for len(s.models) > 0 && s.copiesLeft > 0 && s.grantedBytes < offerBytes {
		c := s.models[s.nextModel]
		s.nextModel = (s.nextModel + 1) % len(s.models)
		if s.grantedBytes+c.sizeBytes > offerBytes {
			return
		}
		s.copiesLeft--
		s.result.ExtraContainers++
		s.start(c, true)
	}
}

func (s *simulation) start(c *container, extra bool) {
	if c.last().t == 0 {
		s.countEnd(c)
		return
	}
	s.running = append(s.running, running{container: c, since: s.now, until: s.now + c.last().t, extra: extra})
	s.node.Containers = append(s.node.Containers, sharing.Container{
		ID: c.id, SizeBytes: c.sizeBytes, LimitBytes: c.limitBytes,
		Master: c.master, Opportunistic: c.opportunistic, Gang: c.gang,
	})
	last := len(s.running) - 1
	s.running[last].advance(s.now, &s.node.Containers[last])
	s.grantedBytes, s.changedAt = s.grantedBytes+c.sizeBytes, s.now
	if !extra {
		s.recordedRunning++
	}
}

// remove puts the last container in its place.
func (s *simulation) remove(i int) {
	r, last := s.running[i], len(s.running)-1
	s.grantedBytes -= r.sizeBytes
	if !r.extra {
		s.recordedRunning--
	}
	s.running[i], s.node.Containers[i] = s.running[last], s.node.Containers[last]
	s.running, s.node.Containers, s.changedAt = s.running[:last], s.node.Containers[:last], s.now
}

func (s *simulation) removeVictims(d sharing.Decision) {
	for _, i := range d.Evict {
		s.countEviction(&s.running[i])
	}
	victims := slices.Concat(d.Recall, d.Evict)
	slices.Sort(victims)
	for _, i := range slices.Backward(victims) {
		if s.running[i].overrun != withinLimit {
			s.result.Recalled++
		}
		s.remove(i)
	}
}

// countEnd is for a container that the policy let run.
func (s *simulation) countEnd(c *container) {
	switch c.overrun {
	case knownPeak:
		s.result.KillsSaved++
	case unknownPeak:
		s.result.KillsMaybeSaved++
	case overRatio:
		s.result.OverRatio++
	}
}

func (s *simulation) countEviction(r *running) {
	n := s.result
	n.Evictions++
	if r.gang {
		n.GangEvictions++
	}
	if r.evicted {
		n.MatchedEvictions++
	}
	n.LostByteSeconds += float64(r.sizeBytes) * (s.now - r.since).Duration().Seconds()
	if at := time.UnixMilli(int64(s.now)).UTC(); len(n.evicted) < maxEvicted && at.Year() <= 9999 {
		n.evicted = append(n.evicted, Eviction{r.id, n.Node, at, r.extra, r.evicted})
	}
}
