package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"yarnshim/internal/executor/messages"
	"yarnshim/procfs"
)

func memoryTarget() target { return worstAtMost(4.5, "at most 4.5 MiB") }

// processes are yarnshim's own on a node. A container's supervisor and recorder have the same index.
type processes struct{ supervisors, recorders, policy []int }

// findProcesses takes the NodeManager's other children than the policy for the supervisors. It fails if a container
// lacks either process, since the figures would then be too low.
func findProcesses(proc procfs.FS, nodeManager, containers int) (found processes, err error) {
	pids, err := proc.Descendants(nodeManager)
	if err != nil {
		return found, err
	}
	recorderOf := map[int]int{}
	for _, pid := range pids {
		p, err := proc.Process(pid)
		if err != nil {
			continue // it has exited
		}
		switch program, _ := proc.Program(p); {
		case program == "yarnshim-policy":
			found.policy = append(found.policy, pid)
		case p.Parent == nodeManager:
			found.supervisors = append(found.supervisors, pid)
		case program == messages.RecorderName:
			recorderOf[p.Parent] = pid
		}
	}
	for _, supervisor := range found.supervisors {
		if recorder, has := recorderOf[supervisor]; has {
			found.recorders = append(found.recorders, recorder)
		}
	}
	if len(found.supervisors) != containers || len(found.recorders) != containers {
		return found, fmt.Errorf("%d containers have %d supervisors and %d recorders",
			containers, len(found.supervisors), len(found.recorders))
	}
	return found, nil
}

// largestMiB returns the Pss_Anon of the container whose two processes take the most together.
func (p processes) largestMiB(proc procfs.FS) (supervisorMiB, recorderMiB float64, err error) {
	for i := range p.supervisors {
		supervisor, supervisorErr := pssAnonMiB(proc, p.supervisors[i])
		recorder, recorderErr := pssAnonMiB(proc, p.recorders[i])
		if err := errors.Join(supervisorErr, recorderErr); err != nil {
			return 0, 0, err
		}
		if supervisor+recorder > supervisorMiB+recorderMiB {
			supervisorMiB, recorderMiB = supervisor, recorder
		}
	}
	return supervisorMiB, recorderMiB, nil
}

func pssAnonMiB(proc procfs.FS, pid int) (float64, error) {
	path := fmt.Sprintf("%s/%d/smaps_rollup", proc.Root, pid)
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	_, value, _ := strings.Cut(string(text), "\nPss_Anon:")
	var kib float64
	if _, err := fmt.Sscan(value, &kib); err != nil {
		return 0, fmt.Errorf("read Pss_Anon, which Linux 5.3 added, from %s: %w", path, err)
	}
	return kib / 1024, nil
}
