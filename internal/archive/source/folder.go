package source

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yarnshim/internal/archive"
	"yarnshim/internal/archive/compressed"
	"yarnshim/internal/archive/spool"
	"yarnshim/internal/record"
)

var (
	errNoRecords    = errors.New("there is no " + record.FileName + " in it, at any depth")
	errPacked       = errors.New("it may hold records, and is not read; unpack it")
	errLinkedFolder = errors.New("it is a link to a folder elsewhere, and is not followed; give it by itself")
	errArchive      = errors.New("it is an archive; give it to report by itself, or to explain with --archive")
)

// readFolder reads a tree without following links, and returns how many things it read or reported.
// All else in a container's own folder is the job's, and is left alone.
func (f finder) readFolder(top, dir string) (tried int) {
	owner := folderName(filepath.Join(dir, record.FileName))
	entries, err := os.ReadDir(dir)
	if err != nil {
		f.forContainer(owner).skip(dir, err)
		tried++
	}
	has := func(isName func(string) bool) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isName(e.Name()) }) &&
			applicationOf(dir) == ""
	}
	ownedByJob := isContainer(owner)
	if !ownedByJob && has(archive.IsFormatFile) {
		f.skip(dir, errArchive)
		return 1
	} else if !ownedByJob && has(spool.IsDropCount) {
		f.spool(dir)
	}
	for _, entry := range entries {
		switch name, unpacked := entry.Name(), compressed.TrimSuffix(entry.Name()); {
		case ownedByJob && !isRecordFile(name), name[0] == '.' && !entry.IsDir():
		case entry.IsDir() && !ownedByJob:
			tried += f.readFolder(top, filepath.Join(dir, name))
		// "yarn logs -out" names files after containers.
		case strings.Contains(name, ".jsonl") || isContainer(unpacked),
			isJSONFile(entry) && mayBeRecord(filepath.Join(dir, name)):
			f.readRegularFile(filepath.Join(dir, name))
			tried++
		case slices.Contains([]string{".tar", ".tgz", ".zip"}, filepath.Ext(unpacked)):
			f.skip(filepath.Join(dir, name), errPacked)
			tried++
		case entry.Type() == fs.ModeSymlink && isFolderOutside(top, filepath.Join(dir, name)):
			f.skip(filepath.Join(dir, name), errLinkedFolder)
			tried++
		}
	}
	return tried
}

func isJSONFile(entry fs.DirEntry) bool {
	suffix := strings.ToLower(filepath.Ext(compressed.TrimSuffix(entry.Name())))
	return entry.Type().IsRegular() && (suffix == ".json" || suffix == ".ndjson")
}

// mayBeRecord tells a record that was saved as JSON from any other JSON, which is passed over in silence.
// It is true of a file that cannot be read, so that the caller reports that.
func mayBeRecord(path string) bool {
	file, err := openRegular(path)
	if err != nil {
		return true
	}
	defer file.Close()
	text, err := decode(file)
	if err != nil {
		return true
	}
	head, err := io.ReadAll(io.LimitReader(text, bufferBytes))
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	return err != nil || record.IsStartLine(first)
}

func isFolderOutside(top, link string) bool {
	resolve := func(path string) string {
		path, _ = filepath.Abs(path)
		path, _ = filepath.EvalSymlinks(path)
		return path
	}
	relative, _ := filepath.Rel(resolve(top), resolve(link))
	return isFolder(link) && !filepath.IsLocal(relative)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
