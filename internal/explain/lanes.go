package explain

import (
	"slices"
	"strings"
	"time"

	"yarnshim/internal/record"
)

// laneView is one row of the page's overview, in which an application's containers share a time axis.
type laneView struct {
	ID, Name, Anchor, Role, Status, Severity string
	Chart                                    chart
}

// chooseLanes picks containers from each kind in turn, so that a thousand of one kind do not hide the only one of
// another.
func (g *group) chooseLanes() (chosen, others []*Container) {
	turn, seen := map[*Container]int{}, map[kind]int{}
	for _, c := range g.members {
		turn[c] = seen[g.kind(c)]
		seen[g.kind(c)]++
	}
	all := slices.SortedStableFunc(slices.Values(g.members), func(a, b *Container) int { return turn[a] - turn[b] })
	chosen, others = all[:min(len(all), maxLanes)], all[min(len(all), maxLanes):]
	slices.SortStableFunc(chosen, g.compare)
	return chosen, others
}

// addLanes sets containers side by side. Those of an application share a time axis; the others all start at 0.
func (g *group) addLanes(v *groupView, anchors map[*Container]string) {
	chosen, others := g.chooseLanes()
	origin := slices.MinFunc(chosen, func(a, b *Container) int { return a.Started.Compare(b.Started) }).Started
	offset := func(c *Container) record.Millis {
		if g.ID == "" {
			return 0
		}
		return record.Millis(c.Started.Sub(origin) / time.Millisecond)
	}
	var length record.Millis
	for _, c := range chosen {
		length = max(length, offset(c)+c.length)
	}
	for _, c := range chosen {
		f := frame{-offset(c), length - offset(c), c.chartTop(false)}
		v.Lanes = append(v.Lanes, laneView{
			c.ID, shortName(c), anchors[c], c.Role, g.status(c), c.severity(),
			c.draw(downsample(c.drawing.whole, laneSpans), f),
		})
	}
	v.Key, v.Times, v.Unlaned = legend(chosen...), timeMarks(length), g.summariseKinds(others)
}

// shortName drops the part of a container's id that is its application's.
func shortName(c *Container) string {
	if _, rest, ok := strings.Cut(c.ID, strings.TrimPrefix(c.Application, "application")); ok && c.Application != "" {
		return "…" + rest
	}
	return c.ID
}
