//go:build slow

package e2e

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"yarnshim/e2e/internal/cluster"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
)

const webPassword = "only for this test"

// The ResourceManager is known by its address, and the NodeManager gives its name.
var webPrincipals = []string{"HTTP/127.0.0.1", "HTTP/localhost"}

// secureWebProperties makes a certificate and a keytab in dir, which the daemons need before there is a KDC.
func secureWebProperties(t *testing.T, dir string) map[string]string {
	out, err := exec.CommandContext(callContext(t), "keytool", "-genkeypair", "-keyalg", "RSA", "-dname", "CN=127.0.0.1",
		"-ext", "san=ip:127.0.0.1,dns:localhost", "-storetype", "JKS", "-keystore", dir+"/web.jks",
		"-storepass", webPassword, "-keypass", webPassword).CombinedOutput()
	if err != nil {
		t.Fatalf("keytool: %v\n%s", err, out)
	}
	keys := keytab.New()
	for _, principal := range webPrincipals {
		testenv.Must(t, keys.AddEntry(principal, cluster.Realm, webPassword, time.Now(), 1,
			etypeID.AES256_CTS_HMAC_SHA1_96))
	}
	content, err := keys.Marshal()
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(dir+"/web.keytab", content, 0o644))
	for _, name := range []string{"/web.jks", "/web.keytab"} {
		testenv.Must(t, os.Chmod(dir+name, 0o644))
	}
	const web = "hadoop.http.authentication."
	return map[string]string{
		"yarn.http.policy":                          "HTTPS_ONLY",
		"yarn.resourcemanager.webapp.https.address": "127.0.0.1:19090", // the cluster's network is its own
		"yarn.nodemanager.webapp.https.address":     "127.0.0.1:19044",
		"ssl.server.keystore.location":              dir + "/web.jks",
		"ssl.server.keystore.password":              webPassword,
		"ssl.server.keystore.keypassword":           webPassword,
		"hadoop.http.filter.initializers":           "org.apache.hadoop.security.AuthenticationFilterInitializer",

		web + "type": "kerberos", web + "kerberos.principal": "*",
		web + "kerberos.keytab": dir + "/web.keytab", web + "kerberos.name.rules": "RULE:[1:$1]",
	}
}

// TestExplainWithKerberosAndTLS secures YARN's web services, though not its RPC.
func TestExplainWithKerberosAndTLS(t *testing.T) {
	if _, err := exec.LookPath("keytool"); err != nil {
		testenv.Missing(t, "needs a JDK: %v", err)
	}
	secrets := testenv.SharedDir(t)
	n := startNode(t, cluster.Options{
		Version: cluster.DefaultVersion, MapReduce: true, Properties: secureWebProperties(t, secrets),
	})
	kdc, dir := startKDC(t, n.Cluster, "ann"), n.ScratchDir()
	variables := []string{"KRB5_CONFIG=" + kdc.Config(), "KRB5CCNAME=FILE:" + dir + "/tickets"}
	for _, principal := range webPrincipals {
		testenv.Must(t, kdc.Admin(callContext(t), "addprinc", "-pw", webPassword, principal))
	}
	killed := n.start(t, 128, "overrun 300")
	killed.isKilledAt(128)

	mustRun(t, n.Cluster, "env", variables[0], variables[1], "kinit", "-k", "-t", kdc.Keytab("ann"), "ann")
	testenv.Must(t, n.WriteSite("ssl-client.xml", map[string]string{
		"ssl.client.truststore.location": secrets + "/web.jks", "ssl.client.truststore.password": webPassword,
	}))
	explainID(t, n.Cluster, n.app.ID, variables...).isWhole(t, map[string]record.Outcome{killed.ID: record.KilledMemory})

	refused, err := n.Run(callContext(t), "env", variables[0], "KRB5CCNAME=FILE:"+dir+"/none", testenv.Binary(t, "yarnshim"),
		"explain", n.app.ID)
	testenv.Must(t, err)
	testenv.Contains(t, refused.Stderr, "the ResourceManager's web service could not be asked", "no Kerberos ticket")
}
