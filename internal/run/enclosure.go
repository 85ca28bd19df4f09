package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	systemd "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"

	"yarnshim/cgroup"
	"yarnshim/internal/guard"
	"yarnshim/internal/logging"
	"yarnshim/procfs"
)

// enclosure is what holds the command's processes.
type enclosure struct {
	container guard.Container
	group     *cgroup.Group // nil when following the process tree
	place     cgroup.Place
	stepBack  func() error // nil unless we had to leave our own cgroup
}

// enclose makes a cgroup beneath our own, or else in a scope that systemd delegates to us.
// Failing both it follows the process tree, and says so.
func enclose(log logging.Logger) enclosure {
	name := fmt.Sprintf("yarnshim-run-%d", os.Getpid())
	layout, err := discover()
	if err == nil {
		var e enclosure
		if e, err = create(layout.Beneath(name)); err != nil && layout.V2 {
			if e, err = fromLeaf(name); err != nil {
				e, err = inScope(name)
			}
		}
		if err == nil {
			return e
		}
	}
	log.Warn("no cgroup could be made; "+guard.TreeCaveat, "reason", err)
	return enclosure{container: guard.Tree{Root: os.Getpid()}}
}

func discover() (cgroup.Layout, error) { return cgroup.Discover(procfs.FS{Root: "/proc"}) }

func create(place cgroup.Place) (enclosure, error) {
	group, err := cgroup.Create(&place)
	return enclosure{container: group, group: group, place: place}, err
}

// inScope moves this process to a new scope, which systemd removes with all that it contains when we exit.
func inScope(name string) (enclosure, error) {
	if err := askForScope(name + ".scope"); err != nil {
		return enclosure{}, fmt.Errorf("our cgroup cannot have children, and systemd gave no scope: %w", err)
	}
	return fromLeaf(name)
}

// fromLeaf works in a v2 cgroup that we have to ourselves, by stepping out of the way first.
func fromLeaf(name string) (enclosure, error) {
	layout, err := discover()
	if err != nil {
		return enclosure{}, err
	}
	back, err := layout.StepAside(name + "-supervisor")
	if err != nil {
		return enclosure{}, err
	}
	e, err := create(layout.Beneath(name))
	if e.stepBack = back; err != nil {
		return enclosure{}, errors.Join(err, back())
	}
	return e, nil
}

func askForScope(unit string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	connect := systemd.NewSystemdConnectionContext
	if os.Geteuid() != 0 {
		connect = connectAsUser
	}
	manager, err := connect(ctx)
	if err != nil {
		return err
	}
	defer manager.Close()
	done := make(chan string, 1)
	delegate := systemd.Property{Name: "Delegate", Value: dbus.MakeVariant(true)}
	_, err = manager.StartTransientUnitContext(ctx, unit, "fail", []systemd.Property{systemd.PropPids(uint32(os.Getpid())), delegate}, done)
	if err != nil {
		return err
	}
	select {
	case result := <-done:
		if result != "done" {
			return errors.New("the scope's start ended as " + result)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// connectAsUser finds the user's bus, but never starts one as the library's default would.
func connectAsUser(ctx context.Context) (*systemd.Conn, error) {
	return systemd.NewConnection(func() (*dbus.Conn, error) {
		bus, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
		if err == nil {
			err = bus.Auth(nil)
		}
		if err == nil {
			err = bus.Hello()
		}
		return bus, err
	})
}

func (e enclosure) leave(log logging.Logger) {
	if e.group == nil {
		return
	}
	e.group.Close()
	err := e.place.Remove(time.Minute)
	if err == nil && e.stepBack != nil {
		err = e.stepBack()
	}
	if err != nil {
		log.Warn("cannot remove the command's cgroup", "error", err)
	}
}
