package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"yarnshim/internal/archive/compressed"
	"yarnshim/internal/record"
)

var errNotRegular = errors.New("it is a link, a pipe or a device, " +
	"and in a log folder only a plain file is a record")

// readPath reads what the user named. That may be a link or a pipe, unless a job could have put it there.
func (f finder) readPath(path string) {
	if isRecordFile(path) && isContainer(folderName(path)) {
		f.readRegularFile(path)
		return
	}
	if info, err := os.Lstat(path); err == nil && !info.IsDir() && isApplication(folderName(path)) {
		f.readRegularFile(path)
		return
	}
	if isFolder(path) {
		if f.readFolder(path, path) == 0 {
			f.skip(path, errNoRecords)
		}
		return
	}
	file, err := os.Open(path)
	if err != nil {
		f.skip(path, err)
		return
	}
	defer file.Close()
	f.readText(path, file)
}

func isRecordFile(path string) bool {
	return record.IsFileName(compressed.TrimSuffix(filepath.Base(path)))
}

func folderName(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return filepath.Base(filepath.Dir(path))
}

func (f finder) readRegularFile(path string) {
	if isRecordFile(path) {
		f = f.forContainer(folderName(path))
	} else {
		f = f.forContainer(compressed.TrimSuffix(filepath.Base(path)))
	}
	file, err := openRegular(path)
	if err != nil {
		f.skip(path, err)
		return
	}
	defer file.Close()
	f = f.restrictToApplication(path)
	if !isRecordFile(path) {
		f.readText(path, file)
		return
	}
	text, err := decode(file)
	if err == nil {
		err = f.readRecords(path, folderName(path), text)
	}
	f.skipOnError(path, err)
}

// applicationOf names the application whose folder is, or is above, dir. It is empty if there is none.
func applicationOf(dir string) string {
	absolute, _ := filepath.Abs(dir)
	for folder := range strings.SplitSeq(absolute, "/") {
		if isApplication(folder) {
			return folder
		}
	}
	return ""
}

// restrictToApplication skips other applications' records in an application's folder, which its user can write.
func (f finder) restrictToApplication(path string) finder {
	application := applicationOf(filepath.Dir(path))
	if application == "" {
		return f
	}
	restricted := f
	restricted.found = func(source string, r *record.Record, flaw error) {
		if id, ok := parseID(r.Start.ID); ok && id.Application != application {
			f.skip(source, fmt.Errorf("it claims to be a record of another application, %s", id.Application))
		} else {
			f.found(source, r, flaw)
		}
	}
	return restricted
}

func openRegular(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if errors.Is(err, syscall.ELOOP) {
		return nil, errNotRegular
	} else if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, errNotRegular
	}
	return file, nil
}
