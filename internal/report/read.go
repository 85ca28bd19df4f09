package report

import (
	"cmp"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"yarnshim/internal/archive"
	"yarnshim/internal/archive/source"
	"yarnshim/internal/archive/spool"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
	"yarnshim/internal/report/replay"
)

// Query says what to sum up.
type Query struct {
	Sources []string
	Range   Range
	User    string // empty for all, as is the next
	Queue   string
	Names   Grouping
	Replay  *replay.Options // nil for none

	NodeSpool string // this node's, for an empty report to point to; may be empty

	Stdin    io.Reader      // what the source "-" reads
	Progress func(Progress) // called often; may be nil
}

// Progress is how far the reading has come.
type Progress struct {
	Containers       int
	Files, FileCount int // of the archive being read; 0 for any other source
}

// Read makes the report. An error means that a source could not even be opened; what goes wrong
// later makes the report partial.
//
// The first copy of a container counts. Spools come first, so that a record which moves to the archive
// meanwhile is not missed. Logs come last, since a job can rewrite its own.
func Read(q Query) (*Report, error) {
	var s sources
	defer s.close()
	openArchive := func(name string) (*archive.Archive, error) { return archive.Open(name, archive.Options{}) }
	for _, name := range q.Sources {
		if err := s.open(name, openArchive); err != nil {
			return nil, err
		}
	}
	r := reader{
		Query: q, tally: newTally(q.Names),
		seed: maphash.MakeSeed(), seen: hashSet{}, duplicates: hashSet{},
	}
	if len(s.logs) > 0 {
		r.stored = hashSet{}
	}
	if q.Replay != nil {
		r.replay = replay.Start(*q.Replay)
	}
	r.remember = len(s.archives)+len(s.logs) > 0
	r.readSpools(s.spools)
	for i, a := range s.archives {
		r.remember = i+1 < len(s.archives) || len(s.logs) > 0
		r.readArchive(a)
	}
	r.remember = false
	r.readLogs(s.logs)
	if r.Containers == 0 {
		r.whyEmpty = r.explainEmpty(s)
	}
	if r.replay != nil {
		r.Report.Replay = r.replay.Finish()
	}
	return r.finish(), nil
}

type reader struct {
	Query
	*tally
	progress Progress
	replay   *replay.Replay

	// No source gives a container twice, so the last one's need not be remembered.
	remember   bool
	seed       maphash.Seed
	seen       hashSet // of runKeys
	duplicates hashSet // likewise
	stored     hashSet // of the ids in spools and archives; nil unless logs follow

	otherUsers, otherQueues nameSet // of containers in the range that the query leaves out
}

type hashSet map[uint64]struct{}

func (s hashSet) has(hash uint64) bool {
	_, found := s[hash]
	return found
}

// runKey tells a container from its relaunch.
type runKey struct {
	id, node string
	started  int64
}

func (r *reader) hashRun(d *diagnose.Diagnosis) uint64 {
	return maphash.Comparable(r.seed, runKey{d.ID, d.Node, d.Started.UnixMilli()})
}

func (r *reader) wantsUser(d *diagnose.Diagnosis) bool { return r.User == "" || r.User == d.User }

func (r *reader) wantsQueue(d *diagnose.Diagnosis) bool {
	return r.Queue == "" || queueName(r.Queue) == queueName(d.Queue)
}

// addDuplicate counts a container once, however many copies it has.
func (r *reader) addDuplicate(d *diagnose.Diagnosis) {
	if r.Range.contains(d.Ended) && r.wantsUser(d) && r.wantsQueue(d) {
		r.duplicates[r.hashRun(d)] = struct{}{}
		r.Duplicates = len(r.duplicates)
	}
}

func (r *reader) addContainer(d *diagnose.Diagnosis, profile *record.Profile) {
	key := r.hashRun(d)
	if r.seen.has(key) {
		r.addDuplicate(d)
		return
	}
	if r.remember {
		r.seen[key] = struct{}{}
	}
	if r.remember && r.stored != nil {
		r.stored[maphash.String(r.seed, d.ID)] = struct{}{}
	}
	switch {
	case !r.Range.contains(d.Ended):
	case !r.wantsUser(d):
		r.otherUsers.add(d.User)
	case !r.wantsQueue(d):
		r.otherQueues.add(queueName(d.Queue))
	default:
		r.add(d)
	}
	if r.replay != nil && r.Range.contains(d.Ended) && checkPlausible(d) == nil { // a node's room depends on all users
		d.ID = truncateName(d.ID)
		r.replay.Add(truncateName(d.Node), d, profile)
	}
	r.progress.Containers++
	if r.Progress != nil {
		r.Progress(r.progress)
	}
}

func (r *reader) addSummary(s *archive.Summary) { r.addContainer(&s.Diagnosis, s.Profile) }

func (r *reader) readRecords(inputs []string, skip func(source.Problem)) {
	r.progress.Files, r.progress.FileCount = 0, 0
	var damage *source.Problem // of the next record
	source.Reader[*archive.Summary]{
		Digest: func(found *record.Record) *archive.Summary {
			s := &archive.Summary{Diagnosis: diagnose.Container(found)}
			if r.replay != nil {
				s.Profile = found.Profile()
			}
			return s
		},
		Keep: func(s *archive.Summary) {
			before := r.Containers
			r.addSummary(s)
			if damage != nil && r.Containers > before { // and not a second copy, or one that the query leaves out
				r.Damaged, r.DamagedExample = r.Damaged+1, cmp.Or(r.DamagedExample, damage)
			}
			damage = nil
		},
		Duplicate: func(s *archive.Summary) { r.addDuplicate(&s.Diagnosis) },
		Spool:     r.readDrops,
		Stdin:     r.Stdin,
		Problem: func(p source.Problem) {
			if p.Skipped {
				skip(p)
			} else if p.DamagedLines {
				damage = &p
			}
		},
	}.Read(inputs...)
}

func (r *reader) readSpools(dirs []string) {
	var all []string
	for _, dir := range dirs {
		files, err := spool.Files(dir)
		r.skipOnError(dir, err)
		all = append(all, files...)
		if err == nil {
			r.readDrops(dir)
		}
	}
	r.readRecords(all, func(p source.Problem) {
		if _, err := os.Lstat(p.Source); !errors.Is(err, fs.ErrNotExist) { // or else it has just been archived
			r.skip(p)
		}
	})
}

func (r *reader) readDrops(spoolDir string) {
	drops, err := spool.Dropped(spoolDir)
	r.skipOnError(spoolDir, err)
	r.noteDropped(slices.DeleteFunc(drops, func(d spool.Drop) bool {
		day, _ := time.Parse(time.DateOnly, d.Day)
		return !r.Range.overlapsDay(day)
	}).Total())
}

// readLogs does not count a damaged log as a gap if a spool or an archive had its container.
func (r *reader) readLogs(inputs []string) {
	r.readRecords(inputs, func(p source.Problem) {
		if p.Container == "" || !r.stored.has(maphash.String(r.seed, p.Container)) {
			r.skip(p)
		}
	})
}

func (r *reader) readArchive(a namedArchive) {
	query := archive.Query{From: r.Range.From, To: r.Range.To, Flaw: r.skipOnError}
	query.Progress = func(done, total int) { r.progress.Files, r.progress.FileCount = done, total }
	err := r.readSummaries(a, query)
	if err == nil {
		var records int64
		records, err = a.Dropped(query)
		r.noteDropped(records)
	}
	r.skipOnError(a.name, err)
}

// readSummaries lets the replay of each node go ahead as soon as no source can have more of it.
func (r *reader) readSummaries(a namedArchive, query archive.Query) error {
	if r.replay == nil {
		return a.Summaries(query, func(d *diagnose.Diagnosis) { r.addContainer(d, nil) })
	}
	r.replay.Hold()
	return a.ByNode(query, r.addSummary, func() {
		if !r.remember {
			r.replay.Flush()
		}
	})
}

// noteDropped keeps a lower bound, since an archive repeats the counts of its spools.
func (r *reader) noteDropped(records int64) { r.RecordsDropped = max(r.RecordsDropped, records) }

func (r *reader) skipOnError(name string, err error) {
	if err != nil {
		r.skip(source.Problem{Source: name, Message: err.Error(), Skipped: true})
	}
}
