package shim

import (
	"io"
	"os"

	"golang.org/x/sys/unix"

	"yarnshim/internal/identity"
	"yarnshim/internal/logging"
)

// logName must not match the NodeManager's pattern for the job's own stderr.
const logName = "yarnshim.log"

// journal is what a supervisor has to say: its log, and notes that also go into the diagnostics.
type journal struct {
	log   logging.Logger
	queue *logging.Queue
	notes []string
}

func newJournal() journal { return journal{log: logging.ToFile(io.Discard)} }

func (j *journal) note(text string) {
	j.notes = append(j.notes, text)
	j.log.Warn("note", "text", text)
}

// open starts the log in the container's log folder. The job owns that folder, so the file is opened and
// written as the job's user. The job runs without a log if it has to.
func (j *journal) open(logs folder, u identity.Agent) {
	file := userFile{user: u}
	err := u.Do(func() (err error) {
		file.file, err = logs.ownFile(logName, unix.O_WRONLY|unix.O_CREAT|unix.O_APPEND, 0o640, u.UID)
		return err
	})
	if err != nil {
		j.note("There is no " + logName + ": " + err.Error())
		return
	}
	j.queue = logging.NewQueue(file)
	j.log = logging.ToFile(j.queue)
	for _, text := range j.notes {
		j.log.Warn("note", "text", text)
	}
}

func (j *journal) close() {
	if j.queue != nil {
		j.queue.Close()
	}
}

// userFile writes as its user: root's writes would pass quotas, and keep a setuid bit on the file.
type userFile struct {
	file *os.File
	user identity.Agent
}

func (f userFile) Write(text []byte) (n int, err error) {
	err = f.user.Do(func() (err error) {
		n, err = f.file.Write(text)
		return err
	})
	return n, err
}
