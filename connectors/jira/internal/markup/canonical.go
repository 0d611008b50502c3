package markup

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// EmptyADF is the canonical form of a document that holds nothing.
const EmptyADF = documentStart + "[]}"

// CanonicalADF gives a form of a document that is the same before and after Jira stores it. It leaves out ids, layout
// and whatever else Jira may add or refresh, so it is for comparing, never for sending.
func CanonicalADF(doc json.RawMessage) (json.RawMessage, error) {
	blocks, err := decodeDocument(doc)
	if err != nil {
		return nil, err
	}
	if blocks, err = canonicalNodes(blocks); err != nil {
		return nil, err
	}
	// Jira's editor saves an emptied field as one empty paragraph.
	if len(blocks) == 1 && blocks[0].Type == typeParagraph && len(blocks[0].Content) == 0 {
		blocks = nil
	}
	return encodeDocument(blocks)
}

// EqualADF says whether two documents have the same canonical form. What is not ADF equals nothing.
func EqualADF(a, b json.RawMessage) bool {
	first, err := CanonicalADF(a)
	if err != nil {
		return false
	}
	second, err := CanonicalADF(b)
	return err == nil && bytes.Equal(first, second)
}

// CanonicalWiki gives a form of a text that is the same before and after Jira stores it.
func CanonicalWiki(text string) string { return strings.TrimSpace(unixLines(text)) }

func canonicalNodes(nodes []*node) (_ []*node, err error) {
	for _, n := range nodes {
		if err = canonicalAttrs(n); err != nil {
			return nil, err
		}
		if n.Marks, err = canonicalNodes(n.Marks); err != nil {
			return nil, err
		}
		slices.SortFunc(n.Marks, func(a, b *node) int {
			return strings.Compare(a.Type+" "+a.Attrs.text("id"), b.Type+" "+b.Attrs.text("id"))
		})
		if n.Content, err = canonicalNodes(n.Content); err != nil {
			return nil, err
		}
	}
	return mergeText(nodes), nil
}

func canonicalAttrs(n *node) error {
	for name, raw := range n.Attrs {
		if !isMeaningful(n.Type, name) {
			delete(n.Attrs, name)
			continue
		}
		// Decoding and encoding gives each value one spelling, whatever its shape.
		var value any
		err := json.Unmarshal(raw, &value)
		if err == nil {
			raw, err = json.Marshal(value)
		}
		if err != nil {
			return fmt.Errorf("%w: attribute %q: %w", ErrInvalidADF, name, err)
		}
		n.Attrs[name] = raw
		if value == nil || value == "" || string(raw) == "1" && (name == "order" || name == "colspan" || name == "rowspan") {
			delete(n.Attrs, name)
		}
	}
	return nil
}

// isMeaningful says whether an attribute is part of what a node or mark says. In one that is not listed, all but the
// id is: a difference that we do not understand must not pass as equal.
func isMeaningful(kind, attr string) bool {
	switch kind {
	case typeParagraph, typeQuote, typeRule, typeBulletList, typeListItem, typeTaskList, typeTable, typeTableRow,
		typeText, typeHardBreak, markStrong, markEm, markStrike, markCode, "mediaSingle":
		return false
	case typeHeading:
		return attr == "level"
	case typeOrderedList:
		return attr == "order"
	case typeCodeBlock:
		return attr == "language"
	case typeTaskItem:
		return attr == "state"
	case typeTableCell, typeTableHeader:
		return attr == "colspan" || attr == "rowspan" || attr == "background"
	case typeMention:
		return attr == "id"
	case markLink:
		return attr == "href"
	case "emoji":
		return attr == "shortName"
	case "status":
		return attr == "text" || attr == "color"
	case "media", "mediaInline":
		return attr == "id" || attr == "url" || attr == "alt"
	}
	return attr != "localId"
}
