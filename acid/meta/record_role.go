package meta

import "acidgate/acid/catalog"

type roleRecord struct {
	ID              catalog.RoleID     `json:"ID"`
	Name            string             `json:"Name"`
	Login           bool               `json:"Login"`
	Superuser       bool               `json:"Superuser"`
	Inherit         bool               `json:"Inherit"`
	CreateDB        bool               `json:"CreateDB"`
	CreateRole      bool               `json:"CreateRole"`
	ConnectionLimit int                `json:"ConnectionLimit"`
	Verifier        string             `json:"Verifier,omitempty"`
	ValidUntil      *int64             `json:"ValidUntil,omitempty"`
	DecoySeed       string             `json:"DecoySeed,omitempty"`
	MemberOf        []membershipRecord `json:"MemberOf,omitempty"`
	Settings        []settingRecord    `json:"Settings,omitempty"`
	Defaults        []defaultACLRecord `json:"Defaults,omitempty"`
}

type membershipRecord struct {
	Role    catalog.RoleID `json:"Role"`
	Grantor catalog.RoleID `json:"Grantor"`
	Admin   bool           `json:"Admin"`
}

type settingRecord struct {
	Name  string `json:"Name"`
	Value string `json:"Value"`
}

type defaultACLRecord struct {
	Within catalog.ID    `json:"Within"`
	Kind   catalog.Kind  `json:"Kind"`
	ACL    []grantRecord `json:"ACL"`
}

// grantRecord spells privileges in PostgreSQL's letters.
type grantRecord struct {
	Grantee    catalog.RoleID     `json:"Grantee"`
	Grantor    catalog.RoleID     `json:"Grantor"`
	Privileges catalog.Privileges `json:"Privileges"`
	Options    catalog.Privileges `json:"Options"`
}

type rightsRecord struct {
	Object catalog.ID     `json:"Object"`
	Owner  catalog.RoleID `json:"Owner"`
	// ACL is null for the initial grants, and empty for none.
	ACL []grantRecord `json:"ACL"`
}

func recordOfRole(r *catalog.Role) *roleRecord {
	return &roleRecord{
		ID: r.ID, Name: r.Name, Login: r.Login, Superuser: r.Superuser, Inherit: r.Inherit, CreateDB: r.CreateDB, CreateRole: r.CreateRole,
		ConnectionLimit: r.ConnectionLimit, Verifier: r.Verifier, ValidUntil: r.ValidUntil, DecoySeed: r.DecoySeed,
		MemberOf: each(r.MemberOf, func(m catalog.Membership) membershipRecord { return membershipRecord(m) }),
		Settings: each(r.Settings, func(s catalog.Setting) settingRecord { return settingRecord(s) }),
		Defaults: each(r.Defaults, func(d catalog.DefaultACL) defaultACLRecord {
			return defaultACLRecord{Within: d.Within, Kind: d.Kind, ACL: recordsOfACL(d.ACL)}
		}),
	}
}

func (r *roleRecord) live() *catalog.Role {
	return &catalog.Role{
		ID: r.ID, Name: r.Name, Login: r.Login, Superuser: r.Superuser, Inherit: r.Inherit, CreateDB: r.CreateDB, CreateRole: r.CreateRole,
		ConnectionLimit: r.ConnectionLimit, Verifier: r.Verifier, ValidUntil: r.ValidUntil, DecoySeed: r.DecoySeed,
		MemberOf: each(r.MemberOf, func(m membershipRecord) catalog.Membership { return catalog.Membership(m) }),
		Settings: each(r.Settings, func(s settingRecord) catalog.Setting { return catalog.Setting(s) }),
		Defaults: each(r.Defaults, func(d defaultACLRecord) catalog.DefaultACL {
			return catalog.DefaultACL{Within: d.Within, Kind: d.Kind, ACL: liveACL(d.ACL)}
		}),
	}
}

func recordOfRights(r *catalog.Rights) *rightsRecord {
	return &rightsRecord{Object: r.Object, Owner: r.Owner, ACL: recordsOfACL(r.ACL)}
}

func (r *rightsRecord) live() *catalog.Rights {
	return &catalog.Rights{Object: r.Object, Owner: r.Owner, ACL: liveACL(r.ACL)}
}

func recordsOfACL(acl catalog.ACL) []grantRecord {
	return each(acl, func(g catalog.Grant) grantRecord { return grantRecord(g) })
}

func liveACL(records []grantRecord) catalog.ACL {
	return each(records, func(g grantRecord) catalog.Grant { return catalog.Grant(g) })
}
