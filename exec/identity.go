package exec

import (
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/exec/settings"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// subject returns who the session's statements run as. A role that the session
// could no longer switch to may do nothing.
func (v *variables) subject(r catalog.Reader) auth.Subject {
	who := v.current.Identity
	if who.Session != v.login.Role && !auth.As(r, v.login.Role).IsAdministrator() ||
		who.Current != who.Session && !auth.As(r, who.Session).IsMember(who.Current) {
		return auth.Subject{}
	}
	return auth.As(r, who.Current)
}

// maySet fails for a setting that the session's role may not change.
func (v *variables) maySet(tx *transaction, name string) error {
	return settings.MaySet(name, func() bool { return v.subject(tx.Catalog()).IsAdministrator() })
}

// nameOf returns the name of one of the session's roles, even if it has been dropped.
func (v *variables) nameOf(r catalog.Reader, id catalog.RoleID) string {
	if role := r.RoleByID(id); role != nil {
		return role.Name
	}
	return v.login.User
}

// identify returns values with the role or the session user changed, if the session may.
func (v *variables) identify(r catalog.Reader, values *settings.Values, setting, name string) (*settings.Values, error) {
	user, role := r.RoleByID(values.Identity.Session), r.Role(name)
	isRole := strings.EqualFold(setting, settings.Role)
	switch {
	case !isRole && role == nil && name == v.login.User:
		// The role that logged in may have been renamed since.
		role = r.RoleByID(v.login.Role)
	case isRole && name == settings.NoRole && user != nil:
		return values.As(user, nil), nil
	}
	switch {
	case role == nil:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `role "%s" does not exist`, name)
	case isRole && user != nil && auth.As(r, user.ID).IsMember(role.ID):
		return values.As(user, role), nil
	case isRole:
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied to set role "%s"`, name)
	case role.ID != v.login.Role && !auth.As(r, v.login.Role).IsAdministrator():
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to set session authorization")
	}
	return values.As(role, nil), nil
}

// setIdentity runs SET ROLE and SET SESSION AUTHORIZATION.
func (v *variables) setIdentity(tx *transaction, setting, name string, local bool) error {
	changed, err := v.identify(tx.Catalog(), v.current, setting, name)
	if err != nil {
		return err
	}
	if v.current = changed; !local {
		v.lasting = v.lasting.WithIdentityOf(changed)
	}
	return nil
}

// roleSetting checks the setting of ALTER ROLE ... SET.
func (v *variables) roleSetting(tx *transaction, set *sql.SetVariable) (catalog.Setting, error) {
	if isTransactionMode(set.Name) || settings.IsIdentity(set.Name) || set.Action != sql.SetValue {
		return catalog.Setting{}, sqlerr.Unsupported("this setting in ALTER ROLE")
	}
	if err := v.maySet(tx, set.Name); err != nil {
		return catalog.Setting{}, err
	}
	value, err := settingText(set)
	if err != nil {
		return catalog.Setting{}, err
	}
	changed, _, err := v.defaults.With(set.Name, value)
	if err != nil {
		return catalog.Setting{}, err
	}
	setting, err := changed.Get(set.Name)
	return catalog.Setting{Name: setting.Name, Value: value}, err
}
