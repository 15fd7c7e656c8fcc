package exec

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/exec/settings"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func setVariable(x *execution, s *sql.SetVariable) (*Result, error) {
	vars, tx := &x.session.vars, x.tx
	if s.Local {
		x.session.block.warnOutside("SET LOCAL")
	}
	switch s.Action {
	case sql.SetValue:
		value, err := settingText(s)
		if err != nil {
			return nil, err
		}
		return done("SET"), vars.set(tx, s.Name, value, s.Local)
	case sql.SetFromCurrent:
		setting, err := vars.shown(tx).get(s.Name)
		if err != nil {
			return nil, err
		}
		return done("SET"), vars.set(tx, s.Name, setting.Value, s.Local)
	case sql.SetToDefault:
		return done("SET"), vars.reset(tx, s.Name, s.Local)
	case sql.Reset:
		return done("RESET"), vars.reset(tx, s.Name, false)
	case sql.ResetAll:
		vars.resetAll()
		return done("RESET"), nil
	case sql.SetTransaction:
		x.session.block.warnOutside("SET TRANSACTION")
		return done("SET"), vars.setModes(tx, s.Modes, "", true)
	case sql.SetCharacteristics:
		return done("SET"), vars.setModes(tx, s.Modes, "default_", s.Local)
	}
	return nil, sqlerr.Unsupported("SET %s", s.Name)
}

// settingText joins the values of a SET into the text that the setting reads.
func settingText(s *sql.SetVariable) (string, error) {
	list, names := settings.IsList(s.Name)
	if len(s.Values) > 1 && !list {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "SET %s takes only one argument", s.Name)
	}
	if s.Interval {
		return intervalHours(s.Values[0], s.Qualified)
	}
	parts := slices.Clone(s.Values)
	for i := 0; i < len(parts) && names; i++ {
		parts[i] = sql.QuoteName(parts[i])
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

// setKey runs Hive's SET key=value. It answers SET key as Hive does.
func setKey(x *execution, s *sql.Set) (*Result, error) {
	vars := &x.session.vars
	if s.Show {
		line := s.Key + " is undefined"
		if setting, err := vars.shown(x.tx).get(s.Key); err == nil {
			line = s.Key + "=" + setting.Value
		}
		return textListing("SHOW", showKeyColumns, line)
	}
	if s.Local {
		x.session.block.warnOutside("SET LOCAL")
	}
	return done("SET"), vars.set(x.tx, s.Key, s.Value, s.Local)
}

func describeSetKey(_ *Session, _ *planner.Env, p *Prepared, s *sql.Set) error {
	if s.Show {
		p.returns(showKeyColumns)
	}
	return nil
}

var (
	showAllColumns = textFields("name", "setting", "description")
	showKeyColumns = textFields("set")
)

func (v shown) list(name string) (*Result, error) {
	if name != "all" {
		setting, err := v.get(name)
		if err != nil {
			return nil, err
		}
		return textListing("SHOW", textFields(setting.Name), setting.Value)
	}
	var cells []string
	for _, setting := range v.All() {
		setting, _ = v.get(setting.Name)
		cells = append(cells, setting.Name, setting.Value, setting.Description)
	}
	return textListing("SHOW", showAllColumns, cells...)
}

func showVariable(x *execution, s *sql.ShowVariable) (*Result, error) {
	return x.session.vars.shown(x.tx).list(s.Name)
}

func describeShow(session *Session, _ *planner.Env, p *Prepared, s *sql.ShowVariable) error {
	result, err := session.vars.shown(session.block.tx).list(s.Name)
	if err == nil {
		p.Columns, p.ReturnsRows = result.Columns, true
	}
	return err
}

// use chooses a database, a catalog or both. Like SET, it is undone by a rollback.
func use(x *execution, s *sql.Use) (*Result, error) {
	name, env, vars := s.Database, x.judgedEnv(), &x.session.vars
	c, err := planner.FindCatalog(env, name.Catalog)
	path := catalog.DefaultDatabase
	if err == nil && name.Name != "" {
		var db *catalog.Database
		if db, err = planner.FindDatabase(env, c.Name, name.Name); err == nil {
			path = sql.QuoteName(db.Name)
		}
	}
	if err != nil {
		return nil, sqlerr.From(err).At(name.Location)
	}
	vars.scope = scope{vars.lasting.In(c.Name), vars.current.In(c.Name)}
	return done("SET"), vars.set(x.tx, searchPath, path, false)
}
