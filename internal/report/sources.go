package report

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"yarnshim/internal/archive"
	"yarnshim/internal/archive/spool"
	"yarnshim/internal/record"
)

type sources struct {
	spools, logs []string
	archives     []namedArchive
}

type namedArchive struct {
	name string
	*archive.Archive
}

func (s *sources) open(name string, openArchive func(string) (*archive.Archive, error)) error {
	if name == "-" {
		s.logs = append(s.logs, name)
		return nil
	}
	a, err := openArchive(name)
	if err == nil {
		s.archives = append(s.archives, namedArchive{name, a})
		return nil
	} else if archive.IsURL(name) || !errors.Is(err, archive.ErrNotArchive) {
		return err
	}
	if _, err := os.Stat(name); err != nil {
		return err
	}
	if isSpool(name) {
		s.spools = append(s.spools, name)
	} else {
		s.logs = append(s.logs, name)
	}
	return nil
}

func (s *sources) close() {
	for _, a := range s.archives {
		a.Close()
	}
}

// isSpool is true of a folder that shows nothing but spooled records, and so of one that has been drained.
func isSpool(dir string) bool {
	entries, err := os.ReadDir(dir)
	files, _ := spool.Files(dir)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") })
	return err == nil && len(entries) == len(files) &&
		!slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == record.FileName })
}
