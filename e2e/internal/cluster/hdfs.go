package cluster

import (
	"context"
	"errors"
	"maps"
)

// The main classes of HDFS's daemons. Both take -Dkey=value before any other argument.
const (
	NameNodeClass = "org.apache.hadoop.hdfs.server.namenode.NameNode"
	DataNodeClass = "org.apache.hadoop.hdfs.server.datanode.DataNode"
)

// HDFS is a NameNode and a DataNode. Its superuser is the daemons' account.
type HDFS struct {
	URL                string // hdfs://HOST:PORT
	NameNode, DataNode *Daemon
}

// HDFS returns what Options.HDFS started.
func (c *Cluster) HDFS() *HDFS { return c.hdfs }

// AwaitReady waits until files can be written, as after the restart of either daemon.
func (h *HDFS) AwaitReady(ctx context.Context) error {
	if err := h.DataNode.Await(ctx, "uccessfully sent block report", h.NameNode); err != nil {
		return err
	}
	if err := h.NameNode.Await(ctx, "Processing first storage report", h.DataNode); err != nil {
		return err
	}
	return h.NameNode.Await(ctx, "Leaving safe mode", h.DataNode)
}

// HDFSProperties returns an hdfs-site.xml for one NameNode and one DataNode, with new addresses.
func (c *Cluster) HDFSProperties() (map[string]string, error) {
	site, err := c.addresses("dfs.namenode.rpc-address", "dfs.namenode.http-address",
		"dfs.datanode.address", "dfs.datanode.ipc.address", "dfs.datanode.http.address")
	if err != nil {
		return nil, err
	}
	maps.Copy(site, properties{
		"dfs.namenode.name.dir":  "file://" + c.folder.path("node/name"),
		"dfs.datanode.data.dir":  "file://" + c.folder.path("node/data"),
		"dfs.datanode.hostname":  loopback,
		"dfs.replication":        "1",
		"dfs.heartbeat.interval": "1",

		"dfs.namenode.safemode.extension":                      "0",
		"dfs.namenode.edits.noeditlogchannelflush":             "true",
		"dfs.namenode.datanode.registration.ip-hostname-check": "false",
	})
	return site, nil
}

// WriteSite replaces a file in ConfDir, such as hdfs-site.xml, with one that holds these properties.
func (c *Cluster) WriteSite(name string, site map[string]string) (err error) {
	for _, node := range c.Nodes() {
		err = errors.Join(err, replaceFile(node.folder.path(confDir, name), toXML(site)))
	}
	return err
}

func (c *Cluster) configureHDFS(context.Context) error {
	// The daemons' web servers need these on the class path, though empty ones will do.
	var err error
	for _, dir := range []string{"", "hdfs", "datanode", "journal", "static"} {
		err = errors.Join(err, makeOpenDir(c.folder.path(confDir, "webapps", dir)))
	}
	core := properties{}
	if c.options.Kerberos {
		core = kerberosCore()
		err = errors.Join(err, c.WriteSite("core-site.xml", core))
	}
	if err != nil || !c.options.HDFS {
		return err
	}
	site, err := c.HDFSProperties()
	if err != nil {
		return err
	}
	maps.Copy(site, c.options.HDFSProperties)
	c.hdfs = &HDFS{URL: "hdfs://" + site["dfs.namenode.rpc-address"]}
	core["fs.defaultFS"], core["ipc.client.connect.retry.interval"] = c.hdfs.URL, "100"
	return errors.Join(c.WriteSite("hdfs-site.xml", site), c.WriteSite("core-site.xml", core))
}

func (c *Cluster) startHDFS(ctx context.Context) (err error) {
	if !c.options.HDFS {
		return nil
	}
	c.options.Progress("starting Hadoop %s's HDFS", c.options.Version)
	if c.hdfs.DataNode, err = c.startClass(DataNodeClass); err != nil {
		return err
	}
	if _, err = c.Output(ctx, "hdfs", "namenode", "-format", "-nonInteractive"); err != nil {
		return err
	}
	if c.hdfs.NameNode, err = c.startClass(NameNodeClass); err != nil {
		return err
	}
	return c.hdfs.AwaitReady(ctx)
}
