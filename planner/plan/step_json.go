package plan

import (
	"bytes"
	"encoding/json"
	"strings"
)

// member is one of an object, whose order is kept. Its value is []member for an
// object, [][]member for an array of objects, or what encoding/json can write.
type member struct {
	name  string
	value any
}

func membersOf(details []Detail) (members []member) {
	for _, d := range details {
		members = append(members, d.members...)
	}
	return members
}

// JSON returns the report in the shape of PostgreSQL's FORMAT JSON.
func (r *Report) JSON() (string, error) {
	var w jsonWriter
	w.scalars = json.NewEncoder(&w.text)
	w.scalars.SetEscapeHTML(false)
	w.write([][]member{append([]member{{"Plan", r.object(r.Root, "")}}, membersOf(r.Totals)...)})
	if w.err != nil {
		return "", w.err
	}
	var indented bytes.Buffer
	err := json.Indent(&indented, w.text.Bytes(), "", "  ")
	return indented.String(), err
}

func (r *Report) object(s *Step, relationship string) []member {
	object := append([]member{{"Node Type", s.Type}}, membersOf([]Detail{Property("Parent Relationship", relationship), Property("Subplan Name", s.Subplan)})...)
	object = append(object, membersOf(s.details())...)
	if s.Estimate != nil && r.Estimates {
		object = append(object, member{"Plan Rows", *s.Estimate})
	}
	if s.Actual != nil {
		rows, millis := s.perLoop()
		if r.Timing {
			object = append(object, member{"Actual Total Time", millis})
		}
		object = append(object, member{"Actual Rows", rows}, member{"Actual Loops", s.Actual.Loops})
	}
	var plans [][]member
	for i, child := range s.Children {
		plans = append(plans, r.object(child, s.relationship(i)))
	}
	if plans != nil {
		object = append(object, member{"Plans", plans})
	}
	return object
}

func (s *Step) relationship(child int) string {
	switch name := s.Children[child].Subplan; {
	case strings.HasPrefix(name, ctePrefix), strings.HasPrefix(name, "InitPlan"):
		return "InitPlan"
	case name != "":
		return "SubPlan"
	case s.Type == "Append":
		return "Member"
	case child == 0:
		return "Outer"
	}
	return "Inner"
}

type jsonWriter struct {
	text    bytes.Buffer
	scalars *json.Encoder
	err     error
}

func (w *jsonWriter) write(value any) {
	switch value := value.(type) {
	case []member:
		w.list("{}", len(value), func(i int) {
			w.write(value[i].name)
			w.text.WriteByte(':')
			w.write(value[i].value)
		})
	case [][]member:
		w.list("[]", len(value), func(i int) { w.write(value[i]) })
	default:
		if err := w.scalars.Encode(value); err != nil {
			w.err = err
		}
	}
}

func (w *jsonWriter) list(brackets string, items int, write func(int)) {
	w.text.WriteByte(brackets[0])
	for i := range items {
		if i > 0 {
			w.text.WriteByte(',')
		}
		write(i)
	}
	w.text.WriteByte(brackets[1])
}
