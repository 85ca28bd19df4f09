package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"yarnshim/cgroup"
	"yarnshim/internal/executor/signals"
	"yarnshim/internal/testutil/testenv"
)

func open(t *testing.T) Dir {
	d, err := Open(t.TempDir()+"/state", false)
	testenv.Must(t, err)
	return d
}

func fixture(t testing.TB) []byte {
	text, err := os.ReadFile("testdata/format-1")
	testenv.Must(t, err)
	return text
}

// Every later release must read this file, and note a stop where a supervisor of this release looks for it.
func TestFormat1(t *testing.T) {
	d := open(t)
	testenv.Must(t, os.WriteFile(d.path+"/container_1", fixture(t), 0o600))
	e, err := d.Find("container_1")
	testenv.Must(t, err)
	defer e.Close()
	want := Container{"nobody", "alice", 990, 985, "/d/c.pid", 41, 5 * time.Second, 42, &cgroup.Place{
		Memory:  cgroup.Site{Base: "/m", Name: "c", Device: 36, Inode: 900},
		Freezer: cgroup.Site{Base: "/f", Pool: "yarnshim", Transient: true, Name: "c"}, Adopted: true,
	}, true, true, signals.Process{}, false, false}
	if !reflect.DeepEqual(e.Container, want) || e.Stop() != (Stop{Term: true}) {
		t.Errorf("got %+v, %+v", e.Container, e.Stop())
	}
	testenv.Must(t, e.RecordSignal(unix.SIGKILL))
	if text, _ := os.ReadFile(d.path + "/container_1"); string(text) != strings.Replace(string(fixture(t)), "kill 0",
		"kill 1", 1) {
		t.Errorf("after a note: %s", text)
	}
}

func TestEntryIsAnOrphanOnceItsLockIsGone(t *testing.T) {
	d := open(t)
	e, err := d.Create("container_1", Container{Leader: 7})
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(d.path+"/container_2", []byte("yarnshim-state 2\nwho knows"), 0o600))
	for _, want := range []bool{false, true} {
		var seen []bool
		testenv.Must(t, d.Each(nil, func(e *Entry, orphan bool) { seen = append(seen, orphan == want && e.Leader == 7) }))
		if !reflect.DeepEqual(seen, []bool{true}) {
			t.Errorf("orphan %v: saw %v", want, seen)
		}
		e.Close()
	}
	if _, err := d.Find("container_2"); !errors.Is(err, ErrNewer) {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestOnlyASupervisorThatIsLockedAndOnTimeIsWorking(t *testing.T) {
	heartbeatAged := func(seconds int64) func(*Entry) {
		return func(e *Entry) { testenv.Must(t, e.setField(heartbeatAt, fmt.Sprintf("%012d", uptime()-seconds))) }
	}
	for name, c := range map[string]struct {
		change  func(*Entry)
		working bool
	}{
		"on time":       {func(*Entry) {}, true},
		"late":          {heartbeatAged(5), false},
		"noted as late": {heartbeatAged(2 * uptime()), false},
		"ending":        {(*Entry).StopHeartbeat, false},
		"dead":          {(*Entry).Close, false},
		"half written":  {func(e *Entry) { _, _ = e.file.WriteString(`{"leader":4`) }, false},
		"very long": {func(e *Entry) {
			e.PIDFile = strings.Repeat("x", 10_000)
			testenv.Must(t, e.Save())
		}, false},
	} {
		d := open(t)
		e, err := d.Create("container_1", Container{Leader: 42, Cgroup: &cgroup.Place{Memory: cgroup.Site{Name: `"leader":7,`}}})
		testenv.Must(t, err)
		testenv.Must(t, e.setField(heartbeatAt, fmt.Sprintf("%012d", uptime()+3600))) // however slowly this test runs
		c.change(e)
		var got []string
		testenv.Must(t, d.Each(func(_ string, leader int) { got = append(got, fmt.Sprint(true, leader)) },
			func(e *Entry, _ bool) { got = append(got, fmt.Sprint(false, e.Leader)) }))
		if want := []string{fmt.Sprint(c.working, 42)}; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: working, and its leader: %q, want %q", name, got, want)
		}
		e.Close()
	}
}

func FuzzLeaderIsFoundAsByDecoding(f *testing.F) {
	f.Add(`"leader":7,`, `\"leader":8}`, 42)
	f.Fuzz(func(t *testing.T, user, cgroupName string, leader int) {
		line, err := json.Marshal(Container{User: user, Leader: leader, Cgroup: &cgroup.Place{Memory: cgroup.Site{Name: cgroupName}}})
		testenv.Must(t, err)
		text := strings.Replace(header, "000000000000", "000000000001", 1) + string(line) + "\n"
		if got := leaderIfWorking([]byte(text), 1); got != leader {
			t.Errorf("found %d in %s", got, text)
		}
		leaderIfWorking([]byte(text+user), 1) // must not panic
	})
}

func TestClaimLastsUntilItsSignalOrExpiry(t *testing.T) {
	d := open(t)
	for pid := range 3 {
		d.ReservePID(pid)
	}
	d.ReleasePID(0)
	old := time.Now().Add(-reservationLife - time.Minute)
	testenv.Must(t, os.Chtimes(d.reservationPath(1), old, old))
	testenv.Must(t, d.Each(nil, nil))
	if d.PIDIsReserved(0) || d.PIDIsReserved(1) || !d.PIDIsReserved(2) {
		t.Errorf("claimed: %v %v %v", d.PIDIsReserved(0), d.PIDIsReserved(1), d.PIDIsReserved(2))
	}
}

func TestFolderThatOthersCanWriteIsRefused(t *testing.T) {
	shared := testenv.SharedDir(t)
	testenv.Must(t, os.Symlink(t.TempDir(), shared+"/link"))
	for path, privileged := range map[string]bool{shared: false, shared + "/link": false, shared + "/new": true} {
		if _, err := Open(path, privileged); err == nil || testenv.Exists(shared+"/new") {
			t.Errorf("%s was accepted", path)
		}
	}
}

func TestFileCutOffAnywhereGivesAnEarlierState(t *testing.T) {
	text, random := fixture(t), rand.New(rand.NewPCG(1, 2))
	for range 200 {
		c, err := parse(text[:random.IntN(len(text))])
		if err != nil || c != (Container{}) && (c.Leader != 42 || c.OverLimit != (c.Cgroup != nil)) {
			t.Fatalf("got %+v, %v", c, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(fixture(f))
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, _ := parse(text); c != (Container{}) && !strings.HasPrefix(string(text), formatLine) {
			t.Errorf("another format gave %+v", c)
		}
	})
}
