package procfs

import (
	"errors"
	"io/fs"
)

// Descendants lists the processes below root, parents first. It reads every process on the machine.
func (f FS) Descendants(root int) ([]int, error) {
	pids, err := numbered(f.Root)
	if err != nil {
		return nil, err
	}
	children := map[int][]int{}
	for _, pid := range pids {
		p, _, err := readStat(f.dir(pid), pid)
		if err == nil {
			children[p.Parent] = append(children[p.Parent], pid)
		} else if !Vanished(err) && !errors.Is(err, fs.ErrPermission) { // hidepid shuts out other users' processes
			return nil, err
		}
	}
	found := []int{root}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i]) // pids reused during the pass could form a loop
	}
	return found[1:], nil
}
