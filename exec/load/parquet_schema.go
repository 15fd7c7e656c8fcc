package load

// Parquet's older spellings of lists and maps.
//
// The library misreads some of them, so it is given the schema in today's
// spelling. That only adds required groups, which have no levels of their own, so
// the columns' data fit it as they are.

import (
	"fmt"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

const noFieldID = -1

var required, repeated = parquet.Repetitions.Required, parquet.Repetitions.Repeated

func standardSchema(old *schema.Schema) (*schema.Schema, error) {
	root, err := standardStruct(old.Root(), old.Root().Name(), required)
	if err != nil {
		return nil, err
	}
	return schema.NewSchema(root), nil
}

// standardField takes a field of a struct. A repeated one is a list.
func standardField(n schema.Node) (schema.Node, error) {
	if n.RepetitionType() != repeated {
		return standardValue(n, n.Name(), n.RepetitionType())
	}
	element, err := standardValue(n, "element", required)
	if err != nil {
		return nil, err
	}
	return collection(n.Name(), required, element)
}

// standardValue gives the type of a node another name and repetition.
func standardValue(n schema.Node, name string, repetition parquet.Repetition) (schema.Node, error) {
	group, isGroup := n.(*schema.GroupNode)
	if !isGroup {
		leaf := n.(*schema.PrimitiveNode)
		return schema.NewPrimitiveNodeLogical(name, repetition, leaf.LogicalType(), leaf.PhysicalType(), leaf.TypeLength(), noFieldID)
	}
	kind := n.ConvertedType()
	if kind != schema.ConvertedTypes.List && kind != schema.ConvertedTypes.Map && kind != schema.ConvertedTypes.MapKeyValue {
		return standardStruct(group, name, repetition)
	}
	if group.NumFields() != 1 || group.Field(0).RepetitionType() != repeated {
		return nil, fmt.Errorf("the list or map %q does not consist of one repeated field", n.Path())
	}
	inner := group.Field(0)
	entry, _ := inner.(*schema.GroupNode)
	var parts schema.FieldList
	var err error
	switch {
	case kind == schema.ConvertedTypes.List && isElement(entry, group):
		parts = make(schema.FieldList, 1)
		parts[0], err = standardValue(inner, "element", required)
	case entry == nil || entry.NumFields() > 2:
		err = fmt.Errorf("the map %q does not consist of keys and values", n.Path())
	default:
		parts, err = standardFields(entry)
	}
	if err != nil {
		return nil, err
	}
	return collection(name, repetition, parts...)
}

// isElement reports whether the repeated field of a list, which is nil unless it
// is a group, is itself the element and no wrapper around it.
func isElement(entry, list *schema.GroupNode) bool {
	return entry == nil || entry.NumFields() != 1 || entry.Field(0).RepetitionType() == repeated ||
		entry.Name() == "array" || entry.Name() == list.Name()+"_tuple"
}

func standardFields(group *schema.GroupNode) (fields schema.FieldList, err error) {
	fields = make(schema.FieldList, group.NumFields())
	for i := 0; i < len(fields) && err == nil; i++ {
		fields[i], err = standardField(group.Field(i))
	}
	return fields, err
}

func standardStruct(group *schema.GroupNode, name string, repetition parquet.Repetition) (*schema.GroupNode, error) {
	fields, err := standardFields(group)
	if err != nil {
		return nil, err
	}
	return schema.NewGroupNode(name, repetition, fields, noFieldID)
}

// collection makes a list of one part, or a map of two. A map without values is the list of its keys.
func collection(name string, repetition parquet.Repetition, parts ...schema.Node) (schema.Node, error) {
	kind, entryName := schema.NewListLogicalType(), "list"
	if len(parts) == 2 {
		kind, entryName = schema.MapLogicalType{}, "key_value"
	}
	entry, err := schema.NewGroupNode(entryName, repeated, parts, noFieldID)
	if err != nil {
		return nil, err
	}
	return schema.NewGroupNodeLogical(name, repetition, schema.FieldList{entry}, kind, noFieldID)
}
