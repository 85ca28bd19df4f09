// Package cluster runs real YARN and HDFS daemons on loopback, for tests and the demo.
//
// Root's cluster is laid out like a production node: the executor is setuid, the daemons run as
// "daemon" and jobs as "nobody". Anyone else's runs as that user, with privilege=none. One cluster
// runs on a machine at a time, and no process, cgroup or folder of it outlives the caller.
// The working directory must be inside the module.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"yarnshim/e2e/internal/keeper"
)

// DefaultVersion is the Hadoop release that the demo and most tests run.
const DefaultVersion = "3.4.2"

// Versions returns the Hadoop releases that the harness is known to run.
func Versions() []string { return []string{"2.10.2", "3.3.6", DefaultVersion, "3.5.0"} }

// Profile is a way of enforcing memory.
type Profile int

const (
	// Plugin is yarnshim as recommended: the binary and the jar.
	Plugin Profile = iota
	// BinaryAlone is yarnshim under Hadoop's own LinuxContainerExecutor and memory cgroup handler.
	BinaryAlone
	// RSSPolling is Hadoop's own monitor, with no yarnshim. Every orphan escapes it, unless ForMeasuring is set.
	RSSPolling
)

// ErrUnavailable marks a cluster that this machine or this user cannot run.
var ErrUnavailable = errors.New("not available here")

// Options describe a cluster.
type Options struct {
	Version string
	Profile Profile
	// CPUCgroups turns on the NodeManager's CPU handler. It needs cgroup v1, and is not for
	// BinaryAlone: Hadoop has one hierarchy path for all its handlers.
	CPUCgroups bool
	// MapReduce adds the shuffle service. That and MapReduce's application master can only listen
	// on every address, so the cluster gets a network of its own, which needs root.
	MapReduce bool
	// SecondNode adds a NodeManager, with an executor and folders of its own. It is not for MapReduce,
	// CPUCgroups or BinaryAlone.
	SecondNode bool
	// LogAggregation uploads the logs of an application that has ended, to HDFS if there is one.
	LogAggregation bool
	// HDFS adds a NameNode and a DataNode, as the default file system.
	HDFS bool
	// HDFSProperties are added to hdfs-site.xml, and win over the harness's own.
	HDFSProperties map[string]string
	// Kerberos adds a KDC, which YARN and HDFS use. As on such sites, "nobody" is banned, and jobs run as their users.
	// It needs root, and is not for MapReduce, Tez or Flink.
	Kerberos bool
	// Spark allows SparkSubmit, with Hadoop 3. XGBoost and LightGBM listen on every address, so this
	// cluster too gets a network of its own.
	Spark bool
	// SparkVersion is Spark's release, if not 3.5.6.
	SparkVersion string
	// Tez allows TezSubmit. It needs HDFS, and MapReduce for the shuffle.
	Tez bool
	// Flink allows FlinkSubmit. It needs HDFS, and gets a network of its own.
	Flink bool
	// StockMapReduceJVMs leaves the heap, the collector and hsperfdata of MapReduce's containers as Hadoop has them.
	StockMapReduceJVMs bool
	// NoYARN leaves out the ResourceManager, the NodeManager and the executor.
	NoYARN bool
	// ForMeasuring makes the node more like a real one. The NodeManager's JVM keeps its optimizing compiler, and
	// an orphan goes to process 1, where alone Hadoop's monitor finds it. So an orphan must end by itself.
	ForMeasuring bool
	// Properties are added to yarn-site.xml, and win over the harness's own.
	Properties map[string]string
	// Progress, if set, is told of each slow step.
	Progress func(format string, args ...any)
}

// Cluster is a set of daemons, and its own first node. Its methods may be called concurrently, except those that say
// otherwise.
type Cluster struct {
	options   Options
	hadoop    hadoop
	sparkHome string
	tezJars   string // a folder
	flinkHome string
	folder    folder
	cgroups   cgroups
	lock      *os.File
	keeper    *keeper.Keeper

	port    *atomic.Int32 // the last one given out
	daemons *sync.Map     // from the pid of every daemon ever started to its log

	resourceManager, nodeManager *Daemon
	second                       *Cluster // a copy with another folder and NodeManager, or nil
	hdfs                         *HDFS
	kdc                          *KDC
	client                       client
}

// Start returns once every daemon is ready. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	if options.Progress == nil {
		options.Progress = func(string, ...any) {}
	}
	if options.ownNetwork() && os.Geteuid() != 0 { // before the wait for the lock, and Spark's download
		return nil, fmt.Errorf("a network namespace is %w: it needs root", ErrUnavailable)
	}
	c := &Cluster{options: options, port: new(atomic.Int32), daemons: new(sync.Map)}
	c.port.Store(firstPort + rand.Int32N(5000))
	for _, step := range []func(context.Context) error{
		c.takeLock, c.fetchHadoop, c.fetchSpark, c.fetchTez, c.fetchFlink, c.makeFolder, c.startKeeper, c.makeCgroups,
		c.startKerberos, c.planYARN, c.addSecondNode, c.setUpNodes, c.configureHDFS, c.configureSpark,
		c.launchYARN, c.startHDFS, c.awaitYARN, c.configureTez, c.configureFlink,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("start Hadoop %s: %w", options.Version, err), c.Close())
		}
	}
	return c, nil
}

func (o Options) ownNetwork() bool { return o.MapReduce || o.Spark || o.Flink }

func (c *Cluster) startKeeper(ctx context.Context) (err error) {
	ownNetwork := c.options.ownNetwork()
	c.cgroups = planCgroups(filepath.Base(c.folder.root))
	options := keeper.Options{Dir: c.folder.root, Cgroups: c.cgroups.v1Dirs(), OwnNetwork: ownNetwork,
		LeaveOrphans: c.options.ForMeasuring}
	c.keeper, err = keeper.Start(ctx, options, c.lock, c.cgroups.scopeCommand(ctx))
	if errors.Is(err, os.ErrPermission) && ownNetwork {
		return fmt.Errorf("a network namespace is %w: %w", ErrUnavailable, err)
	}
	return err
}

// Close kills every process of the cluster, and removes its cgroups and its folder.
func (c *Cluster) Close() (err error) {
	if c.keeper != nil {
		err = c.keeper.Close()
	} else if c.folder.root != "" {
		err = os.RemoveAll(c.folder.root)
	}
	if c.lock != nil {
		err = errors.Join(err, c.lock.Close())
	}
	return err
}

// HasCgroups reports whether the executor can make cgroups. If not, it follows process trees.
func (c *Cluster) HasCgroups() bool { return c.cgroups.usable }

// Setuid reports whether the executor is setuid root, and jobs run as JobUser.
func (c *Cluster) Setuid() bool {
	return c.folder.daemons != nil && c.cgroups.usable && c.options.Profile != RSSPolling
}

// Leftovers names the processes, cgroups and state entries that belong to containers.
// Shortly after the last container has ended there should be none.
func (c *Cluster) Leftovers() []string {
	var found []string
	for _, pid := range c.keeper.Descendants() {
		cmdline, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		isPolicy := strings.Contains(string(cmdline), "/yarnshim-policy\x00") // it is the node's
		if _, isDaemon := c.daemons.Load(pid); err == nil && !isDaemon && !isPolicy {
			found = append(found, fmt.Sprintf("process %d: %.200s", pid, strings.ReplaceAll(string(cmdline), "\x00",
				" ")))
		}
	}
	for _, node := range c.Nodes() {
		found = append(found, node.folder.stateEntries()...)
	}
	return append(found, c.cgroups.ofContainers()...)
}
