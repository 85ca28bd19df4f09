package archive

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

const defaultPort = "8020"

// clientOptions follows Hadoop's settings for a URL's host, and logs in if the cluster uses Kerberos.
func clientOptions(host string, o Options) (options hdfs.ClientOptions, err error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return options, fmt.Errorf("read Hadoop's configuration: %w", err)
	}
	options = hdfs.ClientOptionsFromConf(conf)
	if options.Addresses, err = nameNodes(conf, host); err != nil {
		return options, err
	}
	switch {
	case options.KerberosClient != nil:
		options.KerberosClient, err = login(o)
	case o.Keytab != "":
		err = errors.New("a keytab was given, but hadoop.security.authentication is not kerberos; is HADOOP_CONF_DIR right?")
	default:
		options.User, err = userName()
	}
	return options, err
}

// nameNodes resolves a URL's host: a nameservice, an address, or nothing for fs.defaultFS.
func nameNodes(conf hadoopconf.HadoopConf, host string) ([]string, error) {
	if host == "" {
		defaultFS := cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"])
		u, err := url.Parse(defaultFS)
		if err != nil || u.Scheme != "hdfs" || u.Host == "" {
			return nil, fmt.Errorf("the URL names no NameNode, and fs.defaultFS is %q; name one, or set HADOOP_CONF_DIR", defaultFS)
		}
		host = u.Host
	}
	if addresses := conf.NamenodesForNameservice(host); addresses != nil {
		return addresses, nil
	}
	if _, _, err := net.SplitHostPort(host); err != nil {
		host = net.JoinHostPort(strings.Trim(host, "[]"), defaultPort)
	}
	return []string{host}, nil
}

func userName() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	u, err := user.LookupId(strconv.Itoa(os.Geteuid()))
	if err != nil {
		return "", fmt.Errorf("%w; set HADOOP_USER_NAME", err)
	}
	return u.Username, nil
}
