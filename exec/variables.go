package exec

import (
	"strings"

	"acidgate/exec/settings"
	"acidgate/sql"
)

const (
	searchPath            = "search_path"
	transactionDeferrable = "transaction_deferrable"
)

// variables are a session's settings, among them the role that it acts as.
type variables struct {
	login   *Login
	notices notifier
	// defaults are what RESET goes back to, and reported what the client was last told.
	defaults, reported *settings.Values
	scope
	assigned assignments
}

// scope is a session's settings: those that will outlast the transaction if it
// commits, and those in force, which SET LOCAL also changes.
type scope struct{ lasting, current *settings.Values }

func isTransactionMode(name string) bool {
	return strings.EqualFold(name, settings.TransactionIsolation) || strings.EqualFold(name, settings.TransactionReadOnly)
}

// set changes a setting, until the end of the transaction if local.
func (v *variables) set(tx *transaction, name, value string, local bool) error {
	if settings.IsIdentity(name) {
		return v.setIdentity(tx, name, value, local)
	}
	if err := v.maySet(tx, name); err != nil {
		return err
	}
	changed, notice, err := v.current.With(name, value)
	if err != nil {
		return err
	}
	switch setting, _ := changed.Get(name); setting.Name {
	case settings.TransactionIsolation:
		return tx.setIsolation(setting.Value)
	case settings.TransactionReadOnly:
		return tx.setReadOnly(setting.Value == "on")
	case transactionDeferrable:
		tx.modes.deferrable = setting.Value == "on"
		return nil
	}
	if !local {
		lasting, _, err := v.lasting.With(name, value)
		if err != nil {
			return err
		}
		v.lasting = lasting
	}
	if v.current = changed; notice != nil {
		v.notices.notice(notice)
	}
	return nil
}

func (v *variables) reset(tx *transaction, name string, local bool) error {
	initial, _ := v.defaults.Get(name)
	return v.set(tx, name, initial.Value, local)
}

// resetAll keeps the session's roles, as RESET ALL does.
func (v *variables) resetAll() {
	v.scope = scope{v.defaults.WithIdentityOf(v.lasting), v.defaults.WithIdentityOf(v.current)}
}

// setModes applies the modes of BEGIN or SET TRANSACTION, each to the setting that has its name after prefix.
func (v *variables) setModes(tx *transaction, modes []sql.TransactionMode, prefix string, local bool) error {
	for _, mode := range modes {
		if err := v.set(tx, prefix+mode.Setting, mode.Value, local); err != nil {
			return err
		}
	}
	return nil
}

// report tells the client of the changes to the settings that it tracks.
func (v *variables) report(client Client) {
	for _, change := range v.current.Changes(v.reported) {
		client.ParameterChanged(change.Name, change.Value)
	}
	v.reported = v.current
}

func (v *variables) defaultModes() modes {
	return modes{v.current.Isolation, v.current.ReadOnly, v.current.Deferrable}
}

// shown is the settings as SHOW reports them: with the transaction's modes.
type shown struct {
	*settings.Values
	modes modes
}

// shown takes the transaction, or nil between transactions.
func (v *variables) shown(tx *transaction) shown {
	if tx == nil {
		return shown{v.current, v.defaultModes()}
	}
	return shown{v.current, tx.modes}
}

func (v shown) get(name string) (settings.Setting, error) {
	setting, err := v.Get(name)
	switch {
	case setting.Name == settings.TransactionIsolation:
		setting.Value = v.modes.isolation
	case setting.Name == settings.TransactionReadOnly && v.modes.readOnly, setting.Name == transactionDeferrable && v.modes.deferrable:
		setting.Value = "on"
	}
	return setting, err
}
