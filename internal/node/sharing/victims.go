package sharing

import (
	"cmp"
	"slices"

	"yarnshim/internal/text/size"
)

// lookAheadPerSecond says that growth is counted a quarter of a second ahead, which is about how long a kill takes.
const lookAheadPerSecond = 4

// chooseVictims picks as few containers as will make the reserve whole.
func chooseVictims(n *Node, t Totals) (recall, evict []int) {
	needed, granted := t.HeldBytes+t.ReserveBytes, t.GrantedBytes
	for i := range n.Containers {
		if c := &n.Containers[i]; c.Ending {
			needed, granted = needed-c.HeldBytes, granted-c.SizeBytes
		} else {
			needed += min(c.GrowthBytesPerSecond/lookAheadPerSecond, size.Subtract(c.LimitBytes, c.HeldBytes))
		}
	}
	short := size.Subtract(needed, t.PoolBytes)
	// What an unmeasured container may hold is not lent, but nobody is evicted on that guess.
	shortForLoans := max(short, size.Subtract(needed+t.UnmeasuredBytes, n.configuredPool()))
	if shortForLoans == 0 {
		return nil, nil
	}
	borrowers, others := n.Order()
	recall = n.fewest(borrowers, shortForLoans, func(*Container) bool { return true })
	for _, i := range recall {
		short, granted = size.Subtract(short, n.Containers[i].HeldBytes), granted-n.Containers[i].SizeBytes
	}
	if !n.MayEvict {
		return recall, nil
	}
	return recall, n.fewest(others, short, func(c *Container) bool {
		overcommitted := granted > t.safeBytes
		granted -= c.SizeBytes
		return overcommitted
	})
}

// fewest takes candidates in order until they hold enough, and then spares those that the rest make unnecessary.
func (n *Node) fewest(candidates []int, wanted uint64, mayTake func(*Container) bool) []int {
	var taken int
	var freed uint64
	for taken < len(candidates) && freed < wanted && mayTake(&n.Containers[candidates[taken]]) {
		freed += n.Containers[candidates[taken]].HeldBytes
		taken++
	}
	var chosen []int
	for _, i := range slices.Backward(candidates[:taken]) {
		if held := n.Containers[i].HeldBytes; freed-held >= wanted {
			freed -= held
		} else {
			chosen = append(chosen, i)
		}
	}
	slices.Reverse(chosen)
	return chosen
}

// Order gives the indexes of the containers that could be chosen, each list in the order in which they would be.
// A master is in it only while it borrows, since it would have been killed at its size without the loan.
func (n *Node) Order() (borrowers, others []int) {
	for i := range n.Containers {
		switch c := &n.Containers[i]; {
		case c.Unmeasured || c.Exempt || c.Ending:
		case c.Borrowing():
			borrowers = append(borrowers, i)
		case !c.Master:
			others = append(others, i)
		}
	}
	slices.SortFunc(borrowers, func(i, j int) int {
		a, b := &n.Containers[i], &n.Containers[j]
		return cmp.Or(last(a.Master, b.Master), last(a.Gang, b.Gang),
			cmp.Compare(b.HeldBytes-b.LimitBytes, a.HeldBytes-a.LimitBytes), cmp.Compare(b.ID, a.ID))
	})
	slices.SortFunc(others, func(i, j int) int {
		a, b := &n.Containers[i], &n.Containers[j]
		return cmp.Or(last(a.Gang, b.Gang), last(!a.Opportunistic, !b.Opportunistic),
			cmp.Compare(a.Age, b.Age), cmp.Compare(b.ID, a.ID))
	})
	return borrowers, others
}

// last orders false before true.
func last(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
