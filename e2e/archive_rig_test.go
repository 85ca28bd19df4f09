package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"yarnshim/internal/archive/spool"
	"yarnshim/internal/executor/spoolwriter"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

// uploads is a spool of made-up records, and the program that archives it.
type uploads struct {
	t       *testing.T
	program string
	env     []string
	spool   string
	spooled []string // every id so far
}

func newUploads(t *testing.T, program string, env ...string) *uploads {
	return &uploads{t: t, program: program, env: env, spool: t.TempDir()}
}

// put spools one container for each day of March 2026 that is given.
func (u *uploads) put(samples []record.Sample, days ...int) {
	u.t.Helper()
	for _, day := range days {
		id := fmt.Sprintf("container_%s_%d", path.Base(u.spool), len(u.spooled))
		start := record.Start{ID: id, Application: "application_1_0001", Node: "n1",
			Time: time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC)}
		_, err := spoolwriter.Put(u.spool, (&record.Record{Start: start, Samples: samples,
			End: &record.End{Outcome: record.Succeeded}}).Marshal(), 1<<30)
		testenv.Must(u.t, err)
		u.spooled = append(u.spooled, id)
	}
}

// upload is a run of the program.
type upload struct {
	*exec.Cmd
	t      *testing.T
	output bytes.Buffer
}

func (u *uploads) command(args ...string) *upload {
	run := &upload{Cmd: exec.CommandContext(callContext(u.t), u.program, args...), t: u.t}
	run.Env, run.Stdout, run.Stderr = u.env, &run.output, &run.output
	return run
}

func (u *uploads) archive(url string, args ...string) *upload {
	return u.command(append([]string{"archive", "--spool", u.spool, "--to", url}, args...)...)
}

// endsWith starts the run if that has not been done, and waits for it.
func (r *upload) endsWith(status int, phrases ...string) {
	r.t.Helper()
	if r.Process == nil {
		testenv.Must(r.t, r.Start())
	}
	if err := r.Wait(); r.ProcessState.ExitCode() != status {
		r.t.Fatalf("%v ended with %v, want %d\n%s", r.Args, err, status, &r.output)
	}
	if status != 0 {
		r.t.Log(&r.output)
	}
	testenv.Contains(r.t, r.output.String(), phrases...)
}

// areIn checks that the spool is empty, and that each table has each of its records once.
func (u *uploads) areIn(c *hdfs.Client, root string) {
	u.t.Helper()
	if files, err := spool.Files(u.spool); len(files) > 0 || err != nil {
		u.t.Errorf("%d files stay in the spool: %v", len(files), err)
	}
	for _, table := range []string{"containers", "records"} {
		if got := idsIn(u.t, c, path.Join(root, table)); !slices.Equal(got, slices.Sorted(slices.Values(u.spooled))) {
			u.t.Fatalf("%s has %v\nwant %v", table, got, u.spooled)
		}
	}
}

// idsIn reads a table by Hadoop's rules, with none of the archive's code.
func idsIn(t *testing.T, c *hdfs.Client, table string) (ids []string) {
	t.Helper()
	testenv.Must(t, c.Walk(table, func(name string, info os.FileInfo, err error) error {
		if err != nil || info.IsDir() || strings.ContainsAny(info.Name()[:1], "._") {
			return err
		}
		data, err := c.ReadFile(name)
		testenv.Must(t, err)
		text, err := gzip.NewReader(bytes.NewReader(data))
		testenv.Must(t, err)
		for lines := json.NewDecoder(text); lines.More(); {
			var line struct {
				ID    string
				Start struct{ ID string }
			}
			testenv.Must(t, lines.Decode(&line))
			if id := line.ID + line.Start.ID; id != "" {
				ids = append(ids, id)
			}
		}
		return nil
	}))
	slices.Sort(ids)
	return ids
}

func dialHDFS(t *testing.T, address, user string) *hdfs.Client {
	t.Helper()
	c, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{address}, User: user,
		NamenodeReadTimeout: testenv.Timeout})
	testenv.Must(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

// intercept stands between clients and a NameNode, and returns its own address. It calls answered when the
// NameNode has carried out a call, and before the client hears of it. False cuts the client off.
func intercept(t *testing.T, nameNode string, answered func(call []byte) bool) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	var relays sync.WaitGroup
	t.Cleanup(func() { listener.Close(); relays.Wait() })
	relays.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			relays.Go(func() { relayCalls(client, nameNode, answered) })
		}
	})
	return listener.Addr().String()
}

func relayCalls(client net.Conn, nameNode string, answered func(call []byte) bool) {
	defer client.Close()
	server, err := net.Dial("tcp", nameNode)
	if err != nil {
		return
	}
	defer server.Close()
	if _, err := io.CopyN(server, client, int64(len("hrpc")+3)); err != nil {
		return
	}
	if _, err := server.Write(packet(client)); err != nil { // it says who calls, and has no answer
		return
	}
	for call := packet(client); call != nil; call = packet(client) {
		_, _ = server.Write(call) // if this fails there is no answer
		answer := packet(server)
		if answer == nil || !bytes.Contains(call, []byte("renewLease")) && !answered(call) {
			return
		}
		_, _ = client.Write(answer)
	}
}

// packet reads a length and that many bytes, or returns nil.
func packet(from net.Conn) []byte {
	var whole bytes.Buffer
	if _, err := io.CopyN(&whole, from, 4); err != nil {
		return nil
	}
	if _, err := io.CopyN(&whole, from, int64(binary.BigEndian.Uint32(whole.Bytes()))); err != nil {
		return nil
	}
	return whole.Bytes()
}
