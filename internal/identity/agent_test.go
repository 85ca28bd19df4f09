package identity

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"yarnshim/internal/testenv"
)

func TestAnAgentHasOnlyItsUsersRights(t *testing.T) {
	testenv.NeedRoot(t)
	secret := testenv.SharedDir(t) + "/secret"
	testenv.Must(t, os.WriteFile(secret, nil, 0o660))
	agent, err := User{UID: 65534, GID: 65533, Groups: []int{7}}.Agent()
	testenv.Must(t, err)
	var status []byte
	err = agent.Do(func() error {
		status, _ = os.ReadFile("/proc/thread-self/status")
		_, err := os.ReadFile(secret)
		return err
	})
	if _, own := os.ReadFile(secret); !errors.Is(err, fs.ErrPermission) || own != nil {
		t.Errorf("the agent got %v, and root %v", err, own)
	}
	testenv.Contains(t, string(status), "Uid:\t0\t0\t0\t65534\n", "\t65533\n", "Groups:\t7 \n", "CapPrm:\t0000000000000000\n", "CapEff:\t0000000000000000\n")
}
