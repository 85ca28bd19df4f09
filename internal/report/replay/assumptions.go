package replay

import "fmt"

// assumptions gives those that this result rests on.
func (r *Result) assumptions() (list []string) {
	say := func(holds bool, format string, args ...any) {
		if holds {
			list = append(list, fmt.Sprintf(format, args...))
		}
	}
	var estimated, overcommitted, limited int
	for _, n := range r.Nodes {
		if n.SizeEstimated {
			estimated++
		}
		if n.Overcommitted {
			overcommitted++
		}
		if n.PoolBytes != n.SizeBytes {
			limited++
		}
	}
	lends, overcommits := r.LendRatio > 1, r.OvercommitRatio > 1
	say(true, "Every container in the range is replayed, whatever its user or queue, on its own node and under "+
		"mode = enforce. One that left no record, or ended after the range, is missing.")
	say(true, "Each holds what its record shows, thinned to a few points, so short peaks below its highest are missed.")
	say(true, "Each machine can give the whole pool. Cores, disks and page cache never run short.")
	say(limited > 0, "On %d of %d nodes the pool is the node.limit in the records, which is not the node's size.",
		limited, len(r.Nodes))
	say(estimated > 0, "On %d of %d nodes no record gives the node's size, so it is taken to be the most that was "+
		"granted at once, which may be too little. --node-memory sets it.", estimated, len(r.Nodes))
	say(lends, "A killed container's true peak is unknown. It takes the whole loan, and runs for as long again and "+
		"at least a minute. One that was leaking is not saved.")
	say(overcommits, "Whenever a node had no room for one more container of its median size, work was waiting. "+
		"Copies of its own containers stand for that work, and fill the offer.")
	say(overcommits, "Lost work is an evicted container's size times its age. It leaves out work that was lost with "+
		"it on other nodes, such as a whole XGBoost training.")
	say(overcommits && overcommitted > 0, "On %d of %d nodes the records are already overcommitted. Within an hour of "+
		"that, no copies are added, and containers start as recorded if the ratio allows.", overcommitted, len(r.Nodes))
	say(r.RecordedEvictions > 0, "A container that was evicted goes on growing at its last rate, up to its size, and "+
		"runs for as long again and at least a minute.")
	return list
}
