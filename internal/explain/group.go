package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
)

// group is the containers of one application, or those that have none.
type group struct {
	diagnose.Application              // zero unless there are, or may be, several containers to speak of together
	members              []*Container // those that matter most come first
	featured, rest       []*Container // the first are shown in full
	relations            map[string]string
}

const (
	firstFailure = "the first to fail"
	follower     = "only followed"
	waiting      = "sat idle, waiting"

	maxFeatured           = 4
	maxWithoutApplication = 10 // featured containers of no application
)

func (g *group) chooseFeatured(all bool) {
	g.relations = map[string]string{}
	for _, id := range g.Followers {
		g.relations[id] = follower
	}
	for _, id := range g.Waiting {
		g.relations[id] = waiting
	}
	if g.First != "" {
		g.relations[g.First] = firstFailure
	}
	slices.SortStableFunc(g.members, g.compare)
	shown := map[kind]bool{}
	for i, c := range g.members {
		novel := g.rank(c) < rankFollowed && !shown[g.kind(c)] && len(g.featured) < maxFeatured
		if all || i == 0 || novel || g.ID == "" && i < maxWithoutApplication {
			g.featured, shown[g.kind(c)] = append(g.featured, c), true
		} else {
			g.rest = append(g.rest, c)
		}
	}
}

// relation is a container's part in its application's failure. A relaunch that succeeded shares the id, but no part.
func (g *group) relation(c *Container) string {
	if relation := g.relations[c.ID]; c.Outcome != record.Succeeded || relation == waiting {
		return relation
	}
	return ""
}

// relationName does not call an eviction a failure.
func (g *group) relationName(c *Container) string {
	if g.relation(c) == firstFailure && c.Outcome == record.Evicted {
		return "others failed through it"
	}
	return g.relation(c)
}

// How much a container matters.
const (
	rankFirst = iota
	rankMemory
	rankFailed
	rankFollowed
	rankFine
)

func (g *group) rank(c *Container) int {
	switch relation := g.relation(c); {
	case relation == firstFailure:
		return rankFirst
	case c.hadMemoryProblem():
		return rankMemory
	case relation != "":
		return rankFollowed
	case c.Failed() || c.Warning != "" || c.Outcome == record.Evicted:
		return rankFailed
	}
	return rankFine
}

// compare puts failures in the order in which they happened, and the others by size.
func (g *group) compare(a, b *Container) int {
	if order := g.rank(a) - g.rank(b); order != 0 {
		return order
	}
	if g.rank(a) == rankFine {
		return cmp.Compare(b.PeakHeldBytes, a.PeakHeldBytes)
	}
	return a.Ended.Compare(b.Ended)
}

// severity is that of the container that matters most, which may be one that is missing.
func (g *group) severity() string {
	if severity := g.members[0].severity(); severity != "good" || g.Partial == nil {
		return severity
	}
	return "warn"
}

// summary names the application, and counts its containers.
func (g *group) summary() string {
	if g.Partial != nil {
		return fmt.Sprintf("%s, %d of its containers", g.ID, len(g.members))
	}
	return fmt.Sprintf("%s, %d containers", g.ID, len(g.members))
}

// headline leads with a container's verdict, unless the application's has just given it.
func (g *group) headline(c *Container) (headline, facts string) {
	name := strings.TrimSuffix(c.ID+", "+g.relationName(c), ", ")
	if c == g.members[0] && strings.Contains(g.Verdict, c.Verdict) {
		return name, c.description()
	}
	return c.Verdict, name + ": " + c.description()
}

// remedies are what to change, and what else may do.
type remedies struct{ Advice, Alternatives []diagnose.Advice }

// advice is a container's own, unless the application's stands for it: two sets to paste would contradict each other.
func (g *group) advice(c *Container) remedies {
	if len(g.Advice) > 0 {
		return remedies{}
	}
	return remedies{c.Advice, c.Alternatives}
}

// kind is what containers share if one can stand for them all.
type kind struct {
	role     string
	outcome  record.Outcome
	cause    diagnose.Cause
	relation string
}

func (g *group) kind(c *Container) kind {
	relation := g.relation(c)
	if relation == firstFailure {
		relation = ""
	}
	return kind{c.Role, c.Outcome, c.Cause, relation}
}

// kindSummary sums up the containers of one kind.
type kindSummary struct {
	Count              int
	Role, Status, Peak string
	Largest            string // an id
}

func (g *group) summariseKinds(containers []*Container) []kindSummary {
	var order []kind
	byKind := map[kind][]*Container{}
	for _, c := range containers {
		k := g.kind(c)
		if byKind[k] == nil {
			order = append(order, k)
		}
		byKind[k] = append(byKind[k], c)
	}
	list := make([]kindSummary, len(order))
	for i, k := range order {
		largest := slices.MaxFunc(byKind[k], func(a, b *Container) int {
			return cmp.Compare(a.PeakHeldBytes, b.PeakHeldBytes)
		})
		list[i] = kindSummary{
			len(byKind[k]), cmp.Or(k.role, "container"), g.status(largest), largest.peak(), largest.ID,
		}
	}
	return list
}

func (g *group) status(c *Container) string {
	if relation := g.relationName(c); relation != "" {
		return c.status() + "; " + relation
	}
	return c.status()
}
