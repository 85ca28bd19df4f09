package checks

import "strings"

const (
	authenticationKey = "hadoop.security.authentication"
	loginRule         = "kerberos-login"
)

func (c *checker) statesKerberos() bool {
	return strings.EqualFold(c.value(authenticationKey), "kerberos")
}

// usesKerberos goes by the NodeManager's keys where core-site.xml is not given.
func (c *checker) usesKerberos() bool {
	if c.isSet(authenticationKey) || c.Folder != nil && c.Folder.Core != nil {
		return c.statesKerberos()
	}
	return c.isSet(nm+"keytab") || c.isSet(nm+"principal")
}

// kerberosLogin passes a client's file, which has only the ResourceManager's principal.
func (c *checker) kerberosLogin() {
	const noKeytab = " has a principal but no keytab, " +
		"so it does not start unless it can read its key in /etc/krb5.keytab"
	if !c.usesKerberos() {
		return
	}
	severity := errorIf(c.statesKerberos() && c.configuresWorker())
	principal, keytab := c.isSet(nm+"principal"), c.isSet(nm+"keytab")
	switch {
	case principal && !keytab:
		c.add(loginRule, severity, nm+"principal", "the NodeManager"+noKeytab,
			byHand("set "+nm+"keytab to its keytab's path"))
	case !principal && !keytab && c.configuresWorker():
		c.add(loginRule, Warning, nm+"keytab",
			"Kerberos is on but the NodeManager has no principal or keytab, so one with these files does not start",
			byHand("set this key and "+nm+"principal"))
	case keytab && !principal:
		c.add(loginRule, Warning, nm+"keytab",
			"the NodeManager has a keytab but no principal, so it looks for a key under its user's bare name",
			byHand("set "+nm+"principal, as in yarn/_HOST@REALM"))
	}
	if c.isSet(nm+"webapp.spnego-principal") && !c.isSet(nm+"webapp.spnego-keytab-file") && c.configuresWorker() {
		c.add(loginRule, Warning, nm+"webapp.spnego-principal", "the NodeManager's web server has no keytab for this",
			byHand("set "+nm+"webapp.spnego-keytab-file"))
	}
	if (principal || keytab) && !c.isSet(rm+"principal") {
		c.add(loginRule, Warning, rm+"principal",
			"with Kerberos the NodeManager cannot register unless it knows the ResourceManager's principal",
			byHand("set it, as in yarn/_HOST@REALM"))
	}
}

// serverKeytabs makes only remarks, because the files of workers and clients rightly lack those keytabs.
func (c *checker) serverKeytabs() {
	for _, server := range [][2]string{{rm, "ResourceManager"}, {"yarn.timeline-service.", "timeline server"}} {
		prefix, name := server[0], server[1]
		if c.isSet(prefix+"principal") && !c.isSet(prefix+"keytab") && (c.usesKerberos() || c.Folder == nil) {
			c.addRemark(loginRule, prefix+"keytab",
				"a "+name+" with this file looks for its key in /etc/krb5.keytab, which usually only root can read",
				byHand("on the "+name+", set it to its keytab's path"))
		}
	}
}
