package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/user"
	"slices"
	"strings"
	"time"

	"acidgate/storage"
	"acidgate/storage/internal/setting"
)

const (
	defaultPort = "8020"
	// A name service lists its name nodes' ids under the first prefix, and has
	// the address of each under the second.
	nameNodesPrefix = "dfs.ha.namenodes."
	addressPrefix   = "dfs.namenode.rpc-address."
)

// cluster is all that a connection depends on.
type cluster struct {
	// nameNodes are addresses with commas between them.
	nameNodes, user string
	byHostName      bool
	timeout         time.Duration
}

// options are the settings of one store.
type options struct {
	cluster
	retries int
	// replication and blockSize are 0 for the cluster's own.
	replication int
	blockSize   int64
}

var defaults = options{cluster: cluster{timeout: 10 * time.Second}, retries: 7}

var known = map[string]func(o *options, text string) error{
	"hadoop.user.name": func(o *options, text string) error {
		o.user = text
		return nil
	},
	"hadoop.security.authentication": func(_ *options, text string) error {
		if !strings.EqualFold(text, "simple") {
			return errors.New("must be simple; Kerberos is not supported")
		}
		return nil
	},
	"dfs.client.use.datanode.hostname": func(o *options, text string) (err error) {
		o.byHostName, err = setting.Bool(text)
		return err
	},
	"dfs.client.socket-timeout": func(o *options, text string) (err error) {
		o.timeout, err = setting.Timeout(text)
		return err
	},
	"dfs.client.retry.max.attempts": func(o *options, text string) (err error) {
		o.retries, err = setting.Int(text, 0, 100)
		return err
	},
	"dfs.replication": func(o *options, text string) (err error) {
		o.replication, err = setting.Int(text, 1, 512)
		return err
	},
	"dfs.blocksize": func(o *options, text string) (err error) {
		if o.blockSize, err = setting.Size(text, 1, 16<<10); o.blockSize%512 != 0 {
			return errors.New("must be a multiple of 512")
		}
		return err
	},
}

// Owns reports whether a key, in any case, is for Check to judge.
func Owns(key string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc([]string{"dfs.", "hadoop.", "fs.hdfs."}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Check judges each key that this package owns, on its own. Hadoop has hundreds
// that are for its servers, so one that is unknown gets only a notice.
func Check(properties map[string]string) (notices []string, _ error) {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		name := strings.ToLower(key)
		switch set := known[name]; {
		case set != nil:
			if err := set(new(options), strings.TrimSpace(properties[key])); err != nil {
				return nil, setting.Invalid(key, err)
			}
		case Owns(key) && !strings.HasSuffix(name, ".impl") && !strings.HasPrefix(name, nameNodesPrefix) && !strings.HasPrefix(name, addressPrefix):
			notices = append(notices, setting.Idle(key))
		}
	}
	return notices, nil
}

func resolve(location storage.Location, properties map[string]string) (_ options, err error) {
	o, lowered := defaults, map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		name, value := strings.ToLower(key), strings.TrimSpace(properties[key])
		if lowered[name] = value; known[name] != nil {
			if err := known[name](&o, value); err != nil {
				return o, setting.Invalid(key, err)
			}
		}
	}
	if o.user = cmp.Or(o.user, os.Getenv("HADOOP_USER_NAME")); o.user == "" {
		current, err := user.Current()
		if err != nil {
			return o, setting.Invalid("hadoop.user.name", errors.New("must be set, since the server's own user has no name"))
		}
		o.user = current.Username
	}
	o.nameNodes, err = nameNodesOf(strings.ToLower(location.Host), lowered)
	return o, err
}

// NameNodes returns the addresses that a location's calls go to. Name services
// of one name at different addresses are different file systems.
func NameNodes(location storage.Location, properties map[string]string) ([]string, error) {
	o, err := resolve(location, properties)
	return strings.Split(o.nameNodes, ","), err
}

// nameNodesOf returns the addresses that a location's host stands for.
func nameNodesOf(host string, properties map[string]string) (string, error) {
	ids := properties[nameNodesPrefix+host]
	if ids == "" {
		address, ok := withPort(host)
		if !ok {
			return "", fmt.Errorf("%w: write hdfs://host:port/path, with the name node's address", storage.ErrInvalidPath)
		}
		return address, nil
	}
	var addresses []string
	for id := range strings.SplitSeq(strings.ToLower(ids), ",") {
		key := addressPrefix + host + "." + strings.TrimSpace(id)
		address, ok := withPort(properties[key])
		if !ok {
			return "", setting.Invalid(key, errors.New("must be set to host:port"))
		}
		addresses = append(addresses, address)
	}
	return strings.Join(addresses, ","), nil
}

func withPort(address string) (string, bool) {
	if !strings.Contains(address, ":") || strings.HasSuffix(address, "]") {
		address += ":" + defaultPort
	}
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = setting.Int(port, 1, 65535)
	}
	return address, err == nil && host != "" && !strings.ContainsAny(host, ", /")
}
