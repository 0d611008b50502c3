package markup

import (
	"errors"
	"fmt"
	"slices"
	"testing"
)

func headingJSON(level int, text string) string {
	return fmt.Sprintf(`{"type":"heading","attrs":{"level":%d},"content":[{"type":"text","text":%q}]}`, level, text)
}

const doneJSON = `{"type":"paragraph","content":[{"type":"text","text":"Done."}]}`

func TestEditsLeaveOtherNodesByteForByte(t *testing.T) {
	a, sub, b := headingJSON(2, "A_b"), headingJSON(3, "Sub"), headingJSON(2, "B")
	stored := doc(richUnknown, a, richImages, sub, b, richPanel)
	for _, c := range [][2][]byte{
		{must(AppendADF(stored, "Done.", nil)), doc(richUnknown, a, richImages, sub, b, richPanel, doneJSON)},
		{must(AppendADF([]byte("null"), "Done.", nil)), doc(doneJSON)},
		{must(AppendADF(doc(), "Done.", nil)), doc(doneJSON)},
		{must(ReplaceSectionADF(stored, "a_B", "Done.", nil)), doc(richUnknown, a, doneJSON, b, richPanel)},
		{must(ReplaceSectionADF(stored, `## A\_b`, "", nil)), doc(richUnknown, a, b, richPanel)},
		{must(ReplaceSectionADF(stored, "Sub", "Done.", nil)), doc(richUnknown, a, richImages, sub, doneJSON, b, richPanel)},
		{must(ReplaceSectionADF(stored, "B", "## B\nDone.", nil)), doc(richUnknown, a, richImages, sub, b, doneJSON)},
	} {
		if string(c[0]) != string(c[1]) {
			t.Errorf("got  %s\nwant %s", c[0], c[1])
		}
	}
}

func TestTasksAppendedTwiceHaveTheirOwnIDs(t *testing.T) {
	ids := map[string]bool{}
	twice := must(AppendADF(must(AppendADF(nil, "- [ ] a", nil)), "- [ ] a", nil))
	walk(must(decodeDocument(twice)), func(n *node) { ids[n.Attrs.text("localId")] = true })
	if delete(ids, ""); len(ids) != 4 {
		t.Errorf("ids: %v", ids)
	}
}

func TestWikiEdits(t *testing.T) {
	const before, after = "!a.png!\r\nh2. *Steps* \\[1\\]\r\n", "h2. End"
	const stored = before + "{code}\r\nh1. code\r\n{code}\r\nh3. Sub\r\n" + after
	for _, c := range [][2]string{
		{must(AppendWiki(stored, "**a**", nil)), stored + "\n\n*a*"},
		{must(AppendWiki("", "a", nil)), "a"},
		{must(ReplaceSectionWiki(stored, "Steps [1]", "a", nil)), before + "a\n\n" + after},
		{must(ReplaceSectionWiki(stored, "end", "a", nil)), stored + "\na"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestSectionErrorsGiveTheChoices(t *testing.T) {
	for asked, want := range map[string][]string{"A": {"# A", "## A"}, "C": {"# A", "## A", "## B"}} {
		_, cloud := ReplaceSectionADF(doc(headingJSON(1, "A"), headingJSON(2, "A"), headingJSON(2, "B")), asked, "x", nil)
		_, wiki := ReplaceSectionWiki("h1. A\nh2. A\nh2. B", asked, "x", nil)
		for _, err := range []error{cloud, wiki} {
			if got, ok := errors.AsType[*SectionError](err); !ok || !slices.Equal(got.Choices, want) {
				t.Errorf("%s: got %v, want the choices %q", asked, err, want)
			}
		}
	}
}

func TestLosses(t *testing.T) {
	stored := doc(richPanel, richUnknown, headingJSON(1, "A"), richImages)
	images := Loss{"image", 2, true}
	const wiki = "Hi! See a.b! C++ or C++ {panel:title=x}+u+{panel} [^log.txt] {code}!no.png!{code}\nh1. A\n!a b.png|thumbnail! \\!c.png\\!"
	for _, c := range [][2][]Loss{
		{must(LossesADF(stored)), {{"panel", 1, false}, {"smart link", 1, false}, {`"future" node`, 1, false}, images}},
		{must(LossesADF(must(ToADF("# a\n- [ ] **b**\n\n|c|\n|-|", nil)))), nil},
		{LossesWiki(wiki), {{"panel", 1, false}, {lostStyle, 1, false}, {"attachment link", 1, false}, {"image", 1, false}}},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
}
