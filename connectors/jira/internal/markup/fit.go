package markup

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// fitter reshapes blocks that nest as Markdown allows into blocks that nest as Jira allows, and keeps all their text.
type fitter struct {
	// checkboxes is whether the target has task lists. Without them a box is the text [ ] or [x].
	checkboxes bool
}

// fitADF makes parsed blocks the content of a valid document, with task ids that follow from seed.
func fitADF(blocks []*node, seed string) []*node {
	blocks = liftMedia(fitter{checkboxes: true}.fit(blocks, typeDoc))
	numberTasks(blocks, seed)
	return blocks
}

// fit gives the blocks as parent can hold them. A quote or a list item holds only paragraphs, lists and code.
func (f fitter) fit(blocks []*node, parent string) []*node {
	out := make([]*node, 0, len(blocks))
	for _, block := range blocks {
		switch {
		case block.Type == typeBulletList || block.Type == typeOrderedList:
			out = append(out, f.list(block, parent)...)
		case block.Type == typeQuote && parent == typeDoc:
			if block.Content = f.fit(block.Content, typeQuote); len(block.Content) == 0 {
				block.Content = []*node{paragraph()}
			}
			out = append(out, block)
		case parent == typeDoc || block.Type == typeParagraph || block.Type == typeCodeBlock:
			out = append(out, block)
		case block.Type == typeQuote:
			for _, quoted := range f.fit(block.Content, parent) {
				if quoted.Type == typeParagraph {
					prefix(quoted, "> ")
				}
				out = append(out, quoted)
			}
		case block.Type == typeHeading:
			out = append(out, paragraph(bold(block.Content)...))
		case block.Type == typeTable:
			out = append(out, tableAsLines(block))
		case block.Type == typeRule:
			out = append(out, paragraph(textNode("---")))
		}
	}
	return out
}

// list gives one list, or several where tasks and plain items alternate, since no ADF list holds both.
func (f fitter) list(list *node, parent string) []*node {
	var out []*node
	var open *node
	add := func(kind string, items ...*node) {
		if open == nil || open.Type != kind {
			open = &node{Type: kind, Attrs: list.Attrs}
			out = append(out, open)
		}
		open.Content = append(open.Content, items...)
	}
	for _, item := range list.Content {
		if checkboxOf(item) == "" || !f.checkboxes || parent == typeQuote || list.Type == typeOrderedList {
			add(list.Type, f.item(item))
			continue
		}
		task, rest := &node{Type: typeTaskItem, Attrs: item.Attrs, Content: item.Content[0].Content}, item.Content[1:]
		for ; len(rest) > 0 && rest[0].Type == typeParagraph; rest = rest[1:] {
			task.Content = append(append(task.Content, &node{Type: typeHardBreak}, &node{Type: typeHardBreak}), rest[0].Content...)
		}
		add(typeTaskList, task)
		// A task holds only a line of text and more tasks. Whatever else was under it follows it.
		for rest = f.fit(rest, parent); len(rest) > 0 && rest[0].Type == typeTaskList; rest = rest[1:] {
			add(typeTaskList, rest[0])
		}
		if len(rest) > 0 {
			out, open = append(out, rest...), nil
		}
	}
	return out
}

func (f fitter) item(item *node) *node {
	blocks := f.fit(item.Content, typeListItem)
	// Older schemas demand that an item start with a paragraph.
	if len(blocks) == 0 || blocks[0].Type != typeParagraph {
		blocks = slices.Insert(blocks, 0, paragraph())
	}
	prefix(blocks[0], checkboxOf(item))
	return &node{Type: typeListItem, Content: blocks}
}

func prefix(block *node, text string) {
	block.Content = mergeText(slices.Insert(block.Content, 0, textNode(text)))
}

func bold(inlines []*node) []*node {
	for _, n := range inlines {
		if n.Type == typeText && n.mark(markCode) == nil {
			n.Marks = withMark(n.Marks, &node{Type: markStrong})
		}
	}
	return mergeText(inlines)
}

func tableAsLines(table *node) *node {
	var inlines []*node
	for i, row := range table.Content {
		if i > 0 {
			inlines = append(inlines, &node{Type: typeHardBreak})
		}
		for j, cell := range row.Content {
			if j > 0 {
				inlines = append(inlines, textNode(" | "))
			}
			content := cell.Content[0].Content
			if cell.Type == typeTableHeader {
				content = bold(content)
			}
			inlines = append(inlines, content...)
		}
	}
	return paragraph(mergeText(inlines)...)
}

// numberTasks gives each task and task list the localId that the schema demands. The ids follow from seed, so a plan
// made twice is the same plan.
func numberTasks(blocks []*node, seed string) {
	var sum [sha256.Size]byte
	count := 0
	walk(blocks, func(n *node) {
		if n.Type != typeTaskList && n.Type != typeTaskItem {
			return
		}
		if count++; count == 1 {
			sum = sha256.Sum256([]byte(seed))
		}
		if n.Attrs == nil {
			n.Attrs = attrs{}
		}
		n.Attrs["localId"] = jsonString(fmt.Sprintf("%x-%d", sum[:6], count))
	})
}
