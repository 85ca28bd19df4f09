// Package service is the program yarnshim-recorder. It follows one container through its supervisor's messages.
//
// It is the only part of a node's yarnshim that reads what a job can write. It has the job's rights to files, and no
// privilege. A fault in it costs a part of the record, and nothing else.
package service

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/executor/clock"
	"yarnshim/internal/executor/garbage"
	"yarnshim/internal/executor/guard"
	"yarnshim/internal/executor/messages"
	"yarnshim/internal/record"
	"yarnshim/internal/record/live"
	"yarnshim/internal/record/recorder"
	"yarnshim/internal/text/logging"
	"yarnshim/internal/version"
)

const logName = "yarnshim.log"

// Main serves the supervisor that started this process, and returns the exit status.
func Main() int {
	if len(os.Args) == 2 && os.Args[1] == "--version" {
		fmt.Println(messages.RecorderName, version.Version)
		return 0
	}
	if len(os.Args) > 1 || !isA(os.ModeSocket, os.Stdin) || !isA(os.ModeNamedPipe, os.Stdout) {
		fmt.Fprintln(os.Stderr,
			messages.RecorderName+" is started by container-executor, for each container. It has no other use.")
		return 2
	}
	debug.SetTraceback("single") // the runtime hides a panic's stack when the real and effective uids differ
	err := restrictSelf()
	if err == nil {
		err = serve()
	}
	if err != nil {
		logging.ForCommand(os.Stderr, messages.RecorderName).Error(err.Error())
		return 1
	}
	return 0
}

func isA(kind os.FileMode, file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&kind != 0
}

// service is the recorder of one container.
type service struct {
	setup     messages.Setup
	recorder  *recorder.Recorder
	log       logging.Logger
	file      *recorder.RestoredFile // the record
	queues    []*logging.Queue       // the record's, until it is finished, and the log's
	status    *live.Writer
	diagnosis diagnose.Diagnosis
	overrun   guard.Limits // those that the container passed, if any
	indexing  sync.WaitGroup

	examined  chan struct{} // closed once that reply has been sent
	published time.Duration // by clock.Now
	garbage   garbage.Collector
}

func serve() error {
	if err := reply(nil); err != nil {
		return err
	}
	in := json.NewDecoder(os.Stdin)
	in.UseNumber() // or the log would show large numbers with exponents
	var first messages.Message
	err := in.Decode(&first)
	if err != nil || first.Setup == nil {
		return errors.Join(errors.New("the supervisor did not say what to record"), err)
	}
	s, err := start(*first.Setup, first.At)
	if err != nil {
		return err
	}
	defer s.close()
	for {
		var m messages.Message
		if err := in.Decode(&m); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if m.Count != nil {
			s.count(*m.Count)
			return nil
		}
		if err := s.handle(m); err != nil {
			return err
		}
	}
}

func reply(content []byte) error { return messages.WriteReply(os.Stdout, content) }

func start(setup messages.Setup, at time.Duration) (*service, error) {
	var first record.Line
	err := json.Unmarshal([]byte(setup.StartLine), &first)
	if err != nil || first.Start == nil {
		return nil, errors.Join(errors.New("the record's first line cannot be read"), err)
	}
	file := recorder.NewRestoredFile(os.NewFile(messages.RecordFD, record.FileName),
		filepath.Join(setup.FilesDir, record.FileName))
	log := logging.NewQueue(recorder.NewRestoredFile(os.Stderr, filepath.Join(setup.FilesDir, logName)))
	out := logging.NewQueue(file)
	s := &service{
		setup: setup, log: logging.ToFile(log), queues: []*logging.Queue{out, log}, examined: make(chan struct{}),
		status: live.NewWriter(os.NewFile(messages.StatusFD, "status"), first.Start.ID), file: file,
	}
	s.recorder = recorder.New(recorder.Options{
		Start: *first.Start, StartedAt: at, Remote: true, Pids: pidsOf(setup), LogDirs: setup.LogDirs, Out: out,
		Log: s.log,
	})
	s.indexing.Go(func() { s.addToIndex("") })
	return s, nil
}

func (s *service) addToIndex(suffix string) {
	start := s.recorder.Start
	if err := recorder.AddToIndex(s.setup.LogDirs, start.Application, start.ID+suffix); err != nil {
		s.log.Warn("explain may not find this container until its logs are aggregated", "error", err)
	}
}

func (s *service) handle(m messages.Message) error {
	s.recorder.OnMessage(m.At, m.ReapedCPU)
	switch {
	case m.Reading != nil:
		s.recorder.OnReading(*m.Reading)
		if s.published == 0 || m.At/clock.SlowTick != s.published/clock.SlowTick {
			s.published = m.At
			s.writeStatus(*m.Reading)
			s.restoreFiles()
		}
		s.garbage.OnReading(m.At - s.recorder.StartedAt)
	case m.Log != nil && m.Log.Warning:
		s.log.Warn(m.Log.Text, m.Log.Fields...)
	case m.Log != nil:
		s.log.Info(m.Log.Text, m.Log.Fields...)
	case m.Spared != nil:
		s.recorder.OnWouldKill(*m.Spared)
	case m.Stopped:
		go s.replyAfterScan(s.recorder.OnStopped())
	case m.Ended:
		s.replyAfterScan(s.recorder.OnEnded())
	case m.Ending != nil:
		return s.finish(*m.Ending)
	}
	return nil
}

// restoreFiles keeps a steady container's record from being missing until it has something to write.
func (s *service) restoreFiles() {
	for _, queue := range s.queues {
		_, _ = queue.Write([]byte{}) // a queue never fails
	}
}

// writeStatus runs once in each SlowTick, which is as often as Hadoop's monitor reads the live status.
func (s *service) writeStatus(reading guard.Reading) {
	start, now := s.recorder.Start, s.recorder.Status()
	s.status.Update(live.Status{
		Application: start.Application, User: start.User, Job: now.Job, Mode: string(reading.Mode), Started: start.Time,
		Updated:    time.Now(),
		LimitBytes: reading.SizeBytes, HeldBytes: now.Held, HeapBytes: now.HeapBytes, CacheBytes: now.Cache,
		RSSBytes: now.RSS,
		CPU:      now.CPU.Duration(), CPUPercent: now.CPUPercent, GrowthBytesPerSecond: int64(now.GrowthBytesPerSecond),
		MaxHeapBytes: now.MaxHeapBytes, Gang: now.Gang, BorrowedBytes: live.BorrowedBytes(reading.Limits, now.Held),
	})
}

// replyAfterScan stops waiting when the record is finished, since a scan can block for good.
func (s *service) replyAfterScan(done <-chan struct{}) {
	select {
	case <-done:
	case <-s.recorder.Finished():
	}
	_ = reply(nil) // if this fails, so does the next
	close(s.examined)
}

func (s *service) finish(e messages.Ending) error {
	finished := s.recorder.Finish(e)
	s.diagnosis = diagnose.Container(finished)
	if e.Overrun != nil {
		s.overrun = e.Overrun.Limits
	}
	unwritten := s.queues[0].Close() // before the supervisor hears that the record is whole
	s.queues = s.queues[1:]
	<-s.examined
	diagnosis, details := s.recorder.Explanation(s.diagnosis)
	text := finished.Marshal()
	_, afterStart, _ := bytes.Cut(text, []byte("\n"))
	err := errors.Join(reply([]byte(diagnosis)), reply([]byte(details)), reply(afterStart))
	if unwritten == nil { // else the disk is full or hangs, which never fails a job
		s.writeLastFiles(text)
	}
	return err
}

func (s *service) writeLastFiles(text []byte) {
	failed := s.diagnosis.Failed() || s.diagnosis.RanOutOfMemory() || s.diagnosis.Outcome == record.Evicted
	if err := s.file.WriteFinalCopy(text, failed); err != nil {
		s.log.Warn("there is no "+record.FinalCopyName, "error", err)
	}
	if failed {
		s.addToIndex(record.FailedSuffix)
	}
	s.indexing.Wait()
}

func (s *service) count(c messages.Count) {
	if c.Skip {
		return
	}
	err := dropJobUID()
	if err == nil {
		err = live.AddToTotals(s.setup.StateDir,
			live.End{Diagnosis: s.diagnosis, OverrunLimits: s.overrun, RecordDropped: c.RecordDropped})
	}
	if err != nil {
		s.log.Warn("the node's metrics lack this container", "error", err)
	}
}

func (s *service) close() {
	for _, queue := range s.queues {
		_ = queue.Close() // there is nobody to tell
	}
}
