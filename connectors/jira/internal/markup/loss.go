package markup

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Loss is one kind of thing in a stored text that Markdown cannot carry, and so cannot put back once it is replaced.
type Loss struct {
	// Kind names one such thing, as "image" or "panel".
	Kind  string
	Count int
	// Files is true if Jira may delete uploaded files along with them, so that not even undo brings them back.
	Files bool
}

// String gives "1 panel" or "2 images".
func (l Loss) String() string {
	if l.Count == 1 {
		return "1 " + l.Kind
	}
	return fmt.Sprintf("%d %ss", l.Count, l.Kind)
}

// losses counts each kind, in the order in which the kinds first appear.
type losses struct {
	list  []Loss
	index map[string]int
}

func (l *losses) add(kind string, files bool) {
	if kind == "" {
		return
	}
	at, seen := l.index[kind]
	if !seen {
		if l.index == nil {
			l.index = map[string]int{}
		}
		at = len(l.list)
		l.index[kind], l.list = at, append(l.list, Loss{Kind: kind})
	}
	l.list[at].Count++
	l.list[at].Files = l.list[at].Files || files
}

// LossesADF lists what a stored document holds that Markdown cannot carry.
func LossesADF(doc json.RawMessage) ([]Loss, error) {
	blocks, err := decodeDocument(doc)
	var l losses
	l.addNodes(blocks, typeDoc)
	return l.list, err
}

func (l *losses) addNodes(nodes []*node, parent string) {
	for _, n := range nodes {
		uploaded := (n.Type == "media" || n.Type == "mediaInline") && n.Attrs.text("type") != "external"
		l.add(lostNode(n, parent), uploaded)
		for _, mark := range n.Marks {
			l.add(lostMark(mark.Type), false)
		}
		l.addNodes(n.Content, n.Type)
	}
}

// lostNode names a node that Markdown cannot carry. It is "" for the others, and for mere parts of a lost node.
func lostNode(n *node, parent string) string {
	switch n.Type {
	case typeParagraph, typeHeading, typeQuote, typeCodeBlock, typeRule, typeBulletList, typeOrderedList, typeListItem,
		typeTaskList, typeTaskItem, "blockTaskItem", typeTableRow, typeText, typeHardBreak, typeMention,
		"mediaSingle", "mediaGroup", "caption", "decisionList", "layoutColumn":
		return ""
	case typeTable:
		// Markdown makes a table's first row its header.
		if len(n.Content) > 0 && slices.ContainsFunc(n.Content[0].Content, func(cell *node) bool { return cell.Type == typeTableCell }) {
			return "headerless table"
		}
		return ""
	case typeTableCell, typeTableHeader:
		return lostCell(n)
	case "media", "mediaInline":
		// An inline image can have the type file, so only a file in a group is known not to be an image.
		if parent == "mediaGroup" {
			return "attached file"
		}
		return "image"
	case "panel", "date", "placeholder":
		return n.Type
	case "emoji":
		return "emoji icon"
	case "status":
		return "status label"
	case "decisionItem":
		return "decision"
	case "expand", "nestedExpand":
		return "collapsible section"
	case "layoutSection":
		return "column layout"
	case "inlineCard", "blockCard", "embedCard":
		return "smart link"
	case "extension", "inlineExtension", "bodiedExtension":
		return "macro"
	case "syncBlock", "bodiedSyncBlock":
		return "synced block"
	}
	return fmt.Sprintf("%q node", n.Type)
}

func lostCell(cell *node) string {
	switch {
	case cell.Attrs.number("colspan", 1, 1, 2) > 1 || cell.Attrs.number("rowspan", 1, 1, 2) > 1:
		return "merged table cell"
	case slices.ContainsFunc(cell.Content, func(n *node) bool { return n.Type != typeParagraph }):
		return "structured table cell"
	case cell.Attrs.text("background") != "":
		return "coloured table cell"
	}
	return ""
}

// lostStyle stands for colour, underlining, alignment and the like.
const lostStyle = "text style"

func lostMark(kind string) string {
	switch kind {
	case markLink, markStrong, markEm, markStrike, markCode, "border", "breakout", "dataConsumer", "fragment":
		return ""
	case "annotation":
		return "inline comment"
	}
	return lostStyle
}

// wikiLoss matches what Markdown has no form for. Escapes and links come first, so that nothing in them counts.
var wikiLoss = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\.|\[(?:[^\[\]\n!|]*\|)?[^\[\]\n^!|]*\]|\{\{|![^\s!][^!\n]*?\.\w+(?:\|[^!\n]*)?!|!https?://[^\s!]+!|\[[^\[\]\n]*\^[^\[\]\n]+\]|` +
		`\{(?:panel|color|anchor)(?::[^{}\n]*)?\}|\B(?:\+[^\s+](?:[^+\n]*[^\s+\\])?\+|\^[^\s^\\]+\^|~[^\s~\\]+~|\?\?[^\s?][^?\n]*\?\?)\B`)
})

// LossesWiki lists what a stored text holds that Markdown cannot carry. The files stay attached to the issue.
func LossesWiki(text string) []Loss {
	var l losses
	open := map[string]bool{}
	for _, match := range wikiLoss().FindAllString(maskBlocks(text, "code", "noformat"), -1) {
		name, _, _ := strings.Cut(strings.Trim(match, "{}"), ":")
		switch {
		case match[0] == '\\' || match == "{{":
		case match[0] == '!':
			l.add("image", false)
		case match[0] == '[':
			if strings.Contains(match, "[^") || strings.Contains(match, "|^") {
				l.add("attachment link", false)
			}
		case match[0] != '{':
			l.add(lostStyle, false)
		case name == "anchor":
			l.add(name, false)
		case open[name]:
			open[name] = false
		case name == "color":
			open[name] = true
			l.add(lostStyle, false)
		default:
			open[name] = true
			l.add(name, false)
		}
	}
	return l.list
}
