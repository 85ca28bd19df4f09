package e2e

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"yarnshim/e2e/internal/firstrelease"
	"yarnshim/internal/testutil/sourcetest"
	"yarnshim/internal/testutil/testenv"
)

// localUser is an account that every system has.
type localUser struct {
	t        *testing.T
	name     string
	uid, gid int
}

func lookUpUser(t *testing.T, name string) localUser {
	found, err := user.Lookup(name)
	if err != nil {
		testenv.Missing(t, "%v", err)
	}
	uid, errUID := strconv.Atoi(found.Uid)
	gid, errGID := strconv.Atoi(found.Gid)
	testenv.Must(t, errors.Join(errUID, errGID))
	return localUser{t, name, uid, gid}
}

func (u localUser) run(args ...string) (stdout, stderr string, status int) {
	var out, complaints strings.Builder
	cmd := exec.CommandContext(callContext(u.t), args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = "/", []string{"PATH=/usr/bin:/bin"}, &out, &complaints
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(u.uid), Gid: uint32(u.gid)}}
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.t.Fatal(err)
	}
	return out.String(), complaints.String(), cmd.ProcessState.ExitCode()
}

func (u localUser) mkdir(dir string, gid int, mode os.FileMode) {
	testenv.Must(u.t, errors.Join(os.Mkdir(dir, 0o700), os.Chown(dir, u.uid, gid), os.Chmod(dir, mode)))
}

// TestAdviseForTwoUsers has two accounts run jobs of the same name, and a third archive them in a local folder.
func TestAdviseForTwoUsers(t *testing.T) {
	testenv.NeedRoot(t)
	program, dir := testenv.Binary(t, "yarnshim"), testenv.SharedDir(t)
	archiver, users := lookUpUser(t, "daemon"), []localUser{lookUpUser(t, "bin"), lookUpUser(t, "nobody")}
	spool, archive := filepath.Join(dir, "spool"), filepath.Join(dir, "archive")
	archiver.mkdir(spool, archiver.gid, 0o700)
	archiver.mkdir(archive, archiver.gid, 0o751)
	archiver.mkdir(archive+"/users", archiver.gid, 0o751)
	for i, u := range users {
		archiver.mkdir(archive+"/users/"+u.name, u.gid, os.ModeSetgid|0o750)
		for day := 1; day <= 3; day++ {
			r := sourcetest.Run{Day: 10*i + day, Heap: 8192, Overhead: 4096, Live: 1000 * (i + 1)}.Record()
			r.Start.User = u.name
			path := filepath.Join(spool, r.Start.ID+".jsonl")
			testenv.Must(t, errors.Join(os.WriteFile(path, r.Marshal(), 0o600), os.Chown(path, archiver.uid, 0)))
		}
	}
	if out, complaints, status := archiver.run(program, "archive", "--spool", spool, "--to", archive); status != 0 {
		t.Fatal(out, complaints)
	}

	for i, u := range users {
		advice, complaints, _ := u.run(program, "advise", "--job", "load-1", archive)
		testenv.Contains(t, advice+complaints, "spark.executor.memory="+strconv.Itoa(1240*(i+1))+"m")
		advice, complaints, status := u.run(program, "advise", "--job", "load-1", "--user", users[1-i].name, archive)
		if advice != "" || status != 0 || !strings.Contains(complaints, "permission denied") {
			t.Errorf("%s got %q for another's job, with status %d and %q", u.name, advice, status, complaints)
		}
		files, _, _ := archiver.run("find", archive, "-name", "*.gz")
		for _, file := range strings.Fields(files) {
			text, _, status := u.run("zcat", file)
			own := strings.HasPrefix(file, archive+"/users/"+u.name+"/")
			if own != (status == 0) || strings.Contains(text, `"user":"`+users[1-i].name) {
				t.Errorf("%s reads %s with status %d", u.name, file, status)
			}
		}
	}

	for location, want := range map[string]string{archive: "6 containers", archive + "/users/bin": "3 containers"} {
		out, err := exec.CommandContext(callContext(t), firstrelease.Build(t, "yarnshim"), "report", location).Output()
		testenv.Must(t, err)
		testenv.Contains(t, string(out), want)
	}
}
