//go:build slow

package e2e

import (
	"context"
	"errors"
	"maps"
	"path"
	"strings"
	"syscall"
	"testing"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/testutil/testenv"
)

// startKDC starts one that the cluster's daemons do not use.
func startKDC(t *testing.T, c *cluster.Cluster, principals ...string) *cluster.KDC {
	kdc, err := c.StartKDC(callContext(t))
	if errors.Is(err, cluster.ErrUnavailable) {
		testenv.Missing(t, "%v", err)
	}
	testenv.Must(t, err)
	testenv.Must(t, kdc.Add(callContext(t), principals...))
	return kdc
}

// fullHostName asks the C library, as Java does.
func fullHostName(t *testing.T, c *cluster.Cluster) string {
	const script = `set -- $(getent ahostsv4 "$(uname -n)") && set -- $(getent hosts "$1"); echo "${2:-$(uname -n)}"`
	return strings.ToLower(strings.TrimSpace(mustRun(t, c, "sh", "-c", script)))
}

// startSecureHDFS names its NameNode by an address, for which _HOST is "localhost".
func startSecureHDFS(t *testing.T, c *cluster.Cluster, kdc *cluster.KDC, protection string) {
	site, err := c.HDFSProperties()
	testenv.Must(t, err)
	maps.Copy(site, kdc.SecureHDFSProperties("hdfs", protection))
	site["dfs.namenode.kerberos.principal"] = "hdfs/_HOST@" + cluster.Realm
	site["dfs.namenode.name.dir"] += protection
	site["dfs.datanode.data.dir"] += protection
	testenv.Must(t, c.WriteSite("hdfs-site.xml", site))
	testenv.Must(t, c.WriteSite("core-site.xml", map[string]string{
		"fs.defaultFS": "hdfs://" + site["dfs.namenode.rpc-address"], "hadoop.security.authentication": "kerberos",
		"hadoop.rpc.protection": protection,
	}))
	option := "-Djava.security.krb5.conf=" + kdc.Config()
	mustRun(t, c, "env", "HADOOP_OPTS="+option, "hdfs", "namenode", "-format", "-nonInteractive")
	daemons := cluster.HDFS{
		NameNode: startJava(t, c, "NameNode", option, cluster.NameNodeClass),
		DataNode: startJava(t, c, "DataNode", option, cluster.DataNodeClass),
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), testenv.Timeout) // the test's own has ended
		defer cancel()
		testenv.Must(t, errors.Join(daemons.NameNode.Kill(ctx), daemons.DataNode.Kill(ctx)))
	})
	testenv.Must(t, daemons.AwaitReady(callContext(t)))
}

func TestArchiveWithKerberos(t *testing.T) {
	program := testenv.Binary(t, "yarnshim")
	c := startCluster(t, cluster.Options{Version: cluster.DefaultVersion, NoYARN: true})
	kdc := startKDC(t, c, "hdfs/localhost", "yarnshim/"+fullHostName(t, c), "ann")
	for _, protection := range []string{"authentication", "privacy"} {
		t.Run(protection, func(t *testing.T) {
			startSecureHDFS(t, c, kdc, protection)
			archiveWithKerberos(t, c, kdc, program)
		})
	}
}

func archiveWithKerberos(t *testing.T, c *cluster.Cluster, kdc *cluster.KDC, program string) {
	config, cache := "KRB5_CONFIG="+kdc.Config(), "KRB5CCNAME=FILE:"+c.ScratchDir()+"/cache-"+path.Base(t.Name())
	kinit := func(name string, options ...string) {
		keytab := kdc.Keytab(name)
		listed := strings.Fields(mustRun(t, c, "env", config, "klist", "-k", keytab))
		mustRun(t, c, append(append([]string{"env", config, cache, "kinit", "-kt", keytab}, options...),
			listed[len(listed)-1])...)
	}
	dfs := func(args ...string) string {
		kinit("hdfs")
		return mustRun(t, c, append([]string{"env", cache, "HADOOP_OPTS=-Djava.security.krb5.conf=" +
			kdc.Config(), "hdfs", "dfs"}, args...)...)
	}
	u, url := newUploads(t, program, "HADOOP_CONF_DIR="+c.ConfDir(), config, cache), "hdfs:///archive"
	u.put(nil, 1)
	u.archive(url).endsWith(1, "no Kerberos ticket", "kinit")
	dfs("-chown", "yarnshim", "/")
	kinit("ann")
	u.archive(url).endsWith(1, "permission denied", "ann")
	u.archive(url, "--keytab", kdc.Config()).endsWith(1, "it is not a keytab")
	u.archive(url, "--keytab", kdc.Keytab("ann"), "--principal", "bob").endsWith(1, "log in to Kerberos",
		"bob")

	u.archive(url, "--keytab", kdc.Keytab("yarnshim")).endsWith(0, "Archived 1 record")
	u.put(nil, 1)
	u.archive(url, "--keytab", kdc.Keytab("yarnshim"), "--principal", "yarnshim/_HOST@"+cluster.Realm).endsWith(0,
		"Archived 1 record")
	u.put(nil, 1)
	kinit("yarnshim")
	u.archive(url).endsWith(0, "Archived 1 record")
	stored := dfs("-text", "/archive/containers/*/*")
	testenv.Contains(t, stored, u.spooled...)
	if strings.Count(stored, "\n") != len(u.spooled) {
		t.Errorf("the archive has\n%s", stored)
	}

	kinit("yarnshim", "-l", "1s")
	testenv.Eventually(t, "the ticket expires", func() bool {
		outcome, err := c.Run(callContext(t), "env", config, cache, "klist", "-s")
		return err == nil && outcome.Status != 0
	})
	u.archive(url).endsWith(1, "has expired")
	testenv.Must(t, kdc.Signal(syscall.SIGSTOP))
	u.archive(url, "--keytab", kdc.Keytab("yarnshim"), "--timeout", "2s").endsWith(1, "the KDC gave no answer")
	testenv.Must(t, kdc.Signal(syscall.SIGCONT))
}
