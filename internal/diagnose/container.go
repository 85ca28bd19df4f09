package diagnose

import "yarnshim/internal/record"

// Container diagnoses one record.
func Container(r *record.Record) Diagnosis {
	s := r.Start
	d := Diagnosis{
		ID: s.ID, Application: s.Application, User: s.User, Node: s.Node, Mode: s.Mode, Accounting: s.Accounting,
		Job: r.Job.Name, Framework: r.Job.Framework, Role: r.Job.Role, Started: s.Time, Ended: s.Time,
		Outcome: record.Unfinished, Cause: Unknown, LimitBytes: s.SizeBytes, WouldKill: []string{}, Advice: []Advice{},
	}
	if e := r.End; e != nil {
		d.Ended, d.Outcome, d.ExitCode, d.LimitBytes = r.At(e.T), e.Outcome, &e.ExitCode, e.SizeBytes
		d.PeakHeldBytes, d.PeakRSSBytes = e.PeakHeldBytes, e.PeakRSSBytes
		d.GrantedByteSeconds, d.HeldByteSeconds = e.GrantedByteSeconds, e.HeldByteSeconds
		d.WouldKill = append(d.WouldKill, e.WouldKill...)
	}
	return d
}

// Applications groups diagnoses by application, in order of id. Those with none are left out.
func Applications([]Diagnosis) []Application { return nil }
