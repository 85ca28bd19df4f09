package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// usersDir has a folder for each user who gets a copy of their own records. An operator makes the folder, and decides
// by its group or its default ACL who may read it. Each is an archive of its own.
const usersDir = "users"

// OpenFor is Open, but gives a caller who may not read the archive its copy of one user's records.
func OpenFor(user, location string, o Options) (*Archive, error) {
	a, err := Open(location, o)
	if !errors.Is(err, fs.ErrPermission) || strings.ContainsAny(user, "/%") {
		return a, err
	}
	own := strings.TrimSuffix(location, "/") + "/" + usersDir + "/" + user
	if a, ownErr := Open(own, o); ownErr == nil {
		return a, nil
	}
	return nil, fmt.Errorf("%w, and %s has no records that you may read; an operator can set that folder up", err, own)
}

// withUser runs work on one user's copy.
func (a *Archive) withUser(user string, work func(*Archive) error) error {
	dir := path.Join(usersDir, user)
	sub, err := a.store.sub(dir)
	if err != nil {
		return err
	}
	own := &Archive{location: a.fullName(dir), store: sub, timeout: a.timeout}
	defer own.Close()
	if err := own.checkOrWriteFormat(); err != nil {
		return err
	}
	return work(own)
}

// copyToUsers stores a batch again for those of its users who have a folder. A copy that cannot be written is handed
// to flaw and left out, so that it cannot fill the spool. After an error that may pass, the records stay there.
func (a *Archive) copyToUsers(b batch, flaw func(file string, err error)) error {
	users, err := a.list(usersDir)
	if errors.Is(err, fs.ErrPermission) {
		flaw(a.fullName(usersDir), err)
	} else if err != nil {
		return err
	}
	for _, user := range users {
		own := b.ofUser(user)
		if len(own.nodeDays) == 0 {
			continue
		}
		err := a.withUser(user, func(a *Archive) error { return a.addBatch(own, flaw) })
		if errors.As(err, &transientError{}) {
			return err
		} else if err != nil {
			flaw(a.fullName(path.Join(usersDir, user)), fmt.Errorf("this user's copy lacks some records: %w", err))
		}
	}
	return nil
}
