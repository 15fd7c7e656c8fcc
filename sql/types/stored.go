package types

import (
	"encoding/json"
	"fmt"
	"slices"
)

// storedType is a Type in the catalog. Every later release must read it.
type storedType struct {
	Kind      string        `json:"kind"`
	Declared  bool          `json:"declared,omitempty"`
	Length    int32         `json:"length,omitempty"`
	Precision int8          `json:"precision,omitempty"`
	Scale     int8          `json:"scale,omitempty"`
	MinScale  int8          `json:"min_scale,omitempty"`
	Quotient  bool          `json:"quotient,omitempty"`
	Whole     int8          `json:"whole,omitempty"`
	Vector    bool          `json:"vector,omitempty"`
	Key       *Type         `json:"key,omitempty"`
	Elem      *Type         `json:"elem,omitempty"`
	Fields    []storedField `json:"fields,omitempty"`
}

type storedField struct {
	Name      string    `json:"name"`
	Type      Type      `json:"type"`
	Collation Collation `json:"collation,omitempty"`
}

// MarshalJSON writes the form in which types are stored.
func (t Type) MarshalJSON() ([]byte, error) {
	s := storedType{
		Kind: kinds[t.Kind].stored, Declared: t.Declared, Length: t.Length, Precision: t.Precision,
		Scale: t.Scale, MinScale: t.MinScale, Quotient: t.Quotient, Whole: t.Whole, Vector: t.Vector, Key: t.Key, Elem: t.Elem,
	}
	for _, f := range t.Fields {
		s.Fields = append(s.Fields, storedField(f))
	}
	return json.Marshal(s)
}

// UnmarshalJSON undoes MarshalJSON, and refuses what is not a type.
func (t *Type) UnmarshalJSON(data []byte) error {
	var s storedType
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	index := slices.IndexFunc(kinds[:], func(k kindInfo) bool { return k.stored == s.Kind })
	kind := Kind(index)
	if index < 0 || (s.Elem != nil) != (kind == Array || kind == Map) || (s.Key != nil) != (kind == Map) ||
		s.Length < 0 || s.Length > maxLength || s.Precision > MaxDigits || kind == Numeric && s.Precision < 0 ||
		s.MinScale < 0 || s.MinScale > s.Scale || s.Scale > MaxDigits || s.Vector && kind != Array ||
		s.Whole < 0 || s.Whole > MaxDigits || s.Whole > 0 && kind != Numeric {
		return fmt.Errorf("invalid stored type %s", data)
	}
	*t = Type{
		Kind: kind, Declared: s.Declared, Length: s.Length, Precision: s.Precision,
		Scale: s.Scale, MinScale: s.MinScale, Quotient: s.Quotient, Whole: s.Whole, Vector: s.Vector, Key: s.Key, Elem: s.Elem,
	}
	if kind == Char {
		*t = ForColumn(*t)
	}
	for _, f := range s.Fields {
		t.Fields = append(t.Fields, Field(f))
	}
	return nil
}
