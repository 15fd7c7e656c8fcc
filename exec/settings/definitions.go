package settings

import (
	"slices"
	"time"
)

// The settings that belong to a transaction. The session keeps their values.
const (
	TransactionIsolation = "transaction_isolation"
	TransactionReadOnly  = "transaction_read_only"
)

const (
	dbTxnManager    = "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager"
	dummyTxnManager = "org.apache.hadoop.hive.ql.lockmgr.DummyTxnManager"
)

// applier checks a value, stores it in the fields of v that it governs, and
// returns it as SHOW spells it. An error's message is the hint for the user.
type applier func(v *Values, value string) (string, error)

type definition struct {
	name, initial, description string
	// apply is nil for a setting that cannot be changed.
	apply applier
	// reported settings are sent to the client whenever they change.
	reported       bool
	perTransaction bool
}

var (
	isolationLevels = []string{"serializable", "repeatable read", "read committed", "read uncommitted"}
	messageLevels   = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"}
)

var definitions = []definition{
	{name: "application_name", reported: true, apply: applicationName, description: "The client's name for itself."},
	{name: "array_nulls", initial: "on", apply: only(onOff(nil), "on"), description: "NULL in an array literal is a null element."},
	{name: "bytea_output", initial: "hex", apply: only(oneOf(nil, "escape", "hex"), "hex"), description: "How bytea is shown."},
	{name: "check_function_bodies", initial: "on", apply: onOff(nil), description: "No effect: there is no CREATE FUNCTION."},
	{name: "client_encoding", initial: "UTF8", reported: true, apply: clientEncoding, description: "The encoding of text on the connection."},
	{name: "client_min_messages", initial: "notice", description: "The least severe message that the client is sent.",
		apply: oneOf(func(v *Values, s string) { v.messageLevel = slices.Index(messageLevels, s) }, messageLevels...)},
	{name: "DateStyle", initial: "ISO, MDY", reported: true, apply: dateStyle, description: "How dates are shown and read."},
	{name: "default_table_access_method", initial: "heap", apply: oneOf(nil, "heap", "orc"), description: "No effect: tables are ORC files."},
	{name: "default_tablespace", apply: only(anything, ""), description: "No effect: LOCATION places a table."},
	{name: "default_transaction_deferrable", initial: "off", description: "No effect: a reader never fails to serialize.",
		apply: onOff(func(v *Values, b bool) { v.Deferrable = b })},
	{name: "default_transaction_isolation", initial: "read committed", description: "The isolation level of new transactions.",
		apply: oneOf(func(v *Values, s string) { v.Isolation = s }, isolationLevels...)},
	{name: "default_transaction_read_only", initial: "off", reported: true, description: "Whether new transactions are read-only.",
		apply: onOff(func(v *Values, b bool) { v.ReadOnly = b })},
	{name: "enable_direct_executor", initial: "on", description: "With off, the engine runs every query.",
		apply: onOff(func(v *Values, b bool) { v.DirectExecutor = b })},
	{name: "enable_indexscan", initial: "on", description: "With off, the engine runs every query that reads a table.",
		apply: onOff(func(v *Values, b bool) { v.IndexScans = b })},
	{name: "enable_optimizer", initial: "on", description: "With off, the engine runs each query as it is written.",
		apply: onOff(func(v *Values, b bool) { v.Optimizer = b })},
	{name: "escape_string_warning", initial: "on", apply: onOff(nil), description: "No effect: a backslash in a string is literal."},
	{name: "extra_float_digits", initial: "1", apply: floatDigits, description: "Above 0, floats show the fewest digits that read back exactly."},
	{name: "idle_in_transaction_session_timeout", initial: "0", description: "How long a session may idle inside a transaction.",
		apply: duration(func(v *Values, d time.Duration) { v.IdleInTransactionTimeout = d })},
	{name: "idle_session_timeout", initial: "0", description: "How long a session may idle outside a transaction.",
		apply: duration(func(v *Values, d time.Duration) { v.IdleSessionTimeout = d })},
	{name: "in_hot_standby", initial: "off", reported: true, description: "Whether the server is a replica."},
	{name: "integer_datetimes", initial: "on", reported: true, description: "Binary times are counts of microseconds."},
	{name: "IntervalStyle", initial: "postgres", reported: true, description: "How intervals are shown.",
		apply: only(oneOf(nil, "postgres", "postgres_verbose", "sql_standard", "iso_8601"), "postgres")},
	{name: "is_superuser", initial: "on", reported: true, description: "Whether the user may do everything."},
	{name: "jit", initial: "off", apply: onOff(nil), description: "No effect: queries are not compiled. Drivers turn it off."},
	{name: "lc_collate", initial: "C", description: "Text sorts by its bytes."},
	{name: "lc_ctype", initial: "C.UTF-8", description: "The locale of upper and lower case."},
	{name: "lock_timeout", initial: "0", description: "How long a statement may wait for a lock or a row.",
		apply: duration(func(v *Values, d time.Duration) { v.LockTimeout = d })},
	{name: logMinDuration, initial: "-1", apply: slowThreshold, description: "How long a statement must take to be logged; -1 is never."},
	{name: "max_connections", description: "The most sessions that may be open at once."},
	{name: "max_identifier_length", initial: "63", description: "The most bytes in a name."},
	{name: "max_index_keys", initial: "32", description: "The most columns in a key."},
	{name: "password_encryption", initial: "scram-sha-256", apply: only(oneOf(nil, "md5", "scram-sha-256"), "scram-sha-256"), description: "How passwords are stored."},
	{name: "pg_stat_statements.max", initial: "5000", description: "The most statements that pg_stat_statements keeps."},
	{name: "pg_stat_statements.track", initial: "top", description: "Which statements pg_stat_statements counts: those that clients send."},
	{name: "plan_cache_mode", initial: "auto", description: "With force_custom_plan, each execution is planned anew.",
		apply: oneOf(func(v *Values, s string) { v.CustomPlans = s == "force_custom_plan" }, "auto", "force_generic_plan", "force_custom_plan")},
	{name: Role, initial: NoRole, description: "The role that SET ROLE chose."},
	{name: "row_security", initial: "on", apply: onOff(nil), description: "No effect: there are no row policies."},
	{name: "search_path", initial: `"$user", public`, apply: searchPath, description: "The databases in which a bare table name is sought."},
	{name: "server_encoding", initial: "UTF8", reported: true, description: "The encoding of stored text."},
	{name: "server_version", initial: "15.0", reported: true, description: "The PostgreSQL version that the server follows."},
	{name: "server_version_num", initial: "150000", description: "server_version as a number."},
	{name: SessionAuthorization, reported: true, description: "The session's user."},
	{name: "shared_preload_libraries", initial: "pg_stat_statements", description: "The extensions that are built in, for tools that ask."},
	{name: "standard_conforming_strings", initial: "on", reported: true, apply: only(onOff(nil), "on"), description: "A backslash in a string is literal."},
	{name: "statement_timeout", initial: "0", description: "How long a statement may run.",
		apply: duration(func(v *Values, d time.Duration) { v.StatementTimeout = d })},
	{name: "superuser_reserved_connections", description: "How many of max_connections only administrators may use."},
	{name: "synchronize_seqscans", initial: "on", apply: onOff(nil), description: "No effect: scans do not follow one another. pg_dump sets it."},
	{name: "synchronous_commit", initial: "on", description: "No effect: every commit is synced before it is acknowledged.",
		apply: either(onOff(nil), oneOf(nil, "local", "remote_write", "remote_apply", "on", "off"))},
	{name: "TimeZone", initial: "UTC", reported: true, apply: timeZone, description: "The zone in which timestamptz is shown and read."},
	{name: "transaction_deferrable", initial: "off", perTransaction: true, apply: onOff(nil), description: "No effect: a reader never fails to serialize."},
	{name: TransactionIsolation, initial: "read committed", perTransaction: true, apply: oneOf(nil, isolationLevels...), description: "This transaction's isolation level."},
	{name: TransactionReadOnly, initial: "off", perTransaction: true, apply: onOff(nil), description: "Whether this transaction is read-only."},
	{name: "transaction_timeout", initial: "0", description: "No limit on how long a transaction lasts. Newer versions of pg_dump set it.",
		apply: only(duration(func(*Values, time.Duration) {}), "0")},
	{name: "transform_null_equals", initial: "off", apply: only(onOff(nil), "off"), description: "Whether = NULL means IS NULL."},
	{name: "xmloption", initial: "content", apply: oneOf(nil, "content", "document"), description: "No effect: there is no xml type."},

	{name: "hive.exec.dynamic.partition", initial: "true", description: "Whether INSERT may take partition values from its rows.",
		apply: trueFalse(func(v *Values, b bool) { v.DynamicPartitions = b })},
	{name: "hive.exec.dynamic.partition.mode", initial: "nonstrict", description: "Under strict, INSERT must name its first partition column's value.",
		apply: oneOf(func(v *Values, s string) { v.StrictPartitions = s == "strict" }, "strict", "nonstrict")},
	{name: "hive.support.concurrency", initial: "true", description: "Transactional tables need true.",
		apply: trueFalse(func(v *Values, b bool) { v.Concurrency = b })},
	{name: "hive.txn.manager", initial: dbTxnManager, description: "Transactional tables need DbTxnManager.",
		apply: oneOf(func(v *Values, s string) { v.TxnManager = s == dbTxnManager }, dbTxnManager, dummyTxnManager)},

	// With any other value, these would make Hive give another answer.
	{name: "hive.default.nulls.last", initial: "true", apply: only(trueFalse(nil), "true"), description: "NULL sorts above all values."},
	{name: "hive.exec.default.partition.name", initial: "__HIVE_DEFAULT_PARTITION__", apply: only(anything, "__HIVE_DEFAULT_PARTITION__"), description: "The directory of a NULL partition value."},
	{name: "hive.groupby.orderby.position.alias", initial: "true", apply: only(trueFalse(nil), "true"), description: "A number in GROUP BY or ORDER BY is a column's place."},
	{name: "hive.groupby.position.alias", initial: "true", apply: only(trueFalse(nil), "true"), description: "A number in GROUP BY is a column's place."},
	{name: "hive.merge.cardinality.check", initial: "true", apply: only(trueFalse(nil), "true"), description: "MERGE fails if it would change a row twice."},
	{name: "hive.orderby.position.alias", initial: "true", apply: only(trueFalse(nil), "true"), description: "A number in ORDER BY is a column's place."},
	{name: "hive.support.quoted.identifiers", initial: "column", apply: only(oneOf(nil, "none", "column", "standard"), "column"), description: "Backticks quote a name, not a pattern."},
	{name: "hive.test.mode", initial: "false", apply: only(trueFalse(nil), "false"), description: "Hive's sampling of tables for tests."},
}

// unsupportedPrefixes start the keys that would change an answer, whatever their value.
var unsupportedPrefixes = []string{"hive.local.time.zone", "hive.txn.valid.", "hive.txn.tables.valid.", "hivevar:", "system:", "env:", "fs.", "spark.hadoop.fs."}

// serverPrefixes start the keys that belong to the server, whose values SHOW goes on reporting.
var serverPrefixes = []string{
	"hive.txn.timeout", "hive.timedout.txn.", "hive.txn.heartbeat.", "hive.compactor.", "metastore.", "memory.limit", "cache.size",
}

// inertPrefixes start the keys that tune how another system runs a query.
var inertPrefixes = []string{
	"hive.", "mapreduce.", "mapred.", "tez.", "yarn.", "spark.", "dfs.", "io.", "orc.", "parquet.", "hoodie.",
	"enable_", "jit", "work_mem", "maintenance_work_mem", "max_parallel_", "random_page_cost", "lc_messages",
}
