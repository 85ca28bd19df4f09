//go:build slow

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

// prometheus is a real server, which scrapes one node and has the shipped rules.
type prometheus struct {
	t       *testing.T
	address string
}

func startPrometheus(t *testing.T, n *node, program, yarnshim string) prometheus {
	exporter, err := n.FreeAddress()
	testenv.Must(t, err)
	_, err = n.StartDaemon("metrics", yarnshim, "metrics", "--listen", exporter, "--state-dir", n.StateDir(),
		"--spool", n.SpoolDirs()[0])
	testenv.Must(t, err)

	dir := n.ScratchDir()
	testenv.Copy(t, program, dir+"/prometheus") // the daemons' account may not reach it where it is
	testenv.Copy(t, "../dist/monitoring/alerts.yml", dir+"/alerts.yml")
	testenv.Must(t, os.WriteFile(dir+"/prometheus.yml", fmt.Appendf(nil, `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [alerts.yml]
scrape_configs: [{job_name: any-name, static_configs: [{targets: [%q]}]}]`, exporter), 0o644))
	address, err := n.FreeAddress()
	testenv.Must(t, err)
	server, err := n.StartDaemon("prometheus", dir+"/prometheus", "--config.file", dir+"/prometheus.yml",
		"--storage.tsdb.path", dir+"/series", "--web.listen-address", address)
	testenv.Must(t, err)
	testenv.Must(t, server.Await(callContext(t), "Server is ready to receive web requests"))
	return prometheus{t, address}
}

// query gives the numbers that a query returns now.
func (p prometheus) query(expression string) (values []float64) {
	p.t.Helper()
	response, err := http.PostForm("http://"+p.address+"/api/v1/query", url.Values{"query": {expression}})
	testenv.Must(p.t, err)
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct{ Result []struct{ Value [2]any } }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Error != "" {
		p.t.Fatalf("%s: %v %s", expression, err, answer.Error)
	}
	for _, series := range answer.Data.Result {
		if value, err := strconv.ParseFloat(fmt.Sprint(series.Value[1]), 64); err == nil && !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	return values
}

func (p prometheus) await(expression string) {
	p.t.Helper()
	testenv.Eventually(p.t, expression+" returns data", func() bool { return p.query(expression) != nil })
}

// dashboardQueries gives each panel's queries by its title, with the variables filled in as Grafana would.
func dashboardQueries(t *testing.T) map[string][]string {
	text, err := os.ReadFile("../dist/monitoring/dashboard.json")
	testenv.Must(t, err)
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	testenv.Must(t, json.Unmarshal(text, &dashboard))
	variables := strings.NewReplacer("$instance", ".*", "$__rate_interval", "15m", "$__range", "1h")
	queries := map[string][]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries[panel.Title] = append(queries[panel.Title], variables.Replace(target.Expr))
		}
	}
	return queries
}

func TestMonitoring(t *testing.T) {
	program, err := exec.LookPath("prometheus")
	if err != nil {
		testenv.Missing(t, "needs prometheus: run scripts/install-packages slow")
	}
	if _, err := os.ReadFile("/proc/pressure/memory"); err != nil {
		testenv.Missing(t, "needs the kernel's pressure figures: %v", err)
	}
	testenv.NeedRoot(t) // or no user could be banned
	n := startSharingNode(t, cluster.Options{}, 1024)
	yarnshim, err := testenv.Build(n.ScratchDir(), "yarnshim")
	testenv.Must(t, err)
	p := startPrometheus(t, n.node, program, yarnshim)
	p.await("yarnshim_state_readable == 1")
	if firing := p.query(`ALERTS{alertstate="firing"}`); firing != nil {
		t.Errorf("%d alerts fire on a healthy node", len(firing))
	}

	n.start(t, 128, "overrun 200").isKilledAt(128)
	p.await("yarnshim_spool_records == 1 and yarnshim_archive_last_success_timestamp_seconds == 0")
	_, err = n.Output(callContext(t), yarnshim, "archive", "--spool", n.SpoolDirs()[0], "--to",
		filepath.Join(n.ScratchDir(), "archive"))
	testenv.Must(t, err)
	p.await("yarnshim_spool_records == 0 and time() - yarnshim_archive_last_success_timestamp_seconds < 600")

	cfg := filepath.Join(n.ConfDir(), "container-executor.cfg")
	if out, err := exec.Command(yarnshim, "conf", "set", cfg, "banned.users="+cluster.JobUser).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for range 3 {
		testenv.Contains(t, n.start(t, 128, "true").endsWith(255), "is banned")
	}
	p.await(`ALERTS{alertname="YarnshimUsersRefused", alertstate="firing"}`)

	n.share(t, "spool.limit=1m")
	testenv.Must(t, os.Truncate(n.SpoolDirs()[0]+"/.used", 256)) // as if 1 MiB were waiting
	n.start(t, 128, "true").endsWith(0)
	p.await(`ALERTS{alertname="YarnshimRecordsDropped", alertstate="firing"}`)

	n.share(t, "lend.ratio=3")
	n.start(t, 128, "true").endsWith(0)
	borrower := n.holding(t, 128, 200, "")
	p.await("yarnshim_borrowed_bytes > 0")
	queries, count := dashboardQueries(t), 0
	for _, expression := range slices.Concat(slices.Collect(maps.Values(queries))...) {
		p.await(expression)
		count++
	}
	t.Logf("%d queries of %d panels return data", count, len(queries))
	for _, title := range []string{
		"Running containers", "Held of granted", "Killed for memory", "Failed launches", "Headroom, lowest nodes",
		"Waiting in the spool, highest nodes", "Records lost a minute", "Pool", "Lent and overcommitted",
	} {
		if queries[title] == nil {
			t.Fatalf("there is no panel %q", title)
		}
		p.await("(" + queries[title][0] + ") > 0")
	}
	finishAll(borrower)
	n.finish(t)
}
