package metastore

// What a connection's calls show of its client.
//
// A client that does not know transactions takes a transactional table for a plain
// one: it reads no rows, and its INSERT OVERWRITE deletes the files. So it is never
// told where such a table lies. Every client looks a table up before it uses it, and
// that call tells the two kinds apart.

import (
	"slices"
	"strings"
	"time"

	api "github.com/beltran/gohive/hive_metastore"

	"acidgate/acid/catalog"
	"acidgate/acid/hms"
	"acidgate/sql/sqlerr"
)

// knowledge is whether a client knows transactions. Each value overrides those before it.
type knowledge int

const (
	// untold is for Trino's calls, which come on connections of their own.
	untold knowledge = iota
	unaware
	aware
)

// transactionCalls are made only by clients that know transactions.
var transactionCalls = []string{"open_txns", "get_open_txns", "get_valid_write_ids", "allocate_table_write_ids"}

const otherWays = "Use Trino, or connect to the gateway's PostgreSQL port, as Spark can with its JDBC source."

// client belongs to one connection.
type client struct {
	knows knowledge
	// introduced says that it has called set_ugi, as Hive's library does on connecting.
	introduced bool
	// lookedUp has the time of its last look-up of each table.
	lookedUp map[tableKey]time.Time
}

type tableKey struct {
	database catalog.ID
	name     string
}

func (c *client) called(method string) {
	if slices.Contains(transactionCalls, method) {
		c.knows = aware
	}
}

// introduce follows set_ugi. Trino makes that call only to impersonate, and names no
// groups. Spark may connect again between a look-up and the call that follows it.
func (c *client) introduce(groups []string) {
	if c.introduced = true; len(groups) > 0 {
		c.shows(unaware)
	}
}

func (c *client) shows(k knowledge) { c.knows = max(c.knows, k) }

// knowledgeIn goes by the capabilities that a look-up declares. Hive 3's library
// declares the same for every program that uses it, be that Hive or Spark. It always
// names a catalog, and Hive itself has made a call about transactions by then.
func (c *client) knowledgeIn(r *api.GetTableRequest) knowledge {
	declared := r.Capabilities != nil && slices.Contains(r.Capabilities.Values, api.ClientCapability_INSERT_ONLY_TABLES)
	if slices.Contains(r.ProcessorCapabilities, "HIVEFULLACIDREAD") || declared && len(r.ProcessorCapabilities) == 0 && (!c.introduced || r.CatName == nil) {
		return aware
	}
	return unaware
}

// mayUse refuses a transactional table to a client that has shown that it does not know transactions.
func (c *client) mayUse(name string, transactional bool) error {
	if !transactional || c.knows != unaware {
		return nil
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "table %q is transactional, and this client does not know Hive's transactions", name).WithHint(otherWays)
}

// writesInPlace reports whether the client may be Spark. That deletes and writes a table's
// files before any call that could be refused, and does not take them back.
func (c *client) writesInPlace() bool { return c.knows == unaware && c.introduced }

// mayLookUp refuses such a client the tables to which it cannot write rightly.
func (c *client) mayLookUp(t *catalog.Table) error {
	if !c.writesInPlace() || !t.IsTable() {
		return nil
	}
	var what string
	switch {
	case t.PartitionColumns > 0:
		what = "partitions"
	case t.Bucketing != nil:
		what = "buckets"
	case !t.External && hms.CheckInsertable(t) != nil:
		what = "constraints"
	default:
		return nil
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "table %q has %s, which a write by this client would break", t.Name, what).WithHint(otherWays)
}

// mayDefine is mayUse for the parameters that a client gives a table.
func (c *client) mayDefine(sent *api.Table) error {
	for key, value := range sent.Parameters {
		if strings.EqualFold(key, "transactional") {
			if err := c.mayUse(sent.TableName, !strings.EqualFold(value, "false")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *client) noteLookUp(t *catalog.Table, at time.Time) {
	if c.lookedUp == nil {
		c.lookedUp = map[tableKey]time.Time{}
	}
	c.lookedUp[tableKey{t.Database, t.Name}] = at
}

// lookUpTime returns a time before which the client cannot have looked a table up, if
// one is known. Trino's agent is the id of its query, which starts with the second at which that began.
// It comes first, since the look-ups of a pooled connection may be those of other queries.
func (c *client) lookUpTime(t *catalog.Table, agent string) (_ time.Time, known bool) {
	const layout = "20060102_150405_"
	if at, err := time.Parse(layout, agent[:min(len(agent), len(layout))]); err == nil {
		return at, true
	}
	at, known := c.lookedUp[tableKey{t.Database, t.Name}]
	return at, known
}
