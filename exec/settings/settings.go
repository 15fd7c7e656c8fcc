// Package settings owns what SET changes and SHOW reports: PostgreSQL's
// parameters, and Hive's keys.
//
// A value is either honoured or refused. A key that only tunes another system
// is kept, with a notice that it has no effect.
package settings

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
)

// maxCustom bounds the keys that a session may make up.
const maxCustom = 4096

// Values are all the settings at one moment. They never change: With makes new ones.
type Values struct {
	Identity   Identity
	Zone       *time.Location
	SearchPath []string
	// Catalog is that of names which have none.
	Catalog string
	// The timeouts are 0 for none.
	StatementTimeout, LockTimeout, IdleInTransactionTimeout, IdleSessionTimeout time.Duration
	// LogMinDuration is how long a statement must take to be logged. It is negative for never.
	LogMinDuration time.Duration
	// Isolation and ReadOnly are how a transaction starts.
	Isolation string
	ReadOnly  bool
	// Concurrency and TxnManager must both be true for a transactional table to be used.
	Concurrency, TxnManager bool
	// DynamicPartitions lets INSERT take partition values from its rows, and
	// StrictPartitions still makes it name the first.
	DynamicPartitions, StrictPartitions bool
	// Optimizer is false if the engine is to run queries as they are written.
	Optimizer bool
	// DirectExecutor lets queries run in Go, and IndexScans also those that read a table.
	DirectExecutor, IndexScans bool
	// CustomPlans is true if each execution is to be planned anew.
	CustomPlans bool
	// Application is application_name, and Deferrable default_transaction_deferrable.
	Application string
	Deferrable  bool

	messageLevel int
	// text is what SHOW reports, by the name in lower case.
	text map[string]string
}

// Setting is one line of SHOW ALL.
type Setting struct{ Name, Value, Description string }

var byKey = func() map[string]*definition {
	m := map[string]*definition{}
	for i := range definitions {
		m[strings.ToLower(definitions[i].name)] = &definitions[i]
	}
	return m
}()

// Initial returns the values that hold where nothing was set.
func Initial() *Values {
	v := &Values{text: map[string]string{}}
	for key, d := range byKey {
		v.text[key] = d.initial
		if d.apply != nil {
			if _, err := d.apply(v, d.initial); err != nil {
				panic(err)
			}
		}
	}
	return v
}

// Known reports whether a server can be given a default for the setting.
func Known(name string) bool {
	d := byKey[strings.ToLower(name)]
	return d != nil && d.apply != nil && !d.perTransaction
}

// OfServer reports whether the key is one that a session's SET leaves as it is.
func OfServer(name string) bool {
	return slices.ContainsFunc(serverPrefixes, prefixOf(strings.ToLower(name)))
}

// IsList reports whether the setting takes several values, and whether those
// are names, which are quoted where they need it.
func IsList(name string) (list, names bool) {
	key := strings.ToLower(name)
	return key == "search_path" || key == "datestyle", key == "search_path"
}

// With returns the values with one changed, and perhaps a notice for the user.
func (v *Values) With(name, value string) (changed *Values, notice *sqlerr.Error, err error) {
	key, next := strings.ToLower(name), *v
	switch d := byKey[key]; {
	case d != nil && d.apply == nil:
		return nil, nil, sqlerr.New(sqlerr.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, d.name)
	case d != nil:
		canonical, err := d.apply(&next, value)
		if err != nil {
			return nil, nil, refuse(d.name, value, err)
		}
		value = canonical
	case slices.ContainsFunc(unsupportedPrefixes, prefixOf(key)):
		return nil, nil, sqlerr.Unsupported(`parameter "%s"`, name)
	case catalog.IsInherited(key):
		return nil, nil, sqlerr.New(sqlerr.CantChangeRuntimeParam, `parameter "%s" cannot be set for a session`, name).
			WithHint("It is a property of a table, a database or a catalog, and the server's default is given in --set.")
	case OfServer(key):
		return v, sqlerr.New(sqlerr.SuccessfulCompletion, `parameter "%s" has no effect`, name).
			WithHint("It belongs to the server: give it in --set or --config."), nil
	case slices.ContainsFunc(inertPrefixes, prefixOf(key)):
		notice = sqlerr.New(sqlerr.SuccessfulCompletion, `parameter "%s" has no effect`, name)
	case !strings.Contains(key, "."):
		return nil, nil, unrecognized(name)
	case !customName.MatchString(key):
		return nil, nil, sqlerr.New(sqlerr.InvalidName, `invalid configuration parameter name "%s"`, name).
			WithHint("Name a custom parameter with two or more plain identifiers, separated by dots.")
	}
	if _, exists := v.text[key]; !exists && len(v.text) >= len(definitions)+maxCustom {
		return nil, nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a session can have at most %d custom parameters", maxCustom)
	}
	next.text = maps.Clone(v.text)
	next.text[key] = value
	return &next, notice, nil
}

var customName = regexp.MustCompile(`^[a-z_[:^ascii:]][\w$[:^ascii:]]*(?:\.[a-z_[:^ascii:]][\w$[:^ascii:]]*)+$`)

func prefixOf(key string) func(string) bool {
	return func(prefix string) bool { return strings.HasPrefix(key, prefix) }
}

// refuse names the setting and the value in an error of apply, whose own
// message becomes the hint.
func refuse(name, value string, cause error) error {
	reason := sqlerr.From(cause)
	e := sqlerr.New(reason.Code, `invalid value for parameter "%s": "%s"`, name, value)
	if reason.Code == sqlerr.FeatureNotSupported {
		e = sqlerr.Unsupported(`value "%s" for parameter "%s"`, value, name)
	}
	e.Hint = reason.Message
	return e
}

func unrecognized(name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

// Get returns a setting, under the name that SHOW gives its column.
func (v *Values) Get(name string) (Setting, error) {
	key := strings.ToLower(name)
	value, ok := v.text[key]
	if !ok {
		return Setting{}, unrecognized(name)
	}
	if d := byKey[key]; d != nil {
		return Setting{d.name, value, d.description}, nil
	}
	return Setting{Name: key, Value: value}, nil
}

// All returns every setting that has a meaning here, by name.
func (v *Values) All() []Setting {
	var all []Setting
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		all = append(all, Setting{byKey[key].name, v.text[key], byKey[key].description})
	}
	return all
}

// Changes returns the settings that clients track and that differ from old,
// or all of those if old is nil.
func (v *Values) Changes(old *Values) []Setting {
	if v == old {
		return nil
	}
	var changes []Setting
	for _, d := range definitions {
		if key := strings.ToLower(d.name); d.reported && (old == nil || old.text[key] != v.text[key]) {
			changes = append(changes, Setting{Name: d.name, Value: v.text[key]})
		}
	}
	return changes
}

// Showing returns the values with a setting that only the server can change.
func (v *Values) Showing(name, value string) *Values {
	next := *v
	next.text = maps.Clone(v.text)
	next.text[strings.ToLower(name)] = value
	return &next
}

// In returns the values with another catalog.
func (v *Values) In(catalog string) *Values {
	next := *v
	next.Catalog = catalog
	return &next
}

// Sends reports whether client_min_messages lets a notice of that severity through.
func (v *Values) Sends(severity string) bool {
	level := slices.Index(messageLevels, strings.ToLower(severity))
	return level < 0 || level >= v.messageLevel
}
