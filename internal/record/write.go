package record

import (
	"encoding/json"
	"fmt"
)

// Line is one line of a record. It has exactly one of the parts.
type Line struct {
	Format int     `json:"format,omitempty"` // with Start
	Start  *Start  `json:"start,omitempty"`
	Job    *Job    `json:"job,omitempty"`
	Sample *Sample `json:"sample,omitempty"`
	Split  *Split  `json:"split,omitempty"`
	JVM    *JVM    `json:"jvm,omitempty"`
	Event  *Event  `json:"event,omitempty"`
	End    *End    `json:"end,omitempty"`
}

// Append adds the line's text to a buffer.
func (l Line) Append(text []byte) []byte {
	if l.Start != nil {
		l.Format = Format
	}
	line, err := json.Marshal(l)
	if err != nil { // only a number that is not finite, or a year past 9999
		panic(fmt.Sprintf("a record's line cannot be written: %v", err))
	}
	return append(append(text, line...), '\n')
}

// Add puts the line's part into r. Call Sort after the last.
func (r *Record) Add(l Line) {
	switch {
	case l.Start != nil:
		r.Start = *l.Start
	case l.Job != nil:
		r.Job = *l.Job
	case l.Sample != nil:
		r.Samples = append(r.Samples, *l.Sample)
	case l.Split != nil:
		r.Splits = append(r.Splits, *l.Split)
	case l.JVM != nil:
		r.JVMs = append(r.JVMs, *l.JVM)
	case l.Event != nil:
		r.Events = append(r.Events, *l.Event)
	case l.End != nil:
		r.End = l.End
	}
}

// Marshal returns the whole record's text.
func (r *Record) Marshal() []byte {
	text := Line{Start: &r.Start}.Append(nil)
	text = Line{Job: &r.Job}.Append(text)
	for i := range r.Samples {
		text = Line{Sample: &r.Samples[i]}.Append(text)
	}
	for i := range r.Splits {
		text = Line{Split: &r.Splits[i]}.Append(text)
	}
	for i := range r.JVMs {
		text = Line{JVM: &r.JVMs[i]}.Append(text)
	}
	for i := range r.Events {
		text = Line{Event: &r.Events[i]}.Append(text)
	}
	if r.End != nil {
		text = Line{End: r.End}.Append(text)
	}
	return text
}
