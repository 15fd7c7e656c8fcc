package sql

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"
)

// SetAction is what a SetVariable does.
type SetAction uint8

// The actions.
const (
	// SetValue gives the setting its Values, or its Interval.
	SetValue SetAction = iota
	SetFromCurrent
	SetToDefault
	Reset
	ResetAll
	// SetTransaction and SetCharacteristics have Modes, for this transaction and for later ones.
	SetTransaction
	SetCharacteristics
	SetSnapshot
)

// SetVariable is PostgreSQL's SET or RESET.
type SetVariable struct {
	source
	Action SetAction
	Name   string
	Local  bool
	Values []string
	// Interval says that the one value is that of SET TIME ZONE INTERVAL, and
	// Qualified that fields such as HOUR TO MINUTE follow it.
	Interval, Qualified bool
	Modes               []TransactionMode
}

// ShowVariable is SHOW of a setting, or of all if Name is "all".
type ShowVariable struct {
	source
	Name string
}

var setActions = map[pg.VariableSetKind]SetAction{
	pg.VariableSetKind_VAR_SET_VALUE: SetValue, pg.VariableSetKind_VAR_SET_CURRENT: SetFromCurrent,
	pg.VariableSetKind_VAR_SET_DEFAULT: SetToDefault, pg.VariableSetKind_VAR_RESET: Reset, pg.VariableSetKind_VAR_RESET_ALL: ResetAll,
}

func setVariable(n *pg.VariableSetStmt) *SetVariable {
	s := &SetVariable{Action: setActions[n.Kind], Name: n.Name, Local: n.IsLocal}
	switch {
	case n.Kind != pg.VariableSetKind_VAR_SET_MULTI:
		for _, arg := range n.Args {
			if cast := arg.GetTypeCast(); cast != nil {
				arg, s.Interval, s.Qualified = cast.Arg, true, len(cast.TypeName.Typmods) > 0
			}
			s.Values = append(s.Values, constantText(arg.GetAConst()))
		}
	case n.Name == "TRANSACTION":
		s.Action, s.Modes = SetTransaction, transactionModes(n.Args)
	case n.Name == "SESSION CHARACTERISTICS":
		s.Action, s.Modes = SetCharacteristics, transactionModes(n.Args)
	default:
		s.Action = SetSnapshot
	}
	return s
}

func constantText(c *pg.A_Const) string {
	switch value := c.GetVal().(type) {
	case *pg.A_Const_Ival:
		return strconv.Itoa(int(value.Ival.Ival))
	case *pg.A_Const_Fval:
		return value.Fval.Fval
	}
	return c.GetSval().GetSval()
}
