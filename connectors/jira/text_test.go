package jira_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/ledger"
)

// pasted holds globs, formulas and paths, which must arrive as they are, and then two bold spans.
const (
	pasted   = `build/*.o and lib/*.a, COUNT(*) against SUM(*), \\files01\share\_old, C:\Users\dev\.m2`
	japanese = "**注意：**先に確認し、**「保存」**を押す"
)

func TestEveryOperationPreviewsTheTextThatItSends(t *testing.T) {
	onSites(t, func(b *bench) {
		typed := jsonOf(pasted + "\n" + japanese + " __a b__ ![shot](shot.png)")
		shown := pasted + "\n" + japanese + " **a b** shot (shot.png)"
		sent := []string{`"text":` + jsonOf(pasted), `"text":"注意：","marks":[{"type":"strong"}]`, `"text":"「保存」","marks":[{"type":"strong"}]`}
		if !b.cloud {
			shown = pasted + "\n{*}注意：{*}先に確認し、{*}「保存」{*}を押す *a b* shot (shot.png)"
			sent = []string{`build/\\*.o and lib/\\*.a`, `#92;dev`, "{*}注意：{*}先に確認し、{*}「保存」{*}を押す"}
		}
		b.run(`description.update ENG-3 {"replace":"## Notes\n\nOld"}`)
		comment := b.run(`comment.add ENG-7 {"text":"Old"}`).Receipt.RemoteID
		for write, field := range map[string]string{
			`comment.add ENG-1 {"text":%}`:                                                    "comment",
			`comment.update ENG-7 {"id":` + comment + `,"text":%}`:                            "comment " + comment,
			`description.update ENG-1 {"append":%}`:                                           "description",
			`description.update ENG-2 {"replace":%}`:                                          "description",
			`description.update ENG-3 {"section":"Notes","text":%}`:                           "description",
			`field.update ENG-1 {"Acceptance Criteria":%}`:                                    "Acceptance Criteria",
			`worklog.add ENG-1 {"timeSpent":"1h","text":%}`:                                   "text",
			`issue.create {"project":"ENG","issueType":"Task","summary":"A","description":%}`: "description",
		} {
			p := b.plan(strings.Replace(write, "%", typed, 1))
			if got := string(p.Plan.Preview.After[field]); !strings.HasSuffix(got, jsonOf(shown)[1:]) {
				b.Errorf("%s shows %s", write, got)
			}
			b.equal("the warning of "+write, strings.Join(p.Plan.Preview.Warnings, " "),
				`The image shot.png is not uploaded or shown: it becomes the text "shot (shot.png)".`)
			b.equal("what "+write+" reads back", string(b.apply(p).Receipt.After[field]), string(p.Plan.Preview.After[field]))
			for _, part := range sent {
				if !strings.Contains(b.lastSent(), part) {
					b.Errorf("%s sends %s, without %s", write, b.lastSent(), part)
				}
			}
		}
	})
}

func TestThePreviewSaysWhatAStepsNameAndALinkedImageBecome(t *testing.T) {
	onSites(t, func(b *bench) {
		steps := b.applySet(b.tryPlanSet(
			`b=issue.create {"project":"ENG","issueType":"Task","summary":"B"}`,
			`comment.add ENG-1 {"text":"Blocked by @b, see ![shot](https://example.com/shot.png)"}`))
		brief, err := b.host.Brief(b.Context(), steps[1].ID)
		must(b.T, err)
		b.equal("the warnings", strings.Join(brief.Plan.Preview.Warnings, "\n"),
			"The image https://example.com/shot.png is not uploaded or shown: it becomes a link.\n"+
				"Sent as plain text, not as a mention or an issue's key: @b")
	})
}

func TestTextCopiedFromAReadGoesBackTheSame(t *testing.T) {
	onSites(t, func(b *bench) {
		body := func(p string) string { return string(b.plan(p).Plan.Request.Body) }
		typed := jsonOf(pasted + ` \*kept\* git push --force __init__.py Done!`)
		b.run(`comment.add ENG-1 {"text":` + typed + `}`)
		read := b.sim.Issue("ENG-1").Comments[0].Body
		if b.cloud {
			var err error
			read, err = markup.ToMarkdown(ledger.JSON(read))
			must(b.T, err)
		}
		b.equal("the copy", body(`comment.add ENG-2 {"text":`+jsonOf(read)+`}`), body(`comment.add ENG-3 {"text":`+typed+`}`))
	})
}

func TestWikiMarkupFromAReadIsSentAsItIs(t *testing.T) {
	onSites(t, func(b *bench) {
		if b.cloud {
			return
		}
		const wiki = `*b* {{a_b}} [d|https://e.com] \[x\] !a.png!`
		b.run(`description.update ENG-3 {"replace":"h2. Notes\n\n!a.png!"}`)
		b.run(`description.update ENG-2 {"replace":"!a.png!","raw":true}`)
		for _, write := range []string{
			`comment.add ENG-1 {"text":%}`, `description.update ENG-1 {"append":%}`, `description.update ENG-2 {"replace":%}`,
			`description.update ENG-3 {"section":"Notes","text":%}`, `field.update ENG-1 {"Acceptance Criteria":%}`,
		} {
			p := b.plan(strings.Replace(write, "%", jsonOf(wiki), 1))
			if b.apply(p); !strings.Contains(b.lastSent(), jsonOf(wiki)[1:]) {
				b.Errorf("%s sends %s", write, b.lastSent())
			}
			b.equal("the warning of "+write, strings.Join(p.Plan.Preview.Warnings, " "),
				"The text was taken for wiki markup, not Markdown, and is sent as it is.")
		}
	})
}

func TestThePreviewSaysWhatDoubtfulMarksBecome(t *testing.T) {
	onSites(t, func(b *bench) {
		const italic, plain = "Becomes italic, without its marks: ", "Sent as plain text, not as wiki markup: "
		for _, c := range []struct{ typed, cloud, dataCenter string }{
			{"price *2 and qty* 3", italic + "*2 and qty*", italic + "*2 and qty*"},
			{"*b*", "", italic + "*b*"},
			{"{{name}}", "", plain + "{{name}}"},
			{"**Done**, thanks [~ann]", "", plain + "[~ann]"},
			{"# a\n# b", "", "Lines that start with # become headings, not a numbered list."},
			{"[~ann] see", "", "The text was taken for wiki markup, not Markdown, and is sent as it is. " +
				"Mentions these users, who will be notified: ann"},
			{"# T\n## U\n**a** *b* _c d_ `e` {{ template }} C:\\*", "", ""},
		} {
			want := c.dataCenter
			if b.cloud {
				want = c.cloud
			}
			p := b.plan(`comment.add ENG-1 {"text":` + jsonOf(c.typed) + `}`)
			b.equal("the warning of "+c.typed, strings.Join(p.Plan.Preview.Warnings, " "), want)
		}
	})
}

func TestAnUnknownMentionSaysHowToWriteItAsText(t *testing.T) {
	onSites(t, func(b *bench) {
		_, err := b.tryPlan(`comment.add ENG-1 {"text":"@[1,2,3]"}`)
		b.refused(err, ledger.InputInvalid, `write \@[`)
		p := b.plan(`comment.add ENG-1 {"text":"\\@[1,2,3]"}`)
		b.equal("the warnings", strings.Join(p.Plan.Preview.Warnings, " "), "")
	})
}

func TestThePreviewSaysThatASummaryMentionsNobody(t *testing.T) {
	onSites(t, func(b *bench) {
		for _, write := range []string{
			`issue.create {"project":"ENG","issueType":"Task","summary":"After @b, ask @[Ann Lee]"}`,
			`field.update ENG-1 {"summary":"After @b, ask @[Ann Lee]"}`,
		} {
			b.equal("the warning of "+write, strings.Join(b.plan(write).Plan.Preview.Warnings, " "),
				"Sent as plain text, not as a mention or an issue's key: @b, @[Ann Lee]")
		}
	})
}

func TestUndoPutsBackTheExactTextOfAnIssueThatItsSetCreated(t *testing.T) {
	onSites(t, func(b *bench) {
		steps := b.applySet(b.tryPlanSet(
			`a=issue.create {"project":"ENG","issueType":"Task","summary":"A","Acceptance Criteria":`+jsonOf(pasted)+`}`,
			`field.update @a {"Acceptance Criteria":"None"}`))
		p, err := b.tryUndo(steps[1].ID)
		must(b.T, err)
		again := b.plan(`field.update ENG-1 {"Acceptance Criteria":` + jsonOf(pasted) + `}`)
		b.equal("the undo", string(p.Plan.Request.Body), string(again.Plan.Request.Body))
	})
}
