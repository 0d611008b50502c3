package markup

import (
	"bytes"
	"fmt"
	"iter"
	"strings"

	"github.com/segmentio/encoding/json"

	"github.com/planledger/planledger/internal/nesting"
)

// maxJSONDepth bounds the size of a document as Markdown, whose indentation grows with the square of the depth. It is
// well past what MaxDepth makes.
const maxJSONDepth = 400

// isAbsent says whether doc is what Jira gives for a field with no text.
func isAbsent(doc []byte) bool {
	doc = bytes.TrimSpace(doc)
	return len(doc) == 0 || string(doc) == "null"
}

// decodeDocument gives the top-level blocks of a stored document.
func decodeDocument(doc []byte) ([]*node, error) {
	if isAbsent(doc) {
		return nil, nil
	}
	if !nesting.Within(doc, maxJSONDepth) {
		return nil, fmt.Errorf("%w: it nests more than %d deep", ErrInvalidADF, maxJSONDepth)
	}
	var root node
	if err := json.Unmarshal(doc, &root); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidADF, err)
	}
	if root.Type != typeDoc {
		return nil, fmt.Errorf("%w: its type is %q", ErrInvalidADF, root.Type)
	}
	if holdsNull(root.Content) {
		return nil, fmt.Errorf("%w: it has null in place of a node", ErrInvalidADF)
	}
	return root.Content, nil
}

func holdsNull(nodes []*node) bool {
	for _, n := range nodes {
		if n == nil || holdsNull(n.Content) || holdsNull(n.Marks) {
			return true
		}
	}
	return false
}

// jsonRunes yields each character of a JSON text, and whether a string is open after it.
func jsonRunes(doc []byte) iter.Seq2[rune, bool] {
	return func(yield func(rune, bool) bool) {
		inString, escaped := false, false
		for _, r := range string(doc) {
			if r == '"' && !escaped {
				inString = !inString
			}
			escaped = r == '\\' && !escaped
			if !yield(r, inString) {
				return
			}
		}
	}
}

// plainText is what a reader sees of inline nodes, without their styles.
func plainText(inlines []*node) string {
	var text strings.Builder
	for _, n := range lowerInlines(nil, inlines) {
		switch n.Type {
		case typeMention:
			text.WriteString("@" + mentionName(n))
		case typeHardBreak:
			text.WriteByte(' ')
		default:
			text.WriteString(n.Text)
		}
	}
	return text.String()
}
