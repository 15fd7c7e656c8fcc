package exec

import (
	"slices"
	"strings"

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
func (x *execution) loadData() (*Result, error) {
	stmt := x.syntax.(*sql.LoadData)
	if err := x.checkWritable("LOAD DATA"); err != nil {
		return nil, err
	}
	return x.attempt("LOAD DATA", func() (*Result, error) {
		source, options, err := x.loadSettings(stmt)
		if err != nil {
			return nil, err
		}
		p, err := planner.PlanLoad(x.env, stmt, nil)
		if err == nil {
			err = x.lock(p)
		}
		if err != nil {
			return nil, err
		}
		w := p.Write
		store, entries, err := x.gateway.warehouse.SourceFiles(x.ctx, source, w.Table, x.statement.Catalog())
		if err == nil && w.Overwrite {
			err = x.statement.Overwrite(x.ctx, w.Table, w.StaticPartition)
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
			file := &load.File{Name: store.URI(e.Name), Size: e.Size, Open: func() (storage.Reader, error) { return store.Open(x.ctx, e.Name) }}
			rows, err := x.loadFile(stmt, w.Table, file, target, options)
			if err != nil {
				return nil, fileio.StoreError(err)
			}
			total += rows
		}
		return done(withCount("LOAD DATA", total)), x.verifyKeys()
	})
}

// loadSettings divides the properties between the store and the reader.
func (x *execution) loadSettings(stmt *sql.LoadData) (tabledir.Source, *load.Options, error) {
	source := tabledir.Source{Location: stmt.Path, Local: stmt.Local, Settings: catalog.Properties{}}
	options := &load.Options{InServer: true, Zone: x.Zone(), TempDir: x.gateway.tempDir, Notice: func(text string) { x.inform("%s", text) }}
	if stmt.Path == "" {
		return source, nil, sqlerr.New(sqlerr.InvalidParameterValue, "the path to load is empty")
	}
	if err := define.CheckPlacement(x.env, stmt.Path, stmt.Properties); err != nil {
		return source, nil, err
	}
	for _, p := range stmt.Properties {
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
			x.inform("%s", notice)
		}
		source.Settings[key] = p.Value
	}
	return source, options, nil
}

func (x *execution) loadFile(stmt *sql.LoadData, t *catalog.Table, file *load.File, target *load.Target, options *load.Options) (int64, error) {
	reader, err := load.Open(x.ctx, file, target, options)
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
	bind := func(env *planner.Env) (*plan.Statement, error) { return planner.PlanLoad(env, stmt, reader.Places) }
	p, err := bind(x.env)
	if err != nil {
		return 0, err
	}
	// A directory may hold many files, and each has a query of its own.
	defer x.endAttempt()
	complete, err := x.completer(p, bind)
	if err != nil {
		return 0, err
	}
	return x.insertAll(p, reader.Next, complete, reader.Where)
}
