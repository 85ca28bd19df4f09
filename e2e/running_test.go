package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

// explained is what "yarnshim explain --json" says of one application.
type explained struct {
	Containers   []diagnose.Diagnosis
	Applications []diagnose.Application
	json         string
}

func explainID(t *testing.T, c *cluster.Cluster, id string, variables ...string) (e explained) {
	t.Helper()
	command := slices.Concat([]string{"env"}, variables, []string{testenv.Binary(t, "yarnshim"), "explain", "--json", id})
	var err error
	e.json, err = c.Output(callContext(t), command...)
	testenv.Must(t, err)
	testenv.Must(t, json.Unmarshal([]byte(e.json), &e))
	if len(e.Applications) != 1 {
		t.Fatalf("%s is explained as:\n%s", id, e.json)
	}
	return e
}

func (e explained) outcomes() map[string]record.Outcome {
	outcomes := map[string]record.Outcome{}
	for _, c := range e.Containers {
		outcomes[c.ID] += c.Outcome // a repeat shows
	}
	return outcomes
}

// explainedWhileRunning wants every container that has ended on the node, which "yarn logs" would leave out.
func explainedWhileRunning(t *testing.T, n *node) {
	records, err := filepath.Glob(filepath.Join(n.LogDirs()[0], n.app.ID, "*", record.FileName))
	testenv.Must(t, err)
	e := explainID(t, n.Cluster, n.app.ID)
	outcomes := e.outcomes()
	if a := e.Applications[0]; len(outcomes) != len(records) || a.First == "" || a.Partial != nil {
		t.Errorf("of %d records it has %v: %s", len(records), outcomes, a.Verdict)
	}
	if !slices.ContainsFunc(e.Containers, func(d diagnose.Diagnosis) bool { return d.Outcome == record.KilledMemory }) {
		t.Errorf("no kill among %v", outcomes)
	}
}
