package simulator

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/segmentio/encoding/json"
)

// node is a node or a mark of an Atlassian document. An empty member differs from an absent one.
type node struct {
	Version int
	Type    string
	Attrs   map[string]json.RawMessage
	Content []*node
	Text    string
	Marks   []*node

	members map[string]json.RawMessage // as they came, if the node is of a type that has no rule
}

func (n *node) UnmarshalJSON(data []byte) error {
	type plain node
	if err := json.Unmarshal(data, (*plain)(n)); err != nil {
		return err
	}
	if _, known := nodeRules()[n.Type]; known {
		return nil
	}
	return json.Unmarshal(data, &n.members)
}

func (n *node) toJSON() object {
	out := object{"type": n.Type}
	for name, member := range n.members {
		if !slices.Contains([]string{"type", "attrs", "content", "marks"}, name) {
			out[name] = member
		}
	}
	out.setText("text", n.Text)
	if n.Version != 0 {
		out["version"] = n.Version
	}
	if n.Attrs != nil {
		out["attrs"] = n.Attrs
	}
	if n.Content != nil {
		out["content"] = each(n.Content, (*node).toJSON)
	}
	if n.Marks != nil {
		out["marks"] = each(n.Marks, (*node).toJSON)
	}
	return out
}

func encodeADF(doc *node) string {
	encoded, err := json.Append(nil, doc.toJSON(), json.SortMapKeys)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

func (n *node) attr(name string) (value string) {
	_ = json.Unmarshal(n.Attrs[name], &value) // an attribute that is absent, or no string, reads as ""
	return value
}

func (n *node) setAttr(name, value string) {
	if n.Attrs == nil {
		n.Attrs = map[string]json.RawMessage{}
	}
	n.Attrs[name], _ = json.Marshal(value)
}

// nodeRule is what the published schema demands of a node type.
type nodeRule struct {
	holds     []string // of the types that have a rule
	needChild bool
	attrs     []string // beside localId
	needAttrs []string
}

// nodeRules covers the nodes that Markdown makes. Any other is taken as it comes, so that a test can store one that no
// client knows.
var nodeRules = sync.OnceValue(func() map[string]nodeRule {
	words := strings.Fields
	inline, simple := words("text hardBreak mention"), "paragraph bulletList orderedList codeBlock "
	blocks := simple + "taskList heading rule blockquote panel "
	cell := nodeRule{holds: words(blocks), needChild: true, attrs: words("colspan rowspan colwidth background valign")}
	return map[string]nodeRule{
		"doc":         {holds: words(blocks + "table")},
		"paragraph":   {holds: inline},
		"heading":     {holds: inline, attrs: words("level"), needAttrs: words("level")},
		"bulletList":  {holds: words("listItem"), needChild: true},
		"orderedList": {holds: words("listItem"), needChild: true, attrs: words("order")},
		"listItem":    {holds: words(simple + "taskList"), needChild: true},
		"blockquote":  {holds: words(simple), needChild: true},
		"codeBlock":   {holds: words("text"), attrs: words("language uniqueId wrap hideLineNumbers")},
		"panel": {
			holds: words(simple + "taskList heading rule"), needChild: true,
			attrs: words("panelType panelIcon panelIconId panelIconText panelColor"), needAttrs: words("panelType"),
		},
		"table":       {holds: words("tableRow"), needChild: true, attrs: words("displayMode isNumberColumnEnabled layout width")},
		"tableRow":    {holds: words("tableCell tableHeader")},
		"tableCell":   cell,
		"tableHeader": cell,
		"taskList":    {holds: words("taskItem taskList"), needChild: true, needAttrs: words("localId")},
		"taskItem":    {holds: inline, attrs: words("state"), needAttrs: words("localId state")},
		"mention":     {attrs: words("id text accessLevel userType"), needAttrs: words("id")},
		"hardBreak":   {attrs: words("text")},
		"rule":        {},
		"text":        {},
	}
})

func (s *Site) validADF(n *node) bool {
	if n == nil || n.Type == "" || slices.Contains(n.Marks, nil) {
		return false
	}
	if slices.ContainsFunc(n.Content, func(child *node) bool { return !s.validADF(child) }) {
		return false
	}
	rule, known := nodeRules()[n.Type]
	switch {
	case n.Type == "status":
		return n.attr("text") != "" && n.attr("color") != ""
	case n.Type == "media":
		// Jira's own files are in no collection.
		return n.attr("type") != "file" || !strings.HasPrefix(n.attr("collection"), "contentId-")
	case !known:
		return true
	}
	for name := range n.Attrs {
		if name != "localId" && !slices.Contains(rule.attrs, name) {
			return false
		}
	}
	misplaced := func(child *node) bool {
		_, known := nodeRules()[child.Type]
		return known && !slices.Contains(rule.holds, child.Type) || n.Type == "codeBlock" && len(child.Marks) > 0
	}
	if rule.needChild && len(n.Content) == 0 || slices.ContainsFunc(n.Content, misplaced) ||
		slices.ContainsFunc(rule.needAttrs, func(name string) bool { return n.Attrs[name] == nil }) {
		return false
	}
	switch n.Type {
	case "text":
		return n.Text != "" && validMarks(n.Marks)
	case "taskItem":
		return n.attr("state") == "TODO" || n.attr("state") == "DONE"
	case "listItem":
		first := n.Content[0].Type
		return first == "paragraph" || first == "mediaSingle" || !s.assumes(ListItemsStartWithParagraph)
	}
	return true
}

func validMarks(marks []*node) bool {
	code := slices.ContainsFunc(marks, func(mark *node) bool { return mark.Type == "code" })
	return !slices.ContainsFunc(marks, func(mark *node) bool {
		return mark.Type == "link" && mark.Attrs["href"] == nil ||
			code && mark.Type != "code" && mark.Type != "link" && mark.Type != "annotation"
	})
}

// normalize changes a valid document as storing it does. Ids follow from a node's place, so that the same document is
// always stored alike.
func (s *Site) normalize(n *node, ids *int) {
	if n.Type == "table" || n.Type == "heading" || n.Type == "mention" {
		if *ids++; n.Attrs["localId"] == nil {
			n.setAttr("localId", fmt.Sprintf("%012x", 0x5eed00000000+*ids))
		}
	}
	if s.assumes(ADFRewritten) {
		s.rewrite(n)
	}
	merged := n.Content[:0]
	for _, child := range n.Content {
		s.normalize(child, ids)
		if last := len(merged) - 1; last >= 0 && child.Type == "text" && merged[last].Type == "text" && reflect.DeepEqual(child.Marks, merged[last].Marks) {
			merged[last].Text += child.Text
		} else {
			merged = append(merged, child)
		}
	}
	if n.Content = merged; len(merged) == 0 && n.Type != "tableRow" {
		n.Content = nil
	}
}

func (s *Site) rewrite(n *node) {
	slices.SortStableFunc(n.Marks, func(a, b *node) int { return strings.Compare(b.Type, a.Type) })
	for _, mark := range n.Marks {
		maps.DeleteFunc(mark.Attrs, func(name string, _ json.RawMessage) bool { return mark.Type == "link" && name == "title" })
	}
	if n.Type == "mention" {
		if user := s.userWithID(n.attr("id")); user != nil {
			n.setAttr("text", "@"+user.DisplayName)
		}
	}
	if len(n.Marks) == 0 {
		n.Marks = nil
	}
	if len(n.Attrs) == 0 {
		n.Attrs = nil
	}
}
