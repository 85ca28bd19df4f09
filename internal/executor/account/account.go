// Package account looks up users and groups. A static program cannot load NSS modules, so it asks
// getent and id, which know LDAP and SSSD accounts too.
package account

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"yarnshim/internal/executor/identity"
)

// Directory answers within Timeout, or fails.
type Directory struct{ Timeout time.Duration }

// Account is a user's entry.
type Account struct {
	Name string // as the directory spells it, which can differ in case or domain from what was asked
	identity.User
}

// User finds a user by name, with all of its groups.
func (d Directory) User(name string) (Account, error) {
	key, numeric := name, strings.Trim(name, "+- \t0123456789") == ""
	if numeric { // getent would take it for a uid; id tries it as a name first
		var err error
		if key, err = d.lookUp("user", name, "/usr/bin/id", "-u"); err != nil {
			return Account{}, err
		}
	}
	var groups string
	var groupsErr error
	var asking sync.WaitGroup
	askGroups := func(name string) { groups, groupsErr = d.lookUp("user", name, "/usr/bin/id", "-G") }
	asking.Go(func() { askGroups(name) })
	a, err := d.passwd(key)
	asking.Wait()
	switch {
	case err != nil:
		return a, err
	case numeric && a.Name != name:
		return a, notFound("user", name)
	case a.Name != name: // groups list their members as the directory spells them
		askGroups(a.Name)
	}
	if groupsErr != nil {
		return a, groupsErr
	}
	a.Groups, err = ids(strings.Fields(groups)...)
	return a, err
}

// Owner finds a user by uid, without its groups.
func (d Directory) Owner(uid int) (Account, error) { return d.passwd(strconv.Itoa(uid)) }

func (d Directory) passwd(key string) (Account, error) {
	line, err := d.lookUp("user", key, "/usr/bin/getent", "passwd")
	if err != nil {
		return Account{}, err
	}
	fields := append(strings.Split(line, ":"), "", "", "")
	numbers, err := ids(fields[2], fields[3])
	if err != nil {
		return Account{}, fmt.Errorf("look up user %q: %w", key, err)
	}
	return Account{fields[0], identity.User{UID: numbers[0], GID: numbers[1]}}, nil
}

// UID finds a user's uid by name.
func (d Directory) UID(name string) (int, error) {
	a, err := d.passwd(name)
	return a.UID, err
}

// GroupID finds a group by its name or its number.
func (d Directory) GroupID(name string) (int, error) {
	line, err := d.lookUp("group", name, "/usr/bin/getent", "group")
	if err != nil {
		return 0, err
	}
	numbers, err := ids(append(strings.Split(line, ":"), "", "")[2])
	if err != nil {
		return 0, fmt.Errorf("look up group %q: %w", name, err)
	}
	return numbers[0], nil
}

func ids(texts ...string) (numbers []int, err error) {
	for _, text := range texts {
		n, err := strconv.ParseUint(text, 10, 32)
		if err != nil || n == 1<<32-1 { // the system calls read -1 as "stay root"
			return nil, fmt.Errorf("%q is not a usable id", text)
		}
		numbers = append(numbers, int(n))
	}
	return numbers, nil
}

// ErrNotFound marks an answer of "no such name". A directory that is down can give that answer too.
var ErrNotFound = errors.New("was not found")

func notFound(kind, name string) error {
	return fmt.Errorf("%s %q %w; create it on this node, correct the name, or check SSSD or LDAP",
		kind, name, ErrNotFound)
}

// lookUp runs a look-up with the process's own credentials. Run as the caller, it could be traced and made to lie.
func (d Directory) lookUp(kind, name, program, option string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), d.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, option, "--", name)
	cmd.Env, cmd.Dir, cmd.WaitDelay = []string{}, "/", time.Second
	out, err := cmd.Output()
	var exit *exec.ExitError
	switch {
	case err == nil:
		return strings.TrimSpace(string(out)), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("the look-up of %s %q took over %s; check SSSD or LDAP, or raise lookup.timeout",
			kind, name, d.Timeout)
	// As getent and id say it.
	case errors.As(err, &exit) && (exit.ExitCode() == 2 || exit.ExitCode() == 1 && option == "-u"):
		return "", notFound(kind, name)
	}
	return "", fmt.Errorf("look up %s %q with %s: %w", kind, name, program, err)
}
