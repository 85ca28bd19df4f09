package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Realm is the Kerberos realm of a cluster.
const Realm = "YARNSHIM.TEST"

// KerberosUser submits the jobs of a Kerberized cluster, and they run as that account. Every Debian has it.
const KerberosUser = "games"

// daemonPrincipal is that of every daemon but the ResourceManager, which would admit its own user to anything.
const daemonPrincipal = daemonUser + "/localhost"

// kerberosSettings are for the KDC and its clients alike. "fallback" is as RHEL 9 has it.
const kerberosSettings = `[libdefaults]
default_realm = ` + Realm + `
dns_lookup_kdc = false
dns_canonicalize_hostname = fallback
udp_preference_limit = 1
[realms]
` + Realm + ` = {
  kdc = %[1]s
  kdc_listen = %[1]s
  kdc_tcp_listen = %[1]s
  database_name = %[2]s/principal
  key_stash_file = %[2]s/stash
}
[logging]
kdc = STDERR
`

// KDC is MIT's, for Realm.
type KDC struct {
	*Daemon
	dir string
}

// StartKDC starts one that knows nobody. Options.Kerberos does this too, and makes Hadoop use it.
func (c *Cluster) StartKDC(ctx context.Context) (*KDC, error) {
	for _, tool := range []string{"/usr/sbin/krb5kdc", "/usr/sbin/kadmin.local", "/usr/bin/kinit"} {
		if _, err := exec.LookPath(tool); err != nil {
			return nil, fmt.Errorf("MIT Kerberos is %w: %w", ErrUnavailable, err)
		}
	}
	k := &KDC{dir: c.ScratchDir()}
	address, err := c.FreeAddress()
	if err = errors.Join(err, replaceFile(k.Config(), fmt.Sprintf(kerberosSettings, address, k.dir))); err != nil {
		return nil, err
	}
	if _, err = c.Output(ctx, k.tool("kdb5_util", "create", "-s", "-P", "only for this test")...); err != nil {
		return nil, err
	}
	if k.Daemon, err = c.StartDaemon("KDC", k.tool("krb5kdc", "-n")...); err != nil {
		return nil, err
	}
	return k, k.Await(ctx, "commencing operation")
}

// KDC returns what Options.Kerberos started.
func (c *Cluster) KDC() *KDC { return c.kdc }

// Config returns the path of krb5.conf.
func (k *KDC) Config() string { return k.dir + "/krb5.conf" }

// Keytab returns the path of a principal's keytab, which goes by the part before any "/".
func (k *KDC) Keytab(principal string) string {
	name, _, _ := strings.Cut(principal, "/")
	return k.dir + "/" + name + ".keytab"
}

func (k *KDC) tool(name string, args ...string) []string {
	return append([]string{"/usr/bin/env", "KRB5_CONFIG=" + k.Config(), "KRB5_KDC_PROFILE=" + k.Config(),
		"/usr/sbin/" + name}, args...)
}

// Admin runs a command of kadmin.
func (k *KDC) Admin(ctx context.Context, args ...string) error {
	_, err := k.cluster.Output(ctx, k.tool("kadmin.local", args...)...)
	return err
}

// Add makes principals, each with a keytab that anyone may read.
func (k *KDC) Add(ctx context.Context, principals ...string) (err error) {
	for _, p := range principals {
		err = errors.Join(err, k.Admin(ctx, "addprinc", "-randkey", "+requires_preauth", p),
			k.Admin(ctx, "ktadd", "-k", k.Keytab(p), p), os.Chmod(k.Keytab(p), 0o644))
	}
	return err
}

// SecureHDFSProperties returns what hdfs-site.xml needs for daemons that log in as a principal NAME/localhost.
func (k *KDC) SecureHDFSProperties(name, protection string) map[string]string {
	site := properties{
		"dfs.block.access.token.enable": "true", "dfs.data.transfer.protection": protection,
		"ignore.secure.ports.for.testing": "true", "dfs.permissions.superusergroup": "none",
	}
	for _, daemon := range []string{"dfs.namenode.", "dfs.datanode."} {
		site[daemon+"kerberos.principal"], site[daemon+"keytab.file"] = name+"/localhost@"+Realm, k.Keytab(name)
	}
	return site
}

// startKerberos adds the settings of a Kerberized cluster beneath the caller's own.
func (c *Cluster) startKerberos(ctx context.Context) (err error) {
	if !c.options.Kerberos {
		return nil
	}
	if !c.Setuid() {
		return fmt.Errorf("a setuid executor, to run jobs as their users, is %w", ErrUnavailable)
	}
	if c.kdc, err = c.StartKDC(ctx); err != nil {
		return err
	}
	if err := c.kdc.Add(ctx, daemonPrincipal, "rm/localhost", "HTTP/localhost"); err != nil {
		return err
	}
	const rm = "yarn.resourcemanager."
	yarn := properties{
		rm + "principal": "rm/localhost@" + Realm, rm + "keytab": c.kdc.Keytab("rm"),
		nm + "principal": daemonPrincipal + "@" + Realm, nm + "keytab": c.kdc.Keytab(daemonUser),
		"yarn.acl.enable": "true", "yarn.admin.acl": daemonUser,
	}
	hdfs := c.kdc.SecureHDFSProperties(daemonUser, "authentication")
	hdfs["dfs.web.authentication.kerberos.principal"] = "HTTP/localhost@" + Realm
	hdfs["dfs.web.authentication.kerberos.keytab"] = c.kdc.Keytab("HTTP")
	maps.Copy(yarn, c.options.Properties)
	maps.Copy(hdfs, c.options.HDFSProperties)
	c.options.Properties, c.options.HDFSProperties = yarn, hdfs
	return errors.Join(c.logIn(ctx, daemonPrincipal), c.fetchNativeLibrary(ctx))
}

// kerberosCore is for core-site.xml. Master.java says why the daemons' account acts for others.
func kerberosCore() properties {
	return properties{
		"hadoop.security.authentication": "kerberos", "hadoop.security.authorization": "true",
		"hadoop.proxyuser." + daemonUser + ".hosts": "*", "hadoop.proxyuser." + daemonUser + ".users": "*",
	}
}

// fetchNativeLibrary gets libhadoop.so, without which a Kerberized NodeManager opens no job's log.
// Hadoop's own artifacts have none.
func (c *Cluster) fetchNativeLibrary(ctx context.Context) error {
	if !c.options.LogAggregation {
		return nil
	}
	const artifact = "io.trino.hadoop:hadoop-apache:3.3.5-3"
	folder := "nativelib/Linux-" + strings.Replace(runtime.GOARCH, "arm64", "aarch64", 1)
	jars, err := c.Libraries(ctx, artifact)
	if err != nil {
		return err
	}
	dir, err := cached("libhadoop", artifact+folder, func(dir string) error {
		jdk, err := findJDK()
		return errors.Join(err, run(ctx, "env", "-C", dir, jdk+"/bin/jar", "-xf", jars[0], folder))
	})
	c.hadoop.nativeLibrary = filepath.Join(dir, folder)
	return err
}

// AddUser makes a principal with a ticket. It returns the cluster as that user has it: Run uses the ticket, and the
// account if there is one.
func (c *Cluster) AddUser(ctx context.Context, name string) (*Cluster, error) {
	user := *c
	user.client = client{name: name}
	user.client.account, _ = lookUp(name) // a user may have an account on a gateway and none on the node
	if err := c.kdc.Add(ctx, name); err != nil {
		return nil, err
	}
	return &user, user.logIn(ctx, name)
}

func (c *Cluster) logIn(ctx context.Context, principal string) error {
	_, err := c.Output(ctx, "kinit", "-k", "-t", c.kdc.Keytab(principal), principal)
	return err
}

// ticketVariables are for clients. The daemons get none, so that they depend on their keytabs.
func (c *Cluster) ticketVariables() []string {
	if c.kdc == nil {
		return nil
	}
	return []string{"KRB5_CONFIG=" + c.kdc.Config(), "KRB5CCNAME=FILE:" + c.kdc.dir + "/tickets-" + c.client.name}
}

func (c *Cluster) kerberosJavaOptions() []string {
	if c.kdc == nil {
		return nil
	}
	return []string{"-Djava.security.krb5.conf=" + c.kdc.Config()}
}
