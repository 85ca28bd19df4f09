// Package archive keeps finished records in HDFS or a folder, as two tables of gzipped JSON Lines
// that Spark and Hive can read as they are. docs/archive.md describes the layout.
//
// A file is only ever replaced whole, by one that holds all that it held. So at every moment each
// table has a container once or not at all.
package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"yarnshim/internal/record"
)

const (
	// DefaultDir is the archive of a node that names no other.
	DefaultDir = "/var/lib/yarnshim/archive"
	// DefaultTimeout bounds one call to HDFS.
	DefaultTimeout = 20 * time.Second
)

// ErrNotArchive says that a place is missing, or is something other than an archive.
var ErrNotArchive = errors.New("it is not a yarnshim archive")

// Options say how to reach HDFS. The zero value uses the caller's name or Kerberos ticket.
type Options struct {
	Keytab    string
	Principal string // with Keytab; by default its first
	Timeout   time.Duration
}

// store is a tree of files. Names are relative to its top, with slashes.
type store interface {
	list(dir string) ([]string, error) // in order
	exists(name string) (bool, error)
	read(name string) ([]byte, error)
	mkdirAll(dir string) error
	// touch makes an empty file, unless it is there.
	touch(name string) error
	// replace writes a file in the folder stage, and once it is durable renames it over name.
	// If stage is gone by then, name stays as it was.
	replace(stage, name string, data []byte) error
	removeAll(name string) error
	// sub opens a folder as a store of its own.
	sub(dir string) (store, error)
	close()
}

// Archive is an open archive, for one goroutine.
type Archive struct {
	location string
	store    store
	timeout  time.Duration
}

// IsURL tells a URL from a local path.
func IsURL(location string) bool { return urlStart.MatchString(location) }

var urlStart = regexp.MustCompile(`^\s*[a-zA-Z][a-zA-Z0-9]*:/`)

// CheckLocation refuses what is neither a local path nor a URL that Open can follow.
func CheckLocation(location string) error {
	_, err := parseLocation(location)
	return err
}

// parseLocation gives a local path the scheme "file".
func parseLocation(location string) (*url.URL, error) {
	if location != "" && !IsURL(location) {
		return &url.URL{Scheme: "file", Path: location}, nil
	}
	u, err := url.Parse(location)
	if err != nil || u.Path == "" || u.User != nil || strings.ContainsAny(location, "?#") ||
		u.Scheme != "hdfs" && (u.Scheme != "file" || u.Host != "") {
		return nil, fmt.Errorf("%q is not a place for an archive; "+
			"use a folder, hdfs://namenode:8020/yarnshim or hdfs:///yarnshim", location)
	}
	return u, nil
}

// Open opens the archive at a local path or an hdfs:// URL.
func Open(location string, o Options) (*Archive, error) { return open(location, o, false) }

// Create is Open, but makes the archive if it is not there.
func Create(location string, o Options) (*Archive, error) { return open(location, o, true) }

func open(location string, o Options, create bool) (a *Archive, err error) {
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	a = &Archive{location: strings.TrimSuffix(location, "/"), timeout: o.Timeout}
	switch u, invalid := parseLocation(location); {
	case invalid != nil:
		return nil, invalid
	case u.Scheme == "file":
		a.store, err = openLocal(u.Path, create)
	default:
		a.store, err = openHDFS(u, o)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	if create {
		err = a.checkOrWriteFormat()
	} else {
		err = a.checkFormat()
	}
	if err != nil {
		a.Close()
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return a, nil
}

func (a *Archive) checkOrWriteFormat() error {
	err := a.checkFormat()
	if errors.Is(err, ErrNotArchive) {
		if err = a.store.mkdirAll("."); err == nil {
			err = a.store.touch(formatName)
		}
	}
	return err
}

func (a *Archive) checkFormat() error {
	names, err := a.list(".")
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(names, func(n string) bool {
		return IsFormatFile(n) && n != formatName
	}):
		return record.ErrNewer
	case !slices.Contains(names, formatName):
		return ErrNotArchive
	}
	return nil
}

// Close ends the connection, which while open calls the NameNode every second.
func (a *Archive) Close() { a.store.close() }

func (a *Archive) fullName(name string) string { return a.location + "/" + name }

// list takes a missing folder for an empty one.
func (a *Archive) list(dir string) ([]string, error) {
	names, err := a.store.list(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}
