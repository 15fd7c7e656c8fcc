package peer

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/colinmarc/hdfs/v2"
)

const superuser = "hdfs"

// Cluster is an HDFS of one name node and one data node, on loopback, which
// runs until the test ends. Anyone may write in its root.
type Cluster struct {
	// Address is the name node's "127.0.0.1:port".
	Address string

	tb                 testing.TB
	dir, java, jars    string
	dataNodeWeb        string
	nameNode, dataNode *process
}

// HDFS starts Hadoop's own servers, from the jars that PySpark ships.
func HDFS(tb testing.TB) *Cluster {
	tb.Helper()
	free := func() string { return fmt.Sprint("127.0.0.1:", FreePort(tb)) }
	c := &Cluster{Address: free(), dataNodeWeb: free(), tb: tb, dir: tb.TempDir(), java: filepath.Join(installed(), "java8", "bin", "java")}
	// Hadoop 2 needs Jersey 1 ahead of the Jersey 2 among Spark's jars.
	classPath := []string{
		"/usr/share/java/jersey1-core.jar", "/usr/share/java/jersey1-server.jar", "/usr/share/java/jersey1-servlet.jar",
		"/usr/share/java/jsr311-api.jar", filepath.Join(installed(), "hadoop", "pyspark", "jars"),
	}
	for _, path := range append([]string{c.java}, classPath...) {
		if _, err := os.Stat(path); err != nil {
			Missing(tb, "needs Hadoop and Java 8: %v", err)
		}
	}
	c.jars = strings.Join(classPath, ":") + "/*"
	c.configure(map[string]string{
		"fs.defaultFS":              "hdfs://" + c.Address,
		"hadoop.tmp.dir":            c.dir,
		"dfs.namenode.http-address": "127.0.0.1:0",
		"dfs.datanode.address":      free(),
		"dfs.datanode.http.address": c.dataNodeWeb,
		"dfs.datanode.ipc.address":  "127.0.0.1:0",
		"dfs.datanode.hostname":     "127.0.0.1",
		"dfs.replication":           "1",
		"dfs.heartbeat.interval":    "1",
		"dfs.ls.limit":              "3",

		"ipc.client.connect.retry.interval":                    "100",
		"ipc.client.connect.max.retries":                       "1000",
		"dfs.namenode.safemode.extension":                      "0",
		"dfs.namenode.replication.considerLoad":                "false",
		"dfs.namenode.datanode.registration.ip-hostname-check": "false",
	})
	format := c.run("namenode.NameNode", "-format", "-force")
	if <-format.exited; !format.cmd.ProcessState.Success() {
		tb.Fatalf("formatting HDFS:\n%s", format.output())
	}
	c.Start()
	client := c.Client()
	if err := client.Chmod("/", 0o777); err != nil {
		tb.Fatal(err)
	}
	return c
}

func (c *Cluster) configure(settings map[string]string) {
	site := "<configuration>\n"
	for name, value := range settings {
		site += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	const logging = "log4j.rootLogger=WARN,out\nlog4j.appender.out=org.apache.log4j.ConsoleAppender\nlog4j.appender.out.layout=org.apache.log4j.SimpleLayout\n"
	var err error
	for _, app := range []string{"hdfs", "datanode", "static"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(c.dir, "webapps", app), 0o755))
	}
	for name, text := range map[string]string{
		"hdfs-site.xml": site + "</configuration>\n", "log4j.properties": logging, "hadoop-metrics2.properties": "*.period=1\n",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o644))
	}
	if err != nil {
		c.tb.Fatal(err)
	}
}

func (c *Cluster) run(server string, args ...string) *process {
	return startProcess(c.tb, c.dir, []string{"HADOOP_USER_NAME=" + superuser}, c.java, append([]string{
		"-Xmx160m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xverify:none",
		"-Djava.net.preferIPv4Stack=true", "-Djava.security.egd=file:/dev/./urandom", "-Djava.io.tmpdir=" + c.dir,
		"-cp", c.dir + ":" + c.jars, "org.apache.hadoop.hdfs.server." + server,
	}, args...)...)
}

// Start starts a stopped cluster again, and waits until it takes writes.
func (c *Cluster) Start() {
	c.tb.Helper()
	c.nameNode, c.dataNode = c.run("namenode.NameNode"), c.run("datanode.DataNode")
	c.nameNode.await(func() error {
		client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{c.Address}, User: superuser})
		if err != nil {
			return err
		}
		defer func() { _ = client.Close() }()
		if space, err := client.StatFs(); err != nil || space.Remaining == 0 {
			return fmt.Errorf("no data node has joined (%w)\n%s", err, c.dataNode.output())
		}
		return errors.Join(client.Mkdir("/ready", 0o755), client.Remove("/ready"))
	})
}

// AddDataNode starts a second data node, and waits until it has joined.
func (c *Cluster) AddDataNode() (kill func()) {
	c.tb.Helper()
	client := c.Client()
	before, err := client.StatFs()
	if err != nil {
		c.tb.Fatal(err)
	}
	node := c.run("datanode.DataNode", "-Ddfs.datanode.data.dir="+filepath.Join(c.dir, "second"),
		"-Ddfs.datanode.address=127.0.0.1:0", "-Ddfs.datanode.http.address=127.0.0.1:0")
	node.await(func() error {
		if now, err := client.StatFs(); err != nil || now.Capacity <= before.Capacity {
			return fmt.Errorf("it has not joined (%w)", err)
		}
		return nil
	})
	return node.kill
}

// Stop kills both servers.
func (c *Cluster) Stop() {
	c.nameNode.kill()
	c.dataNode.kill()
}

// FreezeDataNode makes the data node hang until thaw is called.
func (c *Cluster) FreezeDataNode() (thaw func()) {
	_ = c.dataNode.cmd.Process.Signal(syscall.SIGSTOP)
	return func() { _ = c.dataNode.cmd.Process.Signal(syscall.SIGCONT) }
}

// DataNodeActivity returns the data node's own counters, as JSON.
func (c *Cluster) DataNodeActivity() []byte {
	c.tb.Helper()
	response, err := (&http.Client{Transport: direct()}).Get("http://" + c.dataNodeWeb + "/jmx?qry=Hadoop:service=DataNode,name=DataNodeActivity*")
	if err != nil {
		c.tb.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		c.tb.Fatal(err)
	}
	return body
}

// Client returns the superuser's client, which is closed when the test ends.
func (c *Cluster) Client() *hdfs.Client {
	c.tb.Helper()
	client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{c.Address}, User: superuser})
	if err != nil {
		c.tb.Fatal(err)
	}
	c.tb.Cleanup(func() { _ = client.Close() })
	return client
}
