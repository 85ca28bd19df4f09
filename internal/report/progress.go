package report

import (
	"fmt"
	"io"
	"time"
)

// ProgressPrinter shows the progress of a long read, and nothing of a short one.
type ProgressPrinter struct {
	out      io.Writer
	terminal bool
	now      func() time.Time
	last     time.Time
	drawn    bool
}

// NewProgressPrinter rewrites one line each second on a terminal. Elsewhere it adds a line every 10 s.
func NewProgressPrinter(out io.Writer, terminal bool, now func() time.Time) *ProgressPrinter {
	return &ProgressPrinter{out: out, terminal: terminal, now: now, last: now()}
}

// Show may be called for every container.
func (m *ProgressPrinter) Show(p Progress) {
	every, end := 10*time.Second, "\n"
	if m.terminal {
		every, end = time.Second, ""
	}
	if m.now().Sub(m.last) < every {
		return
	}
	m.Clear()
	m.last, m.drawn = m.now(), m.terminal
	if p.FileCount > 0 {
		end = fmt.Sprintf(", in %s of %s%s", withCommas(p.Files), countOf(p.FileCount, "file"), end)
	}
	fmt.Fprint(m.out, "Read ", countOf(p.Containers, "container"), end)
}

// Clear takes the line off a terminal.
func (m *ProgressPrinter) Clear() {
	if m.drawn {
		fmt.Fprint(m.out, "\r\x1b[K")
	}
	m.drawn = false
}
