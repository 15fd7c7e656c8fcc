package exec

import (
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/exec/settings"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const (
	searchPath            = "search_path"
	transactionDeferrable = "transaction_deferrable"
)

// scope is a session's settings: those that will outlast the transaction if it
// commits, and those in force, which SET LOCAL also changes.
type scope struct{ lasting, current *settings.Values }

func isTransactionMode(name string) bool {
	return strings.EqualFold(name, settings.TransactionIsolation) || strings.EqualFold(name, settings.TransactionReadOnly)
}

// set changes a setting, until the end of the transaction if local.
func (s *Session) set(name, value string, local bool) error {
	if settings.IsIdentity(name) {
		return s.setIdentity(name, value, local)
	}
	if err := s.maySet(name); err != nil {
		return err
	}
	changed, notice, err := s.scope.current.With(name, value)
	if err != nil {
		return err
	}
	switch setting, _ := changed.Get(name); setting.Name {
	case settings.TransactionIsolation:
		return s.setIsolation(setting.Value)
	case settings.TransactionReadOnly:
		return s.setReadOnly(setting.Value == "on")
	case transactionDeferrable:
		s.tx.modes.deferrable = setting.Value == "on"
		return nil
	}
	if !local {
		lasting, _, err := s.scope.lasting.With(name, value)
		if err != nil {
			return err
		}
		s.scope.lasting = lasting
	}
	if s.scope.current = changed; notice != nil {
		s.notice(notice)
	}
	return nil
}

func (s *Session) reset(name string, local bool) error {
	initial, _ := s.defaults.Get(name)
	return s.set(name, initial.Value, local)
}

// setModes applies the list of modes of BEGIN or SET TRANSACTION, each to the
// setting that has its name after prefix.
func (s *Session) setModes(options []*pg.Node, prefix string, local bool) error {
	for _, option := range options {
		mode := option.GetDefElem()
		if err := s.set(prefix+mode.Defname, constantText(mode.Arg.GetAConst()), local); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) warnOutsideBlock(what string) {
	if !s.inBlock() {
		s.warn(needsBlock(what))
	}
}

func (x *execution) setVariable() (*Result, error) {
	stmt := x.node().GetVariableSetStmt()
	if stmt.IsLocal {
		x.warnOutsideBlock("SET LOCAL")
	}
	switch stmt.Kind {
	case pg.VariableSetKind_VAR_SET_VALUE:
		value, err := settingText(stmt.Name, stmt.Args)
		if err != nil {
			return nil, err
		}
		return done("SET"), x.set(stmt.Name, value, stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_CURRENT:
		setting, err := x.shown().get(stmt.Name)
		if err != nil {
			return nil, err
		}
		return done("SET"), x.set(stmt.Name, setting.Value, stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_DEFAULT:
		return done("SET"), x.reset(stmt.Name, stmt.IsLocal)
	case pg.VariableSetKind_VAR_RESET:
		return done("RESET"), x.reset(stmt.Name, false)
	case pg.VariableSetKind_VAR_RESET_ALL:
		x.scope = scope{x.defaults.WithIdentityOf(x.scope.lasting), x.defaults.WithIdentityOf(x.scope.current)}
		return done("RESET"), nil
	}
	switch stmt.Name {
	case "TRANSACTION":
		x.warnOutsideBlock("SET TRANSACTION")
		return done("SET"), x.setModes(stmt.Args, "", true)
	case "SESSION CHARACTERISTICS":
		return done("SET"), x.setModes(stmt.Args, "default_", stmt.IsLocal)
	}
	return nil, sqlerr.Unsupported("SET %s", stmt.Name)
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

// settingText joins the values of a SET into the text that the setting reads.
func settingText(name string, args []*pg.Node) (string, error) {
	list, names := settings.IsList(name)
	if len(args) > 1 && !list {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "SET %s takes only one argument", name)
	}
	if cast := args[0].GetTypeCast(); cast != nil {
		return intervalHours(constantText(cast.Arg.GetAConst()), len(cast.TypeName.Typmods) > 0)
	}
	parts := make([]string, len(args))
	for i, arg := range args {
		if parts[i] = constantText(arg.GetAConst()); names {
			parts[i] = sql.QuoteName(parts[i])
		}
	}
	return strings.Join(parts, ", "), nil
}

// intervalHours reads the value of SET TIME ZONE INTERVAL. Under HOUR or HOUR
// TO MINUTE, a bare number is ambiguous enough to be refused.
func intervalHours(text string, qualified bool) (string, error) {
	v, err := types.ParseText(types.Of(types.Interval), text, time.UTC)
	if err != nil {
		return "", err
	}
	span := v.Interval()
	if span.Months != 0 || span.Days != 0 || span.Micros%60e6 != 0 || qualified && !strings.Contains(text, ":") {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, text).
			WithHint("Give hours and minutes, as in '-08:00'.")
	}
	return strconv.FormatFloat(float64(span.Micros)/3600e6, 'f', -1, 64), nil
}

// setKey runs Hive's SET key=value.
func (x *execution) setKey() (*Result, error) {
	stmt := x.syntax.(*sql.Set)
	if stmt.Local {
		x.warnOutsideBlock("SET LOCAL")
	}
	return done("SET"), x.set(stmt.Key, stmt.Value, stmt.Local)
}

// shown is the settings as SHOW reports them: with the transaction's modes.
type shown struct {
	*settings.Values
	modes modes
}

func (s *Session) shown() shown {
	if s.tx == nil {
		return shown{s.scope.current, s.defaultModes()}
	}
	return shown{s.scope.current, s.tx.modes}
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

func textFields(names ...string) []types.Field {
	fields := make([]types.Field, len(names))
	for i, name := range names {
		fields[i] = types.Field{Name: name, Type: types.Of(types.Text)}
	}
	return fields
}

// textListing returns a listing whose cells are given row by row.
func textListing(tag string, fields []types.Field, cells ...string) (*Result, error) {
	batch := types.Batch{Rows: len(cells) / len(fields)}
	for i, f := range fields {
		column := types.NewBuilder(f.Type)
		for row := range batch.Rows {
			if err := column.Append(types.NewString(cells[row*len(fields)+i])); err != nil {
				return nil, err
			}
		}
		batch.Columns = append(batch.Columns, column.Finish())
	}
	return listing(tag, fields, batch), nil
}

var (
	showAllColumns = textFields("name", "setting", "description")
	showKeyColumns = textFields("set")
)

func (s *Session) show(stmt sql.Statement) (*Result, error) {
	name, values := stmt.(*sql.Postgres).Node.GetVariableShowStmt().Name, s.shown()
	if name != "all" {
		setting, err := values.get(name)
		if err != nil {
			return nil, err
		}
		return textListing("SHOW", textFields(setting.Name), setting.Value)
	}
	var cells []string
	for _, setting := range values.All() {
		setting, _ = values.get(setting.Name)
		cells = append(cells, setting.Name, setting.Value, setting.Description)
	}
	return textListing("SHOW", showAllColumns, cells...)
}

func (x *execution) showVariable() (*Result, error) { return x.show(x.syntax) }

func describeShow(s *Session, _ *planner.Env, p *Prepared) error {
	result, err := s.show(p.Syntax)
	if err == nil {
		p.Columns, p.ReturnsRows = result.Columns, true
	}
	return err
}

// showKey runs Hive's SET key, and answers as Hive does.
func (x *execution) showKey() (*Result, error) {
	key := x.syntax.(*sql.Set).Key
	line := key + " is undefined"
	if setting, err := x.shown().get(key); err == nil {
		line = key + "=" + setting.Value
	}
	return textListing("SHOW", showKeyColumns, line)
}
