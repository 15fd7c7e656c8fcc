package exec

import (
	"slices"
	"strings"

	"acidgate/acid"
	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/table/fileio"
	"acidgate/acid/tabledir"
	"acidgate/exec/load"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
)

// loadData runs LOAD DATA, as an insert of the rows in some files.
func loadData(x *execution, s *sql.LoadData) (*Result, error) {
	return x.attempts("LOAD DATA", loader{s, x.session.gateway.warehouse, x.session.gateway.tempDir, x.session.notices}.run)
}

// loader reads the files of a LOAD DATA into its table.
type loader struct {
	stmt      *sql.LoadData
	warehouse *acid.Warehouse
	tempDir   string
	notices   notifier
}

func (l loader) run(a *attempt) (*Result, error) {
	source, options, err := l.loadSettings(a)
	if err != nil {
		return nil, err
	}
	p, err := planner.PlanLoad(a.env, l.stmt, nil)
	if err == nil {
		err = a.locker().lock(a.ctx, p)
	}
	if err != nil {
		return nil, err
	}
	w := p.Write
	store, entries, err := l.warehouse.SourceFiles(a.ctx, source, w.Table, a.statement.Catalog())
	if err == nil && w.Overwrite {
		err = a.statement.Overwrite(a.ctx, w.Table, w.StaticPartition)
	}
	if err != nil {
		return nil, err
	}
	target := &load.Target{Fixed: map[int]types.Value{}}
	for _, c := range w.Table.Columns {
		target.Columns = append(target.Columns, types.Field{Name: c.Name, Type: c.Type})
	}
	for i, v := range w.StaticPartition {
		target.Fixed[len(w.Table.DataColumns())+i] = v
	}
	// Hive leaves an empty file for a bucket without rows.
	if slices.ContainsFunc(entries, func(e storage.Entry) bool { return e.Size > 0 }) {
		entries = slices.DeleteFunc(entries, func(e storage.Entry) bool { return e.Size == 0 })
	}
	var total int64
	for _, e := range entries {
		file := &load.File{Name: store.URI(e.Name), Size: e.Size, Open: func() (storage.Reader, error) { return store.Open(a.ctx, e.Name) }}
		rows, err := l.loadFile(a, w.Table, file, target, options)
		if err != nil {
			return nil, fileio.StoreError(err)
		}
		total += rows
	}
	return done(withCount("LOAD DATA", total)), a.writer.VerifyKeys(a.ctx)
}

// loadSettings divides the properties between the store and the reader.
func (l loader) loadSettings(a *attempt) (tabledir.Source, *load.Options, error) {
	source := tabledir.Source{Location: l.stmt.Path, Local: l.stmt.Local, Settings: catalog.Properties{}}
	options := &load.Options{InServer: true, Zone: a.env.Session.Zone, TempDir: l.tempDir, Notice: func(text string) { l.notices.inform("%s", text) }}
	if l.stmt.Path == "" {
		return source, nil, sqlerr.New(sqlerr.InvalidParameterValue, "the path to load is empty")
	}
	if err := define.CheckPlacement(a.env, l.stmt.Path, l.stmt.Properties); err != nil {
		return source, nil, err
	}
	for _, p := range l.stmt.Properties {
		key := strings.ToLower(p.Key)
		if !access.IsSetting(key) {
			if err := options.Set(strings.ReplaceAll(key, "_", "-"), p.Value); err != nil {
				return source, nil, sqlerr.From(err).At(p.Location)
			}
			continue
		}
		notices, err := access.Check(key, p.Value)
		if err != nil {
			return source, nil, sqlerr.New(sqlerr.InvalidParameterValue, "%v", err).At(p.Location)
		}
		for _, notice := range notices {
			l.notices.inform("%s", notice)
		}
		source.Settings[key] = p.Value
	}
	return source, options, nil
}

func (l loader) loadFile(a *attempt, t *catalog.Table, file *load.File, target *load.Target, options *load.Options) (int64, error) {
	reader, err := load.Open(a.ctx, file, target, options)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for place := len(t.DataColumns()) + len(target.Fixed); place < len(t.Columns) && len(reader.Places) > 0; place++ {
		if c := t.Columns[place]; !slices.Contains(reader.Places, place) && c.Default == "" {
			return 0, sqlerr.New(sqlerr.UndefinedColumn, "%s: the file has no values for partition column %q", file.Name, c.Name).
				WithHint("Give one with PARTITION (%s = ...).", sql.QuoteName(c.Name))
		}
	}
	bind := func(env *planner.Env) (*plan.Statement, error) { return planner.PlanLoad(env, l.stmt, reader.Places) }
	p, err := bind(a.env)
	if err != nil {
		return 0, err
	}
	bulk, err := a.writer.Bulk(a.ctx, p, bind)
	if err != nil {
		return 0, err
	}
	return bulk.Insert(reader.Next, reader.Where)
}
