package logging

import (
	"io"
	"slices"
	"time"

	"yarnshim/internal/identity"
)

// Queue is a writer that never blocks, so that a hung disk or an unread pipe cannot stall the guard.
// It drops what does not fit, and ignores errors: a failure to log never fails a job.
type Queue struct {
	pending chan []byte
	done    chan struct{}
}

// NewQueue starts writing to w in the background, until Close.
func NewQueue(w io.Writer) *Queue { return NewQueueAs(identity.User{}, w) }

// NewQueueAs writes as u: root's writes would pass quotas, and keep a setuid bit on the file. It keeps one
// thread for that, because a process that needs a new one when the node is out of pids dies.
func NewQueueAs(u identity.User, w io.Writer) *Queue {
	q := &Queue{make(chan []byte, 64), make(chan struct{})}
	go func() {
		defer close(q.done)
		_ = u.Do(func() error {
			for text := <-q.pending; text != nil; text = <-q.pending {
				_, _ = w.Write(text)
			}
			return nil
		})
	}()
	return q
}

func (q *Queue) Write(text []byte) (int, error) {
	q.offer(slices.Clone(text))
	return len(text), nil
}

// Close waits a little for what is queued. Later writes are dropped.
func (q *Queue) Close() {
	q.offer(nil)
	select {
	case <-q.done:
	case <-time.After(2 * time.Second):
	}
}

func (q *Queue) offer(text []byte) {
	select {
	case q.pending <- text:
	default:
	}
}
