package catalog

// StoredTables returns the tables of all catalogs, without views, sequences and temporary tables.
func (s *Set) StoredTables() (tables []*Table) {
	for _, c := range s.Catalogs() {
		for _, db := range s.Databases(c.ID) {
			for _, t := range s.Tables(db.ID) {
				if t.IsTable() {
					tables = append(tables, t)
				}
			}
		}
	}
	return tables
}

// FullName returns database.table, after the name of the catalog unless that is the default one.
func (s *Set) FullName(t *Table) string {
	db := s.DatabaseByID(t.Database)
	name := db.Name + "." + t.Name
	if c := s.CatalogByID(db.Catalog); c != nil && c.Name != DefaultCatalog {
		return c.Name + "." + name
	}
	return name
}
