package exec

import (
	"slices"
	"strings"
	"sync"

	"acidgate/exec/settings"
	"acidgate/sql/types"
)

// assignments are the calls of set_config that the session has yet to apply.
// The engine's threads make them, and those may not touch the session.
type assignments struct {
	mu      sync.Mutex
	pending []assignment
}

type assignment struct {
	// shown is the value as SHOW will give it.
	name, value, shown string
	local              bool
}

// setter returns set_config for a statement. It refuses at once what is not
// valid. A NULL value means the default.
func (a *assignments) setter(current, defaults *settings.Values) func(string, types.Value, bool) (string, error) {
	return func(name string, value types.Value, local bool) (string, error) {
		text := value.Str()
		if value.IsNull() {
			initial, _ := defaults.Get(name)
			text = initial.Value
		}
		// The session judges a change of role as it applies it.
		shown := text
		if !settings.IsIdentity(name) {
			changed, _, err := current.With(name, text)
			if err != nil {
				return "", err
			}
			setting, _ := changed.Get(name)
			shown = setting.Value
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.pending = append(a.pending, assignment{name, text, shown, local})
		return shown, nil
	}
}

// latest returns the value that the statement has last given a setting.
func (a *assignments) latest(name string) (shown string, found bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, made := range slices.Backward(a.pending) {
		if strings.EqualFold(made.name, name) {
			return made.shown, true
		}
	}
	return "", false
}

func (a *assignments) take() []assignment {
	a.mu.Lock()
	defer a.mu.Unlock()
	taken := a.pending
	a.pending = nil
	return taken
}

// applyAssignments applies the calls of set_config that the statement has made so far.
func (v *variables) applyAssignments(tx *transaction) error {
	for _, a := range v.assigned.take() {
		if err := v.set(tx, a.name, a.value, a.local); err != nil {
			return err
		}
	}
	return nil
}
