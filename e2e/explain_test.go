//go:build slow

package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

// TestExplainThroughYarnLogs reads what the real "yarn logs" prints, from a NodeManager and after aggregation.
func TestExplainThroughYarnLogs(t *testing.T) {
	program := testenv.Binary(t, "yarnshim")
	for _, version := range []string{"2.10.2", cluster.DefaultVersion} {
		t.Run(version, func(t *testing.T) {
			n := startNode(t, cluster.Options{Version: version, LogAggregation: true})
			killed := n.start(t, 128, "head -c 3000000 /dev/zero >&2; head -c 99999 /dev/urandom; overrun 300")
			quoting := n.start(t, 128,
				`pause; cat "$(dirname "$(readlink /proc/$$/fd/1)")"/yarnshim.jsonl; printf unfinished`).paused()
			killed.isKilledAt(128)
			expect := func(want map[string]record.Outcome, script string) {
				t.Helper()
				if got := outcomesFrom(t, n, program, script); !maps.Equal(got, want) {
					t.Errorf("%s gave %v, want %v", script, got, want)
				}
			}
			expect(map[string]record.Outcome{quoting.ID: record.Unfinished}, "explain "+quoting.ID)
			quoting.resume()
			quoting.endsWith(0)
			n.finish(t)
			testenv.Must(t, n.AwaitAggregation(callContext(t), n.app.ID))

			both := map[string]record.Outcome{killed.ID: record.KilledMemory, quoting.ID: record.Succeeded}
			logs, out := "yarn logs -applicationId "+n.app.ID, filepath.Join(n.ScratchDir(), "out")
			testenv.Must(t, os.Mkdir(out, 0o777))
			testenv.Must(t, os.Chmod(out, 0o777))
			expect(both, "explain "+n.app.ID)
			expect(map[string]record.Outcome{killed.ID: record.KilledMemory}, "explain "+killed.ID)
			expect(both, logs+" 2>&1 | explain")
			expect(both, logs+" -size 90000 | explain")
			expect(both, logs+" -out "+out+" >&2 && explain "+out)
		})
	}
}

func outcomesFrom(t *testing.T, n *node, program, script string) map[string]record.Outcome {
	t.Helper()
	text, err := n.Output(callContext(t), "sh", "-c", `explain() { "$0" explain --json "$@"; }; `+script, program)
	if err != nil {
		t.Error(err)
		return nil
	}
	var answer struct{ Containers []diagnose.Diagnosis }
	testenv.Must(t, json.Unmarshal([]byte(text), &answer))
	outcomes := map[string]record.Outcome{}
	for _, c := range answer.Containers {
		outcomes[c.ID] += c.Outcome // a repeat shows
	}
	return outcomes
}
