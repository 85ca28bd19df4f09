//go:build slow

package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/archive/spool"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

// faultyHDFS is one case's archive, which starts with a record in it, and a spool of two more.
type faultyHDFS struct {
	*uploads
	*cluster.Cluster
	nameNode, dataDir string
	root, url         string
}

func TestArchiveFaults(t *testing.T) {
	program := testenv.Binary(t, "yarnshim")
	c := startCluster(t, cluster.Options{Version: cluster.DefaultVersion, HDFS: true, NoYARN: true})
	_, err := c.Output(callContext(t), "hdfs", "dfs", "-chown", "yarnshim:ops", "/")
	testenv.Must(t, err)
	conf, err := hadoopconf.Load(c.ConfDir())
	testenv.Must(t, err)
	for _, test := range []struct {
		name  string
		fault func(*testing.T, *faultyHDFS)
	}{
		{"killed_at_each_call", killedAtEachCall}, {"overtaken_at_each_call", overtakenAtEachCall},
		{"at_once", archiversAtOnce},
		{"permissions", archivePermissions}, {"damaged", damagedInHDFS}, {"safe_mode", inSafeMode},
		{"quotas", quotasFull},
		{"daemons_hang", daemonsHang}, {"DataNode_dies", dataNodeDies}, {"NameNode_dies", nameNodeDies},
	} {
		t.Run(test.name, func(t *testing.T) {
			h := &faultyHDFS{Cluster: c, root: "/" + test.name}
			h.nameNode, h.dataDir = conf["dfs.namenode.rpc-address"], strings.TrimPrefix(conf["dfs.datanode.data.dir"],
				"file://")
			h.uploads, h.url = newUploads(t, program, "HADOOP_CONF_DIR="+c.ConfDir(), "HADOOP_USER_NAME=yarnshim"),
				"hdfs://"+h.root
			h.put(nil, 1)
			h.archive(h.url).endsWith(0, "Archived 1 record")
			h.put(nil, 1, 2)
			test.fault(t, h)
			h.archive(h.url).endsWith(0)
			h.areIn(h.client(), h.root)
		})
	}
}

func (h *faultyHDFS) client() *hdfs.Client { return dialHDFS(h.t, h.nameNode, "yarnshim") }

func (h *faultyHDFS) admin(args ...string) {
	h.t.Helper()
	mustRun(h.t, h.Cluster, append([]string{"hdfs", "dfsadmin"}, args...)...)
}

// atEachCall uploads to a new archive again and again, and each time disturbs a later call to the NameNode.
// It passes over the look that the library takes before most calls.
func (h *faultyHDFS) atEachCall(disturb func(u *uploads, url string, run *upload) bool,
	then func(u *uploads, root string, run *upload)) {
	for at := int64(1); ; at++ {
		u, root := newUploads(h.t, h.program, h.env...), fmt.Sprint(h.root, "-", at)
		u.put(nil, 1)
		u.archive("hdfs://" + root).endsWith(0)
		u.put(nil, 1, 2)
		var calls atomic.Int64
		started := make(chan *upload, 1)
		run := u.archive("hdfs://" + intercept(h.t, h.nameNode, func(call []byte) bool {
			return bytes.Contains(call, []byte("getFileInfo")) || calls.Add(1) != at ||
				disturb(u, "hdfs://"+root, <-started)
		}) + root)
		testenv.Must(h.t, run.Start())
		started <- run
		then(u, root, run)
		if calls.Load() < at {
			h.t.Logf("%d calls", calls.Load())
			return
		}
	}
}

func killedAtEachCall(t *testing.T, h *faultyHDFS) {
	c := h.client()
	h.atEachCall(func(_ *uploads, _ string, run *upload) bool { return run.Process.Kill() != nil },
		func(u *uploads, root string, run *upload) {
			_ = run.Wait()
			if ids := idsIn(t, c, root+"/containers"); len(slices.Compact(slices.Clone(ids))) != len(ids) ||
				len(ids) == 0 {
				t.Fatalf("meanwhile a reader finds %v", ids)
			}
			u.archive("hdfs://" + root).endsWith(0)
			u.areIn(c, root)
		})
}

// overtakenAtEachCall has a second spool of the same node archived while the first run waits for an answer.
func overtakenAtEachCall(t *testing.T, h *faultyHDFS) {
	c, others := h.client(), make(chan *uploads, 1)
	h.atEachCall(func(_ *uploads, url string, _ *upload) bool {
		other := newUploads(t, h.program, h.env...)
		other.put(nil, 1)
		if run := other.archive(url); run.Run() != nil {
			t.Errorf("the second run failed: %s", &run.output)
		}
		others <- other
		return true
	}, func(u *uploads, root string, run *upload) {
		run.endsWith(0)
		if len(others) > 0 {
			u.spooled = append(u.spooled, (<-others).spooled...)
		}
		u.areIn(c, root)
	})
}

func archiversAtOnce(t *testing.T, h *faultyHDFS) {
	other := newUploads(t, h.program, h.env...)
	other.put(nil, 1, 2, 3)
	var runs []*upload
	for _, u := range []*uploads{h.uploads, other, h.uploads, other} {
		runs = append(runs, u.archive(h.url, "--timeout", "1m"))
		testenv.Must(t, runs[len(runs)-1].Start())
	}
	for _, run := range runs {
		run.endsWith(0)
	}
	h.spooled = append(h.spooled, other.spooled...)

	lock, err := spool.Lock(h.spool, 0)
	testenv.Must(t, err)
	defer lock.Close()
	h.archive(h.url, "--timeout", "100ms").endsWith(1, "another archiver")
}

func archivePermissions(t *testing.T, h *faultyHDFS) {
	testenv.Must(t, h.client().Walk(h.root, func(name string, info os.FileInfo, err error) error {
		if err == nil && (info.Mode().Perm()&^0o110 != 0o640 || info.(*hdfs.FileInfo).OwnerGroup() != "ops") {
			t.Errorf("%s has mode %v and group %s", name, info.Mode(), info.(*hdfs.FileInfo).OwnerGroup())
		}
		return err
	}))
	stranger := *h.uploads
	stranger.env = append(slices.Clone(h.env), "HADOOP_USER_NAME=stranger")
	stranger.archive(h.url).endsWith(1, "permission denied to the HDFS user stranger")
	stranger.command("report", h.url).endsWith(2, "permission denied")
}

func damagedInHDFS(t *testing.T, h *faultyHDFS) {
	c, name := h.client(), h.root+"/containers/day=2026-03-01/n2_0.jsonl.gz"
	testenv.Must(t, c.CreateEmptyFile(name))
	h.command("report", h.url).endsWith(1, "n2_0.jsonl.gz", "damaged", "partial")
	testenv.Must(t, c.Remove(name))
}

func inSafeMode(_ *testing.T, h *faultyHDFS) {
	h.admin("-safemode", "enter")
	defer h.admin("-safemode", "leave")
	h.archive(h.url).endsWith(1, "Name node is in safe mode", "Left 2 files")
}

func quotasFull(_ *testing.T, h *faultyHDFS) {
	h.admin("-setSpaceQuota", "1m", h.root)
	h.archive(h.url).endsWith(1, "The DiskSpace quota of /quotas is exceeded", "Left 2 files")
	h.admin("-clrSpaceQuota", h.root)
	h.admin("-setQuota", "1", h.root)
	h.archive(h.url).endsWith(1, "The NameSpace quota", "Left 2 files")
	h.admin("-clrQuota", h.root)
}

func daemonsHang(t *testing.T, h *faultyHDFS) {
	for daemon, cause := range map[*cluster.Daemon]string{h.HDFS().NameNode: "no NameNode is available",
		h.HDFS().DataNode: "DataNode"} {
		func() {
			testenv.Must(t, daemon.Signal(syscall.SIGSTOP))
			defer func() { testenv.Must(t, daemon.Signal(syscall.SIGCONT)) }()
			h.archive(h.url, "--timeout", "2s").endsWith(1, cause, "no answer in 2s", "Left 2 files")
		}()
	}
}

func dataNodeDies(t *testing.T, h *faultyHDFS) {
	h.archive(h.url).endsWith(0)
	dataNode := h.HDFS().DataNode
	for day := 3; ; day++ {
		h.put(noise(), day)
		run := h.archive(h.url, "--timeout", "5s")
		testenv.Must(t, run.Start())
		for files, ctx := []string{""}, callContext(t); len(files) > 0 && !h.writing() && ctx.Err() == nil; {
			files, _ = spool.Files(h.spool)
		}
		testenv.Must(t, dataNode.Signal(syscall.SIGSTOP))
		if h.writing() {
			testenv.Must(t, dataNode.Kill(callContext(t)))
			run.endsWith(1, "with DataNode 127.0.0.1:", "Left 1 file")
			break
		}
		testenv.Must(t, dataNode.Signal(syscall.SIGCONT)) // the moment was missed
		run.endsWith(0)
		if day == 20 {
			t.Fatal("no block was caught half written")
		}
	}
	testenv.Must(t, dataNode.Start())
	testenv.Must(t, h.HDFS().AwaitReady(callContext(t)))
}

// noise compresses to about 4 MB.
func noise() []record.Sample {
	random, samples := rand.New(rand.NewPCG(1, 2)), make([]record.Sample, 100_000)
	for i := range samples {
		samples[i] = record.Sample{T: record.Millis(i), Held: random.Uint64(), Anon: random.Uint64(),
			Cache: random.Uint64(), RSS: random.Uint64()}
	}
	return samples
}

// writing reports whether the DataNode has the start of a block of noise, and is far from its end.
func (h *faultyHDFS) writing() bool {
	blocks, _ := filepath.Glob(h.dataDir + "/current/BP-*/current/rbw/blk_*[0-9]")
	return slices.ContainsFunc(blocks, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() >= 1<<16 && info.Size() < 3<<20
	})
}

// nameNodeDies kills it when it has just published a file, and the archiver cannot know that it has.
func nameNodeDies(t *testing.T, h *faultyHDFS) {
	address := intercept(t, h.nameNode, func(call []byte) bool {
		return !bytes.Contains(call, []byte("rename2")) || h.HDFS().NameNode.Kill(callContext(t)) != nil
	})
	h.archive("hdfs://"+address+h.root, "--timeout", "2s").endsWith(1, "no NameNode is available", "Left 2 files")
	h.archive(h.url).endsWith(1, "no NameNode is available", h.nameNode, "connection refused")
	testenv.Must(t, h.HDFS().NameNode.Start())
	testenv.Must(t, h.HDFS().AwaitReady(callContext(t)))
}
