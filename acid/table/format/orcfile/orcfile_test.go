package orcfile

import (
	"bytes"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/table/format"
	"acidgate/acid/table/format/formattest"
	"acidgate/sql/types"
)

func TestConformance(t *testing.T) {
	formattest.Run(t, formattest.Subject{
		Format: Format{}, Rows: 8000, StripeBytes: 400 << 10,
		Properties: catalog.Properties{"orc.row.index.stride": "1000", "orc.bloom.filter.columns": "*"},
	})
}

func TestColumnsNamedAsThoseOfEventsAreRows(t *testing.T) {
	table := &catalog.Table{}
	for i, kind := range []types.Kind{types.Int4, types.Int8, types.Int4, types.Int8, types.Int8, types.Struct} {
		table.Columns = append(table.Columns, catalog.Column{ID: catalog.ColumnID(i + 1), Name: eventNames[i], Type: types.Of(kind)})
	}
	table.Columns[rowField].Type.Fields = []types.Field{{Name: "a", Type: types.Of(types.Int4)}}
	var out bytes.Buffer
	w, err := Format{}.NewWriter(table, &out, format.WriterOptions{})
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	footer, err := Format{}.ReadFooter(table, bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil || footer.Events != nil || len(footer.Fields) != len(table.Columns) {
		t.Errorf("got %+v, %v", footer, err)
	}
}
