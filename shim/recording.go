package shim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/internal/executor/clock"
	"yarnshim/internal/executor/identity"
	"yarnshim/internal/executor/install"
	"yarnshim/internal/executor/livefiles"
	"yarnshim/internal/executor/messages"
	"yarnshim/internal/version"
)

const (
	logName    = "yarnshim.log" // must not match the NodeManager's pattern for the job's own stderr
	recordName = "yarnshim.jsonl"
)

// recording is a container's record, log and live status. The supervisor opens their files and writes the record's
// first line. The recorder writes all the rest. A job runs without any of them if it has to.
type recording struct {
	recorder    *recorder
	recorderUID int
	user        identity.User

	log, record, status *os.File // each may be nil
	dir                 string   // of the log and the record
	started             time.Duration
	startLine           []byte
	trial               bool // it is no cluster's container, but that of "yarnshim doctor"

	notes    []string // for the diagnostics
	warnings []string // for the log, once there is one
}

func newRecording() recording { return recording{recorder: newRecorder()} }

// note is for the log and for the diagnostics.
func (r *recording) note(text string) {
	r.notes = append(r.notes, text)
	r.warn(text)
}

func (r *recording) warn(text string) {
	r.warnings = append(r.warnings, text)
	if r.startLine != nil { // else startRecording sends it, after the recorder's first message
		r.recorder.Warn("note", "text", text)
	}
}

// openFiles appends, so that a relaunched container keeps its earlier runs. The job owns the folder, so the files
// are opened as the job's user.
func (r *recording) openFiles(logs folder, u identity.User) {
	r.user, r.dir = u, logs.Name()
	open := func(name string) (file *os.File) {
		err := u.WithFileRights(func() (err error) {
			file, err = logs.openOwnedBy(name, unix.O_WRONLY|unix.O_CREAT|unix.O_APPEND, 0o640, u.UID)
			return err
		})
		if err != nil {
			r.note("There is no " + name + ": " + err.Error())
		}
		return file
	}
	r.log, r.record = open(logName), open(recordName)
}

// append writes as the job's user: root's writes would pass quotas, and keep a setuid bit on the file.
func (r *recording) append(file *os.File, line []byte) {
	_ = withTimeout(diskTimeout, func() error { // a file that cannot be written never fails a job
		return r.user.WithFileRights(func() error {
			st, err := statOf(file)
			if err == nil && st.Size > 0 {
				line = append([]byte("\n"), line...) // its last line may have been cut off
			}
			_, err = file.Write(line)
			return err
		})
	})
}

const diskTimeout = 5 * time.Second

// withTimeout keeps a hung disk from holding up the supervisor.
func withTimeout(timeout time.Duration, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-time.After(timeout):
		return fmt.Errorf("no answer from the disk in %v", timeout)
	}
}

func jsonLine(fields map[string]any) []byte {
	line, _ := json.Marshal(fields) // they are plain values
	return append(line, '\n')
}

// startRecorder does not wait for the process to be ready.
func (p preparer) startRecorder(u identity.User) {
	r := &p.recording
	var err error
	if r.status, err = livefiles.CreateStatus(p.StateDir, p.id); err != nil {
		r.warnings = append(r.warnings, "top and metrics will not show this container: "+err.Error())
	}
	if err := p.runRecorderProgram(u); err != nil {
		r.recorder.stop(fmt.Errorf("it could not be started: %w", err))
	}
	go r.recorder.readReplies()
}

// startRecording waits until the recorder is out of the job's reach, and writes the record's first line.
func (p preparer) startRecording() {
	r := &p.recording
	if r.recorder.fault == nil && p.job.Group == nil {
		p.entry.Recorder = r.recorder.process
		if err := p.entry.Save(); err != nil {
			r.recorder.stop(fmt.Errorf("it could not be started: %w", err))
		}
	}
	r.recorder.await(messages.Ready)
	if r.recorder.fault != nil && r.status != nil {
		_, _ = r.status.WriteString(livefiles.NoRecorder + r.recorder.fault.Error()) // the log says so too
	}

	hostname, _ := os.Hostname()
	start := map[string]any{
		"id": p.id, "application": p.request.app, "user": p.request.user, "node": hostname, "version": version.Version,
		"time": time.Now().UTC().Truncate(time.Millisecond), "size_bytes": p.limits.SizeBytes,
		"margin_percent": p.MarginPercent,
		"mode":           p.limits.Mode, "accounting": p.Accounting, "allocation": p.limits.size.allocation,
	}
	values := p.limits.size.values
	start["node_bytes"], _ = strconv.ParseUint(values["node_bytes"], 10, 50) // only a replay depends on it
	start["master"], start["opportunistic"] = values["role"] == "master", values["role"] == "opportunistic"
	start["node_limit_bytes"] = p.NodeLimitBytes
	r.started, r.startLine = clock.Now(), jsonLine(map[string]any{"format": 1, "start": start})
	r.append(r.record, r.startLine)
	setup := &messages.Setup{StartLine: string(r.startLine), StateDir: p.StateDir, FilesDir: r.dir,
		HasCgroup: p.job.Group != nil}
	for _, disk := range p.request.logDirs {
		setup.LogDirs = append(setup.LogDirs, path.Join(disk, p.request.app, p.id))
	}
	r.recorder.send(messages.Message{At: r.started, Setup: setup})
	for _, text := range r.warnings {
		r.recorder.Warn("note", "text", text)
	}
	r.recorder.Info("started", "container", p.id, "size_bytes", p.limits.SizeBytes, "mode", p.limits.Mode, "accounting",
		p.Accounting)
}

func (p preparer) runRecorderProgram(u identity.User) (err error) {
	r, program := &p.recording, p.binary.SiblingPath(messages.RecorderName)
	r.recorderUID = os.Geteuid()
	if !p.Unprivileged {
		if err := errors.Join(install.CheckRootOnly(program)...); err != nil {
			return err
		}
		if info, err := os.Stat(program); err != nil || info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 {
			return cmp.Or(err, fmt.Errorf("%q must not be setuid or setgid; chmod 755 it", program))
		}
		r.recorderUID = identity.NoAccountUID
		if r.recorderUID == p.caller.UID {
			return fmt.Errorf("its uid, %d, is the NodeManager's", r.recorderUID)
		}
	}
	files := [messages.FDCount]*os.File{messages.LogFD: r.log, messages.RecordFD: r.record, messages.StatusFD: r.status}
	if p.job.Group != nil {
		if files[messages.ProcsFD], err = p.job.Group.OpenProcs(); err != nil {
			return err
		}
		defer files[messages.ProcsFD].Close()
	}
	err = r.recorder.start(program, u, r.recorderUID, files)
	p.job.Helper = r.recorder.process
	return err
}

// verdictHeader tells the plugin where the container's figures are, if a recorder will give any.
func (r *recording) verdictHeader() []string {
	if r.status == nil || r.recorder.fault != nil {
		return nil
	}
	return []string{"status_file=" + r.status.Name()}
}

func (r *recording) removeStatus() {
	if r.status != nil {
		_ = os.Remove(r.status.Name()) // readers ignore one that stays
	}
}
