package diagnose

import (
	"fmt"
	"slices"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/text/printable"
	"yarnshim/internal/text/size"
)

// Skew is one container, or one task, that needed far more than its peers.
type Skew struct {
	Container string       `json:"container"`
	Task      *record.Task `json:"task,omitempty"` // if its log says

	worst                 *Diagnosis
	peerBytes, otherTasks uint64 // the evidence; either may be 0
}

// findSkew compares the first container of a role that ran short with the others.
func findSkew(role []*Diagnosis) *Skew {
	troubled := thoseThatRanShort(role)
	if len(troubled) == 0 || troubled[0].role().IsMaster || !troubled[0].dependsOnData() {
		return nil
	}
	s := &Skew{Container: troubled[0].ID, worst: troubled[0], Task: commonTask(troubled)}
	var peers []uint64
	for _, d := range role {
		if s.canCompare(d) && !d.Cause.Memory() && d.demand(s.worst) > 0 {
			peers = append(peers, d.demand(s.worst))
		}
		s.otherTasks += d.finishedIn(s.Task)
	}
	slices.Sort(peers)
	sameTask := s.Task != nil && s.otherTasks >= 3
	fewAreTroubled := sameTask && len(peers) > 0 || len(peers) >= max(2, distinctWork(troubled))
	if fewAreTroubled && peers[len(peers)*3/4] <= s.worst.demand(s.worst)/2 {
		s.peerBytes = peers[len(peers)*3/4]
		return s
	}
	if sameTask && len(troubled) >= 2 { // it failed again in a fresh container, so nothing had built up
		return s
	}
	return nil
}

// canCompare leaves out a peer that was stopped early, began late or sat idle.
func (s *Skew) canCompare(d *Diagnosis) bool {
	switch {
	case s.Task != nil:
		return d.finishedIn(s.Task) > 0
	case len(s.worst.work.unfinished) > 0:
		return d.finishedIn(&s.worst.work.unfinished[0]) > 0
	case d.Outcome == record.Succeeded && d.Framework == framework.MapReduce: // it ran one task to its end
		return true
	}
	livedAsLong := d.Ended.Sub(d.Started) >= s.worst.Ended.Sub(s.worst.Started)/4*3
	return (livedAsLong || d.Outcome == record.Succeeded) && d.demand(s.worst) >= s.worst.demand(s.worst)/50 &&
		d.work.cpu >= s.worst.work.cpu/20
}

// dependsOnData leaves out the kinds of memory that a larger partition does not explain.
func (d *Diagnosis) dependsOnData() bool {
	return d.Framework != "" && !slices.Contains([]Detail{
		SortBuffer, Classes, Stacks, Detail(record.MetaspaceError), Detail(record.ClassSpaceError),
		Detail(record.ThreadError), Detail(record.NetworkError),
	}, d.Detail)
}

// distinctWork counts the attempts of one MapReduce task once.
func distinctWork(troubled []*Diagnosis) int {
	seen := map[string]bool{}
	for _, d := range troubled {
		id := d.ID
		if end := len(d.Worker) - len("_0"); d.Framework == framework.MapReduce && end > 0 {
			id = d.Worker[:end]
		}
		seen[id] = true
	}
	return len(seen)
}

// commonTask is the one task that every container left unfinished, if there is just one.
func commonTask(troubled []*Diagnosis) *record.Task {
	tasks := slices.Clone(troubled[0].work.unfinished)
	for _, d := range troubled {
		tasks = slices.DeleteFunc(tasks, func(t record.Task) bool { return !slices.Contains(d.work.unfinished, t) })
	}
	if len(tasks) != 1 {
		return nil
	}
	return &tasks[0]
}

// finishedIn counts the tasks that it finished in another task's stage.
func (d *Diagnosis) finishedIn(task *record.Task) (count uint64) {
	for _, s := range d.work.stages {
		if task != nil && s.Stage == task.Stage {
			count += uint64(min(max(s.Finished, 0), 1<<24))
		}
	}
	return count
}

func (s *Skew) advice() []Advice {
	more := s.worst.sizing.framework().MorePartitions
	if more == nil {
		return nil
	}
	setting := more(s.worst.sizing.job)
	why := "Try this before more memory. It does not split one key: salt or filter that."
	return []Advice{{setting.Key, setting.Value, sentences(why, setting.Note), setting.Old}}
}

func (s *Skew) describe() string {
	if s == nil {
		return ""
	}
	who := s.worst.title()
	if id := s.worst.Worker; id != "" {
		who += " (" + s.worst.role().Title + " " + printable.Line(id[:min(len(id), 64)]) + ")"
	}
	if s.Task != nil {
		who += fmt.Sprintf(", running task %d of stage %d,", s.Task.Index, s.Task.Stage)
	}
	evidence := fmt.Sprintf("ran out, and so did the next attempt of that task, while %d others of the stage finished.",
		s.otherTasks)
	if s.peerBytes > 0 {
		evidence = fmt.Sprintf("needed %s or more, and most of its peers no more than %s.",
			size.Format(s.worst.demand(s.worst)), size.Format(s.peerBytes))
	}
	return "The data is skewed: " + s.worst.sizing.framework().SkewRemedy + ", before you add memory. " +
		who + " " + evidence
}
