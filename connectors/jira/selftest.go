package jira

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// This file is the script of the self-test. selftest_judge.go turns each write into checks.

const (
	scratchTitle = "planledger selftest"
	scratchLabel = "planledger-selftest"
	scratchPage  = "https://example.com/planledger-selftest"
	// scratchText has one line or more of each kind of Markdown that is commonly written.
	scratchText = "## Scratch text\n\n" +
		"planledger wrote this to test itself. It is safe to delete.\n\n" +
		"Some **bold**, *italic*, ~~struck~~ and `code`, and [a link](" + scratchPage + ").\n\n" +
		"Signs that must stay text: a < b & c, [x], {y}, 2 * 3, naïve, 日本語, 🙂\n\n" +
		"- one\n  - nested\n- two\n\n1. first\n2. second\n\n> A quotation\n\n" +
		"```go\nif a < b {\n\treturn\n}\n```\n\n" +
		"| Left | Right |\n|---|---|\n| 1 | 2 |"
)

func selfTest() connectors.SelfTest[*Connector] {
	return connectors.SelfTest[*Connector]{Writes: (*Connector).selfTestWrites, Run: (*Connector).runSelfTest}
}

func (c *Connector) selfTestWrites(r connectors.TrialRequest) (string, error) {
	project := strings.ToUpper(r.Project)
	if project == "" && len(c.projects) > 0 {
		return "", ledger.Errorf(ledger.InputInvalid, "--project must say where to make the scratch issues").
			WithHint("Give one of the bound projects: %s.", strings.Join(c.projects, ", "))
	}
	_, err := scratchFields(r)
	return "It will create two issues in " + project + ", called \"" + scratchTitle + "\". It will edit, comment on, assign, " +
		"watch, link and rank them, attach a small file, log one minute of work, and close them. They stay in Jira, closed. " +
		"It writes to no other issue, and to no sprint or version. The project's notifications and automation rules will run " +
		"as they do for any issue.", cmp.Or(c.inScope(project), err)
}

// scratchFields reads what a person gave for the scratch issues. None of it may reach another issue.
func scratchFields(r connectors.TrialRequest) (map[string]ledger.JSON, error) {
	const hint = `Give the type and the required fields as issue.create takes them, such as {"issueType": "Bug", "components": ["API"]}.`
	fields := map[string]ledger.JSON{}
	if len(r.Create) > 0 && (ledger.Unmarshal(r.Create, &fields) != nil || fields == nil) {
		return nil, ledger.Errorf(ledger.InputInvalid, "--create is not a JSON object").WithHint(hint)
	}
	own := []string{projectField, summaryField, descriptionField, parentField, "from", "children"}
	for name := range fields {
		if _, problem := input.MatchName("", name, own); problem == nil {
			return nil, ledger.Errorf(ledger.InputInvalid, "--create cannot give %s to a scratch issue", name).WithHint(hint)
		}
	}
	return fields, nil
}

// selfTester is one run of the self-test.
type selfTester struct {
	connectors.Trial
	probe   *probe
	client  *rest.Client
	project string
	// desk is true in a service desk, where a comment must say whether the customer sees it.
	desk bool
	// open lists the scratch issues.
	open []string
	// halt is why no more can be written. After it, each step does nothing.
	halt error
	// stale is true once a direct read has lagged behind a write.
	stale bool
}

func (c *Connector) runSelfTest(ctx context.Context, r connectors.TrialRequest, trial connectors.Trial) error {
	t := &selfTester{Trial: trial, probe: &probe{Connector: c}, client: c.client, project: strings.ToUpper(r.Project)}
	account, err := c.account(ctx)
	if err != nil {
		return err
	}
	t.held("jira sign-in", account.Product+" takes the token.")
	project, err := c.client.Project(ctx, t.project)
	if err != nil {
		return err
	}
	t.desk = project.Type == rest.ServiceDesk
	t.exercise(ctx, r)
	failure := t.halt
	// Whatever stopped the checks may still let the issues be closed.
	t.halt = ctx.Err()
	t.closeAll(ctx)
	return cmp.Or(failure, t.halt)
}

func (t *selfTester) exercise(ctx context.Context, r connectors.TrialRequest) {
	created := t.create(ctx, r, 1)
	if t.halt != nil {
		return
	}
	first := t.open[0]
	renamed := t.freshRead(ctx, first)
	if t.stale && t.halt == nil {
		t.skipped("jira remaining checks", "Each of them rests on a fresh read.", nil)
		return
	}
	t.judgeText("issue.create", created)
	t.judgeMarker("issue.create", created)
	t.judgeMarker("field.update", renamed)
	labelled := t.write(ctx, "field.update", first, ledger.JSON(`{"labels": {"add": ["`+scratchLabel+`"]}}`))
	t.judgeResult("field.update result", labelled.evenUnmarked())
	t.stalePlan(ctx, first)
	t.comments(ctx, first)
	t.lostReply(ctx, first)
	described := t.write(ctx, "description.update", first, inputOf("append", "Added by **description.update**."))
	t.judgeText("description.update", described)
	t.judgeMarker("description.update", described)
	t.people(ctx, first)
	t.attachments(ctx, first)
	t.judgeMarked("worklog.add", t.write(ctx, "worklog.add", first, ledger.JSON(`{"timeSpent": "1m", "text": "A scratch worklog."}`)))
	linked := t.write(ctx, "link.add", first, inputOf("url", scratchPage))
	t.judgeMarked("link.add page", linked)
	t.judgeResult("link.remove page result", t.writeAfter(ctx, linked, "link.remove", first, inputOf("url", scratchPage)))
	if t.create(ctx, r, 2); t.halt == nil {
		t.pair(ctx, first, t.open[1])
	}
}

func inputOf(name, value string) ledger.JSON { return ledger.MustJSON(map[string]string{name: value}) }

// create makes a scratch issue, of the first type whose screen it can fill in. Without one the test cannot go on.
func (t *selfTester) create(ctx context.Context, r connectors.TrialRequest, n int) (w written) {
	if t.halt != nil {
		return written{err: t.halt}
	}
	given, _ := scratchFields(r) // The person has agreed to these.
	summary := fmt.Sprintf("%s %s, issue %d", scratchTitle, time.Now().UTC().Format("2006-01-02 15:04:05"), n)
	types, err := t.client.IssueTypes(ctx, t.project)
	types = slices.DeleteFunc(types, func(kind rest.Named) bool { return kind.Subtask })
	if i := slices.IndexFunc(types, func(kind rest.Named) bool { return kind.Name == "Task" }); i > 0 {
		types[0], types[i] = types[i], types[0]
	}
	if err == nil && len(types) == 0 {
		err = ledger.Errorf(ledger.NotFound, "this account may create no issue in %s", t.project).WithHint("Test in another project.")
	}
	for _, kind := range types {
		fields := map[string]ledger.JSON{
			projectField: quoted(t.project), issueTypeField: quoted(string(kind.ID)),
			summaryField: quoted(summary), descriptionField: quoted(scratchText),
		}
		maps.Copy(fields, given)
		if w = t.write(ctx, createName, "", ledger.MustJSON(fields)); w.sent || ledger.CodeOf(w.err) != ledger.InputInvalid {
			err = w.err
			break
		}
		err = cmp.Or(err, error(ledger.AsError(w.err).WithHint("Give the type, and each field that it requires, with --create JSON.")))
	}
	made := createdBy(w.reply)
	if made == nil && w.receipt != nil {
		made = w.receipt.Created
	}
	switch {
	case made != nil:
		t.open = append(t.open, made.Key)
		t.Made(made.Key)
		return w
	case ledger.MayHaveWritten(err):
		t.Made(fmt.Sprintf("perhaps an issue called %q", summary))
		err = ledger.Errorf(ledger.WriteUncertain, "Jira did not say whether it made a scratch issue").
			WithHint("Search %s for %q, and close it if it is there.", t.project, scratchTitle)
	}
	t.halt = cmp.Or(t.halt, err)
	return w
}

// freshRead renames an issue, and reads it straight afterwards.
func (t *selfTester) freshRead(ctx context.Context, key string) written {
	const summary = scratchTitle + ", renamed"
	var read *rest.Issue
	var unread error
	t.probe.afterSend = func(ctx context.Context) {
		read, unread = t.client.Issue(ctx, key, rest.View{Fields: []string{summaryField}})
	}
	w := t.write(ctx, "field.update", key, inputOf(summaryField, summary))
	t.probe.afterSend = nil
	switch {
	case t.unanswered(w, freshCheck) || t.stale:
	case unread != nil:
		t.skipped(freshCheck, "The issue could not be read.", unread)
	case read.Fields.Summary != summary:
		t.noteStale()
	default:
		t.held(freshCheck, "A read straight after a write shows that write.")
	}
	return w
}

// stalePlan plans a new summary, changes the summary behind the ledger's back, and applies the plan.
func (t *selfTester) stalePlan(ctx context.Context, key string) {
	const name = "field.update stale plan"
	if t.halt != nil {
		return
	}
	// Planning also shows that the real ledger allows an edit of this field just now.
	id, err := t.Plan(ctx, t.probe, ledger.Intent{Operation: "field.update", Key: key, Input: inputOf(summaryField, scratchTitle+", stale")})
	if err == nil {
		body := issueBody{Fields: map[string]ledger.JSON{summaryField: quoted(scratchTitle + ", edited")}}
		edit := ledger.Request{Method: http.MethodPut, Path: t.client.API("issue", key), Body: ledger.MustJSON(body)}
		_, err = t.client.Write(ctx, edit, "", ledger.Deadline{})
	}
	if t.haltOn(ctx, err); err != nil {
		t.unanswered(written{err: err}, name)
		return
	}
	switch w := t.apply(ctx, id); {
	case w.sent:
		t.differs(name, "A plan was sent although its field had been changed since planning. "+
			"On this site, planledger can overwrite a colleague's edit.", nil)
	case ledger.CodeOf(w.err) == ledger.Conflict:
		t.held(name, "A plan whose field had been changed since planning was refused, and nothing was sent.")
	default:
		t.unanswered(w, name)
	}
}

func (t *selfTester) comment(text string) ledger.JSON {
	comment := addComment{commentText: commentText{Text: text}}
	if t.desk {
		comment.Internal = new(true)
	}
	return input.Encode(comment)
}

func (t *selfTester) comments(ctx context.Context, key string) {
	added := t.write(ctx, "comment.add", key, t.comment(scratchText))
	t.judgeText("comment.add", added)
	t.judgeMarker("comment.add", added)
	reword := ledger.MustJSON(map[string]string{"id": added.remoteID(), "text": "Reworded by **comment.update**."})
	updated := t.writeAfter(ctx, added, "comment.update", key, reword)
	t.judgeText("comment.update", updated)
	t.judgeMarker("comment.update", updated)
	t.judgeResult("comment.delete result", t.writeAfter(ctx, added, "comment.delete", key, inputOf("id", added.remoteID())))
}

// lostReply sends a comment, and hides Jira's reply from the applier.
func (t *selfTester) lostReply(ctx context.Context, key string) {
	const name, text = "comment.add lost reply", "The reply to this comment was dropped on purpose."
	t.probe.loseReply = true
	w := t.write(ctx, "comment.add", key, t.comment(text))
	if t.probe.loseReply = false; t.unanswered(w, name) {
		return
	}
	copies := 0
	for comment, err := range t.client.Comments(ctx, key) {
		if err != nil {
			t.skipped(name, "The comments could not be read.", err)
			return
		}
		if strings.Contains(string(comment.Body), "dropped") {
			copies++
		}
	}
	switch {
	case copies > 1:
		t.differs(name, fmt.Sprintf("The comment was sent once, and Jira has it %d times. "+
			"Something on the way, such as a proxy, repeats writes, and planledger cannot prevent that.", copies), nil)
	case w.receipt != nil:
		t.held(name, "With Jira's reply dropped, the comment was found by its marker, and was not sent again.")
	default:
		t.skipped(name, "It needs a comment's marker, which was not found. The plan stayed uncertain, and was not sent again.", nil)
	}
}

func (t *selfTester) people(ctx context.Context, key string) {
	assigned := t.write(ctx, "assignee.update", key, inputOf(assigneeField, "me"))
	if ledger.CodeOf(assigned.err) == ledger.NoChange {
		assigned = t.write(ctx, "assignee.update", key, ledger.JSON(`{"assignee": null}`))
	}
	t.judgeMarked("assignee.update", assigned)

	// Jira may have made the issue's creator a watcher already.
	me := inputOf(userField, "me")
	removed := t.write(ctx, "watcher.remove", key, me)
	added := t.write(ctx, "watcher.add", key, me)
	if ledger.CodeOf(removed.err) == ledger.NoChange {
		removed = t.writeAfter(ctx, added, "watcher.remove", key, me)
	}
	t.judgeResult("watcher.add result", added)
	t.judgeResult("watcher.remove result", removed)
}

func (t *selfTester) attachments(ctx context.Context, key string) {
	// The line ends and the accents would show a site that rewrites text files.
	file := "data:;base64," + base64.StdEncoding.EncodeToString([]byte("A scratch file.\r\nnaïve\n"))
	added := t.write(ctx, addAttachmentName, key, ledger.MustJSON(map[string]string{"file": file, "name": scratchLabel + ".txt"}))
	t.judgeResult("attachment.add result", added)
	t.judgeResult("attachment.delete result", t.writeAfter(ctx, added, "attachment.delete", key, inputOf("id", added.remoteID())))
}

// pair tries the writes that take two issues.
func (t *selfTester) pair(ctx context.Context, first, second string) {
	if kinds, err := t.client.LinkTypes(ctx); err != nil || len(kinds) == 0 {
		t.skipped("link.add result", "The site lists no kind of link.", err)
	} else {
		link := ledger.MustJSON(map[string]string{relationField: kinds[0].Outward, "issue": second})
		added := t.write(ctx, "link.add", first, link)
		t.judgeResult("link.add result", added)
		t.judgeResult("link.remove result", t.writeAfter(ctx, added, "link.remove", first, link))
	}
	ranked := t.write(ctx, "issue.rank", second, inputOf(rankBefore, first))
	if ledger.CodeOf(ranked.err) == ledger.NoChange {
		ranked = t.write(ctx, "issue.rank", second, inputOf(rankAfter, first))
	}
	t.judgeResult("issue.rank result", ranked)
}
