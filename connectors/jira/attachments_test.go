package jira_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const (
	attachLog = `attachment.add ENG-1 {"file":"server.log"}`
	logBytes  = "The bytes of server.log"
)

// self is the name of the user whose token the tests have.
func (b *bench) self() string {
	return b.sim.Writes()[0].Account
}

func TestAnAttachmentIsAddedBesideOneOfItsNameAndUndone(t *testing.T) {
	onSites(t, func(b *bench) {
		theirs := b.sim.AttachAs("dana", "ENG-1", "server.log", []byte(logBytes))
		planned := b.plan(attachLog)
		b.equal("the warnings", jsonOf(planned.Plan.Preview.Warnings),
			`["ENG-1 already has an attachment of this name. It stays, and this one is added beside it."]`)
		r := b.apply(planned)
		ours := b.sim.Issue("ENG-1").Attachments[1]
		b.equal("the attachment", strconv.Itoa(ours.ID)+string(ours.Content), r.Receipt.RemoteID+logBytes)
		b.equal("its name in the receipt", string(r.Receipt.After["attachment"]), jsonOf(ours.Name))

		_, err := b.tryPlan(attachLog)
		b.refused(err, ledger.Duplicate)
		_, err = b.tryPlan(`attachment.delete ENG-1 {"id":` + strconv.Itoa(theirs.ID) + `}`)
		b.refused(err, ledger.ScopeViolation, "did not add")
		_, err = b.tryPlan(`attachment.delete ENG-2 {"id":` + r.Receipt.RemoteID + `}`)
		b.refused(err, ledger.ScopeViolation, "did not add")

		deleted := b.applySet(b.tryUndo(r.ID))[0]
		b.equal("what is left", jsonOf(b.sim.Issue("ENG-1").Attachments), jsonOf([]simulator.Attachment{theirs}))
		_, err = b.tryUndo(deleted.ID)
		b.refused(err, ledger.NoChange, "keeps no copy")
	})
}

func TestALostUploadIsToldFromFilesThatResembleIt(t *testing.T) {
	onSites(t, func(b *bench) {
		b.run(`comment.add ENG-2 {"text":"Hello"}`)
		for i, c := range []struct {
			name                string
			fault               fault.Kind
			before, by, content string
			want                ledger.State
		}{
			{"stored beside an older copy", fault.LoseReply, logBytes, "dana", logBytes, ledger.Applied},
			{"only an older copy", fault.DropRequest, logBytes, "dana", "x", ledger.Uncertain},
			{"a colleague's copy", fault.DropRequest, "x", "dana", logBytes, ledger.Uncertain},
			{"other bytes of that size", fault.DropRequest, "x", b.self(), strings.ToUpper(logBytes), ledger.Uncertain},
			{"two new copies", fault.LoseReply, "x", b.self(), logBytes, ledger.Uncertain},
		} {
			key := b.sim.Add(simulator.Seed{Project: "ENG", Summary: strconv.Itoa(i)})
			planned := b.plan(`attachment.add ` + key + ` {"file":"server.log"}`)
			b.sim.AttachAs(b.self(), key, "server.log", []byte(c.before))
			r := b.lose(planned, c.fault, func() { b.sim.AttachAs(c.by, key, "server.log", []byte(c.content)) })
			if b.equal(c.name, string(r.State), string(c.want)); r.State == ledger.Applied {
				b.equal("the id", r.Receipt.RemoteID, strconv.Itoa(b.sim.Issue(key).Attachments[1].ID))
			}
		}
	})
}

func TestAFileThatJiraWouldRefuseIsNotPlanned(t *testing.T) {
	t.Parallel()
	b := newBench(t, simulator.Options{UploadLimit: 22})
	_, err := b.tryPlan(attachLog)
	b.refused(err, ledger.InputInvalid, "has 23 bytes", "at most 22")
	for _, name := range []string{`a/b`, `a\\b`, `a\r\nb`, `..`, `a\u202eb`, strings.Repeat("a", 256)} {
		_, err = b.tryPlan(`attachment.add ENG-1 {"file":"a","name":"` + name + `"}`)
		b.refused(err, ledger.InputInvalid, "cannot be an attachment's name")
	}
	b.run(`attachment.add ENG-1 {"file":"a","name":"größe \"2\"; x=1.txt"}`)
	b.equal("the name", b.sim.Issue("ENG-1").Attachments[0].Name, `größe "2"; x=1.txt`)
}

func TestAnAttachmentIsReadAsBoundedTextOrAsAnImage(t *testing.T) {
	onSites(t, func(b *bench) {
		long, png := strings.Repeat("ein größerer Fehler\n", 4000), "\x89PNG\r\n\x1a\n\x00\x00"
		for name, content := range map[string]string{
			"long.log": long, "shot.txt": png, "a.zip": "PK\x03\x04\x00", "windows.log": "\xff\xfeh\x00i\x00", "../token": "is " + simulator.Token,
		} {
			b.sim.AttachAs("dana", "ENG-1", name, []byte(content))
		}
		read := func(name string, offset int) *jira.Attachments {
			got, err := b.jira.Attachments(b.Context(), jira.AttachmentsRequest{Key: "eng-1", Name: input.ID(name), Offset: offset})
			must(b.T, err)
			return got
		}
		whole, parts := "", 0
		for offset := 0; parts == 0 || offset > 0; parts++ {
			part := read("LONG.log", offset)
			whole, offset = whole+*part.Text, part.Meta.Offset
		}
		if whole != long || parts != 3 {
			b.Errorf("%d parts gave %d bytes, want 3 and %d", parts, len(whole), len(long))
		}
		kind, image := read("shot.txt", 0).Image()
		b.equal("the image", kind+string(image), "image/png"+png)
		b.equal("UTF-16", *read("windows.log", 0).Text, "hi")
		if zip, masked := read("a.zip", 0), *read("../token", 0).Text; zip.Text != nil || zip.Meta.Complete || strings.Contains(masked, simulator.Token) {
			b.Errorf("got %s and %q", jsonOf(zip), masked)
		}
		b.sim.Attach("ENG-1", "A.zip", 1)
		_, err := b.jira.Attachments(b.Context(), jira.AttachmentsRequest{Key: "ENG-1", Name: "a.ZIP"})
		b.refused(err, ledger.InputInvalid, "2 attachments")
	})
}

func TestADownloadIsWholeOrNothingAndStaysInItsFolder(t *testing.T) {
	onSites(t, func(b *bench) {
		names := []string{"a.log", "A.log", "../../out", ".planledger.yaml", "..", "x\x1b[2J"}
		for _, name := range names {
			b.sim.AttachAs("dana", "ENG-1", name, []byte("of "+name))
		}
		dir := b.TempDir()
		download := func(r jira.DownloadRequest) (*jira.Download, error) {
			r.Key = "ENG-1"
			return b.jira.Download(b.Context(), r, connectors.Workspace{Dir: dir})
		}
		_, err := download(jira.DownloadRequest{})
		must(b.T, err)
		_, err = download(jira.DownloadRequest{Output: "..", Confirm: true})
		b.refused(err, ledger.InputInvalid, "not below")
		last := "/" + strconv.Itoa(b.sim.Issue("ENG-1").Attachments[len(names)-1].ID)
		b.sim.Faults.Choose(func(r fault.Request) fault.Fault {
			if !strings.Contains(r.Path, last) {
				return fault.Fault{}
			}
			return fault.Fault{Kind: fault.Impersonate, Status: http.StatusOK, Body: "<html>Sign in</html>"}
		})
		_, err = download(jira.DownloadRequest{Confirm: true})
		b.refused(err, ledger.RemoteUnavailable, "is not its")
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			b.Fatalf("%s was written", left[0].Name())
		}

		b.sim.Faults.Heal()
		saved, err := download(jira.DownloadRequest{Confirm: true})
		must(b.T, err)
		for i, f := range saved.Files {
			content, _ := os.ReadFile(filepath.Join(dir, f.Path))
			folder, name, _ := strings.Cut(f.Path, "/")
			if !bytes.Equal(content, []byte("of "+names[i])) || f.SHA256 != ledger.HashOf(content) || folder != "ENG-1" ||
				name[0] == '.' || strings.ContainsAny(name, "/\x1b") {
				b.Errorf("%q was saved as %q, and holds %q", names[i], f.Path, content)
			}
		}
		_, err = download(jira.DownloadRequest{Name: "a.log", Confirm: true})
		b.refused(err, ledger.InputInvalid, "already exists")
		_, err = download(jira.DownloadRequest{Name: "a.log", Confirm: true, Overwrite: true})
		must(b.T, err)
	})
}

func TestAPlanWhoseFileIsGoneFailsUnsent(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	planned := b.plan(attachLog)
	b.sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.FailBefore, Status: http.StatusBadRequest})
	_, err := b.tryApply(planned)
	b.refused(err, ledger.WriteRejected)
	b.planner.Open = nil // A retry sends what was planned, and reads no disk.
	planned, err = b.planner.Retry(b.Context(), planned.Record.ID, ledger.Terms{})
	must(t, err)

	must(t, b.host.DropFile(b.Context(), planned.Plan.Facts.File))
	r, err := b.tryApply(planned)
	if b.refused(err, ledger.NotFound, "no longer has this plan's file"); r.State != ledger.Failed || r.Claim != nil || len(b.sim.Writes()) > 0 {
		t.Errorf("the plan is %s", jsonOf(r))
	}
	_, err = b.planner.Retry(b.Context(), r.ID, ledger.Terms{})
	b.refused(err, ledger.NotFound, "no longer has this plan's file")
}

func TestAnOffsetInsideASecretShowsNoneOfIt(t *testing.T) {
	t.Parallel()
	b := newBench(t, cloud)
	// The first part ends inside the token, since the line is too long to end it sooner.
	start := strings.Repeat("x ", (32<<10)/2-4)
	b.sim.AttachAs("dana", "ENG-1", "a.log", []byte(start+simulator.Token+" end"))
	for offset, shown := range map[int]string{0: "x x ", len(start) + 2: " end", 32 << 10: " end", 1 << 20: ""} {
		got, err := b.jira.Attachments(b.Context(), jira.AttachmentsRequest{Key: "ENG-1", Name: "a.log", Offset: offset})
		must(t, err)
		head, tail := simulator.Token[:6], simulator.Token[len(simulator.Token)-6:]
		if text := *got.Text; strings.Contains(text, head) || strings.Contains(text, tail) || !strings.Contains(text, shown) {
			t.Errorf("from %d, the text ends in %q", offset, text[max(0, len(text)-60):])
		}
	}
}
