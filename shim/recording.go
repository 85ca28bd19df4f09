package shim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/identity"
	"yarnshim/internal/live"
	"yarnshim/internal/logging"
	"yarnshim/internal/record"
	"yarnshim/internal/recorder"
	"yarnshim/internal/version"
)

// recording is a container's record. A job runs without the file if it has to.
type recording struct {
	*recorder.Recorder
	user identity.Agent
	file *logging.Queue // nil if the log folder has no record

	record    *record.Record // nil until it is finished, and after a fault
	diagnosis diagnose.Diagnosis
}

// openRecord appends, so that a relaunched container keeps its earlier runs.
func (l *launch) openRecord(logs folder, u identity.Agent) {
	l.recording.user = u
	var file *os.File
	err := u.Do(func() (err error) {
		if file, err = logs.ownFile(record.FileName, unix.O_WRONLY|unix.O_CREAT|unix.O_APPEND, 0o640, u.UID); err != nil {
			return err
		}
		if st, err := statOf(file); err == nil && st.Size > 0 {
			_, _ = file.WriteString("\n") // its last line may have been cut off
		}
		return nil
	})
	if err != nil {
		l.journal.note("There is no " + record.FileName + ": " + err.Error())
		return
	}
	l.recording.file = logging.NewQueue(userFile{file, u})
}

func (l *launch) startRecording() {
	r := &l.recording
	node, _ := os.Hostname()
	o := recorder.Options{Container: l.home.container(), User: r.user, Out: io.Discard, Log: l.journal.log, Start: record.Start{
		ID: l.container, Application: l.app, User: l.user, Node: node, Version: version.Version,
		SizeBytes: l.terms.SizeBytes, MarginPercent: l.terms.MarginPercent, Allocation: l.terms.size.allocation,
		Mode: string(l.terms.Mode), Accounting: string(l.Accounting),
	}}
	if r.file != nil {
		o.Out = r.file
	}
	for _, disk := range l.logDirs {
		o.LogDirs = append(o.LogDirs, path.Join(disk, l.app, l.container))
	}
	r.Recorder = recorder.New(o)
}

// finishRecording reads figures that the job had a hand in, so a fault in it must not cost the job its status.
func (l *launch) finishRecording(e recorder.Ending) {
	defer func() {
		if fault := recover(); fault != nil {
			l.journal.log.Warn("there is no diagnosis, through a fault in yarnshim", "fault", fault, "stack", string(debug.Stack()))
		}
	}()
	finished := l.recording.Finish(e)
	l.recording.diagnosis = diagnose.Container(finished)
	l.recording.record = finished
}

const filingPatience = 5 * time.Second

// fileRecord hands a finished record to the spool and the node's totals. A hung disk holds it up only briefly.
func (l *launch) fileRecord() {
	if l.recording.record == nil || strings.HasPrefix(l.app, "application_0") { // no cluster's, but doctor's trial
		return
	}
	done := make(chan error, 1)
	go func() {
		dropped, err := l.spool(l.recording.record)
		done <- errors.Join(err, live.Count(l.StateDir, l.recording.diagnosis, dropped))
	}()
	var err error
	select {
	case err = <-done:
	case <-time.After(filingPatience):
		err = fmt.Errorf("no answer from the disk in %v", filingPatience)
	}
	if err != nil {
		l.journal.log.Warn("the node's archive or metrics may lack this container", "error", err)
	}
}

func (r *recording) close() {
	if r.file != nil {
		_ = r.file.Close() // a record that cannot be written never fails a job
	}
}
