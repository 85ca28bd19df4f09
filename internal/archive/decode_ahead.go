package archive

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// decodeAhead decodes a few files at once, and visits their summaries in order, on the caller's goroutine.
// A replay needs that to use a second core, since profiles are slow to decode. Unlike readSummaries, it holds those
// files' summaries whole. A damaged file is read again with readParts, which says what is wrong with it.
func (a *Archive) decodeAhead(files []string, q Query, visit func(file string, s *Summary)) error {
	const ahead = 3
	var pending []chan []*Summary // of files[done:]; each gives nil if its file is damaged
	for done, file := range files {
		for len(pending) <= ahead && done+len(pending) < len(files) {
			next := files[done+len(pending)]
			p, err := a.store.read(next)
			if hdfsDown(err) {
				return fmt.Errorf("%s: %w", a.fullName(next), err)
			}
			decoded := make(chan []*Summary, 1)
			pending = append(pending, decoded)
			go func() { decoded <- summariesIfUndamaged(p, err) }()
		}
		summaries := <-pending[0]
		pending = slices.Delete(pending, 0, 1)
		if summaries == nil {
			if err := a.readParts([]string{file}, q, func(_ string, p part) (flaw error) {
				summaries, flaw = p.summaries()
				return flaw
			}); err != nil {
				return err
			}
		}
		for _, s := range summaries {
			visit(file, s)
		}
	}
	return nil
}

func summariesIfUndamaged(p part, readErr error) []*Summary {
	if summaries, flaw := p.summaries(); readErr == nil && flaw == nil {
		return summaries
	}
	return nil
}

func (p part) summaries() (list []*Summary, flaw error) {
	flaw = p.lines(func(line []byte) error {
		s := &Summary{}
		if err := json.Unmarshal(line, s); err != nil || s.Outcome == "" {
			return cmp.Or(err, errNoSummary)
		}
		list = append(list, s)
		return nil
	})
	return list, flaw
}
