//go:build slow

package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/yarnconf"
)

func freeAddress(t *testing.T, c *cluster.Cluster) string {
	t.Helper()
	address, err := c.FreeAddress()
	testenv.Must(t, err)
	return address
}

func startJava(t *testing.T, c *cluster.Cluster, name string, args ...string) *cluster.Daemon {
	t.Helper()
	daemon, err := c.StartDaemon(name, append(c.Java(), args...)...)
	testenv.Must(t, err)
	return daemon
}

// startPair starts two NameNodes of the nameservice "pair", which share a folder of edits. Both stand by.
func startPair(t *testing.T, c *cluster.Cluster) (addresses [2]string, nameNodes [2]*cluster.Daemon) {
	site, err := c.HDFSProperties()
	testenv.Must(t, err)
	names := strings.TrimPrefix(site["dfs.namenode.name.dir"], "file://")
	maps.Copy(site, map[string]string{
		"dfs.nameservices": "pair", "dfs.ha.namenodes.pair": "nn0,nn1", "dfs.namenode.shared.edits.dir": "file://" +
			names + "-shared",
		"dfs.client.failover.proxy.provider.pair": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
	})
	for i := range addresses {
		id := fmt.Sprint(".pair.nn", i)
		addresses[i] = freeAddress(t, c)
		site["dfs.namenode.rpc-address"+id], site["dfs.namenode.http-address"+id] = addresses[i], freeAddress(t, c)
		site["dfs.namenode.name.dir"+id] = fmt.Sprint("file://", names, i)
	}
	testenv.Must(t, c.WriteSite("hdfs-site.xml", site))
	testenv.Must(t, c.WriteSite("core-site.xml", map[string]string{"fs.defaultFS": "hdfs://pair"}))
	mustRun(t, c, "hdfs", "namenode", "-Ddfs.ha.namenode.id=nn0", "-format", "-nonInteractive")
	mustRun(t, c, "cp", "-r", names+"0", names+"1")
	dataNode := startJava(t, c, "DataNode", cluster.DataNodeClass)
	for i := range nameNodes {
		nameNodes[i] = startJava(t, c, fmt.Sprint("nn", i), cluster.NameNodeClass,
			fmt.Sprint("-Ddfs.ha.namenode.id=nn", i))
	}
	for _, nameNode := range nameNodes {
		testenv.Must(t, (&cluster.HDFS{NameNode: nameNode, DataNode: dataNode}).AwaitReady(callContext(t)))
	}
	return addresses, nameNodes
}

func TestArchiveAcrossFailover(t *testing.T) {
	program := testenv.Binary(t, "yarnshim")
	c := startCluster(t, cluster.Options{Version: cluster.DefaultVersion, NoYARN: true})
	addresses, nameNodes := startPair(t, c)
	user := "HADOOP_USER_NAME=" + strings.TrimSpace(mustRun(t, c, "id", "-un"))
	u := newUploads(t, program, "HADOOP_CONF_DIR="+c.ConfDir(), user)
	u.put(nil, 1)
	u.archive("hdfs://pair/archive").endsWith(1, addresses[0]+": it is a standby", addresses[1]+": it is a standby")
	// Each is active in turn, so that in one round the standby is tried first.
	for _, active := range []int{1, 0} {
		standby := nameNodes[1-active]
		mustRun(t, c, "hdfs", "haadmin", "-transitionToStandby", fmt.Sprint("nn", 1-active))
		mustRun(t, c, "hdfs", "haadmin", "-transitionToActive", fmt.Sprint("nn", active))
		u.archive("hdfs://pair/archive").endsWith(0, "Archived 1 record")
		u.put(nil, 1)
		testenv.Must(t, standby.Signal(syscall.SIGSTOP))
		u.archive("hdfs:///archive", "--timeout", "5s").endsWith(0, "Archived 1 record")
		testenv.Must(t, standby.Signal(syscall.SIGCONT))
		u.put(nil, 1)
	}

	// The active one dies when it has just published a file, before it can say so.
	var died atomic.Bool
	active := intercept(t, addresses[0], func(call []byte) bool {
		if !bytes.Contains(call, []byte("rename2")) {
			return true
		}
		died.Store(nameNodes[0].Kill(callContext(t)) == nil)
		return false
	})
	u.env = []string{user, "HADOOP_CONF_DIR=" + clientSite(t, active, addresses[1])}
	u.put(nil, 2, 3)
	run := u.archive("hdfs://pair/archive", "--timeout", "2m")
	testenv.Must(t, run.Start())
	testenv.Eventually(t, "the active NameNode is dead", died.Load)
	mustRun(t, c, "hdfs", "haadmin", "-transitionToActive", "--forceactive", "nn1")
	run.endsWith(0, "Archived 3 records")
	u.areIn(dialHDFS(t, addresses[1], strings.TrimPrefix(user, "HADOOP_USER_NAME=")), "/archive")
}

func clientSite(t *testing.T, first, second string) string {
	text, err := yarnconf.Properties{
		"dfs.nameservices": {Value: "pair"}, "dfs.ha.namenodes.pair": {Value: "a,b"},
		"dfs.namenode.rpc-address.pair.a": {Value: first}, "dfs.namenode.rpc-address.pair.b": {Value: second},
	}.Document()
	testenv.Must(t, err)
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "hdfs-site.xml"), []byte(text), 0o644))
	return dir
}
