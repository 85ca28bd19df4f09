package killtext

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
)

// submission is what the rest of a text says of the job that was submitted.
type submission struct {
	hive          bool
	overheadBytes uint64 // of Spark's executors; the largest that it gives
}

// These are the words of Hive's client, of Spark's allocator before and from 3.1, and of a command line.
var (
	hiveWords     = []string{"org.apache.hadoop.hive.", "vertexName=Map ", "vertexName=Reducer "}
	sparkOverhead = regexp.MustCompile(`executor container.{0,80}including (\d{1,9} MB) of overhead|` +
		`executor with \d+m of heap \(plus (\d{1,9}m) overhead|executor\.memoryOverhead[=: ]+(\d{1,9}[MGmg]?[Bb]?)\b`)
)

// read takes a part of the text. Parts may overlap.
func (s *submission) read(text []byte) {
	for _, words := range hiveWords {
		s.hive = s.hive || bytes.Contains(text, []byte(words))
	}
	const word, before, after = "verhead", 140, 20 // the expression is too slow for all of a large text
	for at := 0; ; at += len(word) {
		i := bytes.Index(text[at:], []byte(word))
		if i < 0 {
			return
		}
		at += i
		if m := sparkOverhead.FindSubmatch(text[max(at-before, 0):min(at+after, len(text))]); m != nil {
			given := string(bytes.Join(m[1:], nil))
			number, unit := strings.TrimRight(given, " MGmgBb"), strings.Trim(given, "0123456789 Bb")
			s.overheadBytes = max(s.overheadBytes, parseAmount(number, cmp.Or(unit, "m")))
		}
	}
}

func (s *submission) addTo(kill *diagnose.Kill) {
	if s.hive && kill.Job.Framework == framework.Tez {
		kill.Job.Libraries = []string{framework.Hive}
	}
	if kill.Job.Role == framework.Executor && s.overheadBytes < kill.Physical.LimitBytes {
		kill.OverheadBytes = s.overheadBytes
	}
}

// Each framework's master puts one of these before the message that it quotes.
var quotedFor = regexp.MustCompile(`attempt_\d+_\d+_([mr])_\d+_\d+|(ExecutorLostFailure|Lost executor)|` +
	`(TaskAttempt \d+ failed, info)`)

// quotedJob tells the framework and role of a message that has no dump, from the line that leads up to it.
func quotedJob(before string) record.Job {
	if i := strings.LastIndex(before, "Killing container"); i >= 0 { // the end of another's message
		before = before[i:]
	}
	all := quotedFor.FindAllStringSubmatch(before, -1)
	if all == nil || strings.Contains(before, "AM Container") {
		return record.Job{}
	}
	switch m := all[len(all)-1]; {
	case m[1] == "m":
		return record.Job{Framework: framework.MapReduce, Role: framework.Map}
	case m[1] == "r":
		return record.Job{Framework: framework.MapReduce, Role: framework.Reduce}
	case m[2] != "":
		return record.Job{Framework: framework.Spark, Role: framework.Executor}
	}
	return record.Job{Framework: framework.Tez, Role: framework.TezTask}
}
