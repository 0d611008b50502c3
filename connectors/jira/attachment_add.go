package jira

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/connectors/transport"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const (
	addAttachmentName = "attachment.add"
	attachmentField   = rest.AttachmentField
	// longestFileName is what Jira's database holds.
	longestFileName = 255
)

type addAttachment struct {
	File input.File `json:"file" doc:"Its path"`
	Name string     `json:"name,omitempty"`
}

func (a *addAttachment) file() ledger.File { return ledger.File(a.File) }

func (a *addAttachment) tidy(p *parser) {
	p.name("name", &a.Name)
	unfit := func(r rune) bool { return r == '/' || r == '\\' || unicode.IsControl(r) || terminal.Unsafe(r) }
	if len(a.Name) > longestFileName || strings.ContainsFunc(a.Name, unfit) || a.Name != "" && strings.Trim(a.Name, ".") == "" {
		p.refuse("name", "%.80q cannot be an attachment's name: give one of at most %d bytes, with no slash or control character",
			a.Name, longestFileName)
	}
}

func attachmentsView() rest.View { return rest.View{Fields: []string{attachmentField}} }

func (a *addAttachment) needs() needs { return needs{view: attachmentsView()} }

// resolve spares a large file an upload that Jira would refuse. A check has nothing to settle again.
func (a *addAttachment) resolve(ctx context.Context, s *scene) error {
	if s.checking() {
		return nil
	}
	site, err := s.lookups.attachments.get(struct{}{}, func() (rest.AttachmentSettings, error) { return s.client.AttachmentSettings(ctx) })
	switch size := a.file().Size(); {
	case err != nil:
		return err
	case !*site.Enabled:
		s.refuse("file", "attachments are turned off on this site")
	case site.Limit > 0 && size > site.Limit:
		s.refuse("file", "has %d bytes, and this site takes at most %d (%s)", size, site.Limit, humanize.IBytes(uint64(site.Limit)))
	case !pending(s.issue):
		var all []rest.Attachment
		all, err = s.issue.Attachments()
		s.notes.NameTaken = slices.ContainsFunc(all, func(other rest.Attachment) bool { return other.Name == a.Name })
	}
	return err
}

// before notes the attachments that could later be mistaken for this one. No marker travels with an upload.
func (a *addAttachment) before(_ context.Context, s *scene) (ledger.Values, error) {
	all, err := s.issue.Attachments()
	var ids []string
	for _, other := range all {
		if other.Size == a.file().Size() {
			ids = append(ids, string(other.ID))
		}
	}
	s.versionEnd = twinsMark + strings.Join(ids, ",")
	return nil, err
}

// twinsMark comes before those ids in a check's version, which the claim keeps for any process that looks later.
const twinsMark = "/same size:"

func (a *addAttachment) derive(d *draft) {
	if !a.file().Valid() || a.Name == "" {
		d.Add(ledger.PlanTampered, "file", "the plan does not name its file by its hash")
		return
	}
	d.Request = ledger.Request{Method: http.MethodPost, Path: d.issuePath("attachments"), Body: input.Encode(*a)}
	d.Preview.Summary = "Attach " + a.Name + " (" + humanize.Bytes(uint64(a.file().Size())) + ") to " + d.target(0).Key
	d.shows(attachmentField, quoted(a.Name))
	d.shows("sha256", ledger.MustJSON(a.file().Hash()))
	if d.notes.NameTaken {
		d.warn(d.target(0).Key + " already has an attachment of this name. It stays, and this one is added beside it.")
	}
	d.Facts.Fields, d.Facts.Additive, d.Facts.File = []string{attachmentField}, true, a.file()
}

func (a *addAttachment) send(ctx context.Context, s *scene) (ledger.JSON, error) {
	if s.attempt.Content == nil {
		return nil, transport.Unwritten(ledger.FileGone())
	}
	content := io.NewSectionReader(s.attempt.Content, 0, a.file().Size())
	return s.client.Upload(ctx, s.Request.Path, a.Name, content, s.target(0).ID, s.attempt.Deadline)
}

func (a *addAttachment) receipt(s *scene, stored rest.Attachment) ledger.Receipt {
	r := s.receipt()
	r.RemoteID = string(stored.ID)
	readsBack(&r, attachmentField, quoted(stored.Name), true)
	if stored.Name != a.Name {
		r.Note = "Jira gave the attachment another name."
	}
	if size := a.file().Size(); stored.Size != size {
		r.After["bytes"] = ledger.MustJSON(size)
		readsBack(&r, "bytes", ledger.MustJSON(stored.Size), false)
	}
	return r
}

func (a *addAttachment) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	var stored []rest.Attachment
	if ledger.Unmarshal(reply, &stored) != nil || len(stored) != 1 || !rest.IsID(string(stored[0].ID)) || stored[0].Name == "" {
		// Jira answers an upload that it has stored with its listing, so not even an empty success is proof.
		return ledger.Receipt{Unproven: unproven}
	}
	s.proven = true
	return a.receipt(s, stored[0])
}

// trace takes for the upload the one attachment that is new since the check, is the sender's, and has the file's bytes.
func (a *addAttachment) trace(ctx context.Context, s *scene) (trace, error) {
	if !s.finding {
		return trace{}, nil
	}
	all, err := s.issue.Attachments()
	if err != nil {
		return trace{}, err
	}
	_, twins, checked := strings.Cut(s.attempt.Seen.Version, twinsMark)
	older := strings.Split(twins, ",")
	var same []rest.Attachment
	var ids []string
	for _, other := range all {
		if other.Size != a.file().Size() || slices.Contains(older, string(other.ID)) || !s.maySend(other.Author) {
			continue
		}
		if hash, err := s.hashOf(ctx, other); err != nil {
			return trace{}, err
		} else if hash == a.file().Hash() {
			same, ids = append(same, other), append(ids, string(other.ID))
		}
	}
	switch {
	case len(same) == 0:
		return byState(ledger.Receipt{}, false, "No new attachment of "+s.issue.Key+" has this file's bytes.")
	case len(same) > 1 || !checked:
		return trace{seen: s.issue.Key + " has this file's bytes, in attachment " + strings.Join(ids, " and ") +
			". Nothing shows whether this plan sent them."}, nil
	}
	return found(a.receipt(s, same[0]), ledger.ByState)
}

func (s *scene) hashOf(ctx context.Context, a rest.Attachment) (ledger.Hash, error) {
	content, err := s.client.OpenAttachment(ctx, a)
	if err != nil {
		return "", err
	}
	defer content.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, content)
	return ledger.Hash(hex.EncodeToString(hash.Sum(nil))), err
}

func (a *addAttachment) undo(_ *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	if receipt.RemoteID == "" {
		return cannotUndo("the attachment's id is not known")
	}
	remove := deleteAttachment{input.ID(receipt.RemoteID)}
	return ledger.Reversal{
		Intent: ledger.Intent{Operation: "attachment.delete", Input: input.Encode(remove)},
		Expect: ledger.Values{remove.label(): receipt.After[attachmentField]},
		Caveat: "Others may already have downloaded the file.",
	}, nil
}
