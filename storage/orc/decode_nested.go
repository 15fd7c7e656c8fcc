package orc

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
)

// children decodes the parts of t, each within the validity given for it.
func (d *decoder) children(t *Type, within func(child int) validity) ([]arrow.ArrayData, arrow.DataType, error) {
	children := make([]arrow.ArrayData, len(t.Children))
	layouts := make([]arrow.DataType, len(t.Children))
	for i, child := range t.Children {
		data, err := d.column(child, within(i))
		if err != nil {
			return nil, nil, err
		}
		children[i], layouts[i] = data, data.DataType()
	}
	return children, t.nestedLayout(layouts), nil
}

func (d *decoder) structs(t *Type, v validity) (arrow.ArrayData, error) {
	fields, layout, err := d.children(t, func(int) validity { return v })
	if err != nil {
		return nil, err
	}
	return v.data(layout, fields), nil
}

func (d *decoder) collections(t *Type, v validity) (arrow.ArrayData, error) {
	offsets, _, err := d.offsets(t, 0, v.values, d.memory)
	if err != nil {
		return nil, err
	}
	elements := allValid(int(offsets[v.values]))
	children, layout, err := d.children(t, func(int) validity { return elements })
	if err != nil {
		return nil, err
	}
	if entries, ok := layout.(*arrow.MapType); ok {
		if children[0].NullN() > 0 {
			return nil, causedBy(errUnsupported, "a map has a NULL key")
		}
		children = []arrow.ArrayData{elements.data(entries.Elem(), children)}
	}
	return v.data(layout, children, asBytes(spreadOffsets(offsets, v))), nil
}

func (d *decoder) unions(t *Type, v validity) (arrow.ArrayData, error) {
	tags, err := d.tinyInts(t, v)
	if err != nil {
		return nil, err
	}
	variants := make([]validity, len(t.Children))
	for i := range variants {
		variants[i] = validity{bitmap: make([]byte, (v.slots+7)/8), slots: v.slots}
	}
	for slot, tag := range tags {
		if int(tag) >= len(variants) {
			return nil, corrupt("a union has no variant %d", tag)
		}
		if v.has(slot) {
			bitutil.SetBit(variants[tag].bitmap, slot)
			variants[tag].values++
		}
	}
	fields, layout, err := d.children(t, func(i int) validity { return variants[i] })
	if err != nil {
		return nil, err
	}
	return v.data(layout, append([]arrow.ArrayData{v.data(arrow.PrimitiveTypes.Int8, nil, tags)}, fields...)), nil
}
