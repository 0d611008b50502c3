package jira

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// How far Jira's clock is taken to be behind the ledger's: at most, where a mistake would only leave a plan uncertain,
// and at worst, where it would call a landed write failed. A server can be set to the wrong zone.
const (
	usualSkew = 10 * time.Minute
	worstSkew = 24 * time.Hour
)

// scene is a draft, and what has been read of the remote for it.
type scene struct {
	*draft
	connector *Connector
	lookups   *lookups
	scope     ledger.Scope
	// issue is the first target, and other the second issue that the input names. Either may be one that a step of
	// the same set has yet to create, whose id is its "@name".
	issue, other *rest.Issue
	reads        *reads

	// foreseen is what is known at planning of the issue that a create makes.
	foreseen *rest.Issue
	// idle says why the write would change nothing.
	idle string
	// subject names the link that the write adds or removes.
	subject string
	// versionEnd is what the write adds to the version that a check gives.
	versionEnd string
	// uploads are the files that the set attaches, and applied has the steps that it has applied. Planning sets them.
	uploads []upload
	applied map[string]ledger.Target
	// recorded is set while a check resolves again, and holds what planning noted.
	recorded *notes

	attempt *ledger.Attempt
	// finding is true when the write may have been sent, so that look-alikes count.
	finding bool
	// searched is the entry up to which an earlier check of this attempt has searched the changelog for a marker.
	searched rest.ID
	// proven is true when the reply to the write is Jira's own record of it, or the changelog has its entry.
	proven bool
	memo   memo
}

// reads holds what a scene has read of its issue beyond the issue itself, so that nothing is asked twice.
type reads struct {
	comment     shared[input.ID, *rest.Comment]
	pages       shared[struct{}, []rest.RemoteLink]
	attachments shared[struct{}, []rest.Attachment]
	changelog   shared[struct{}, []rest.History]
	watchers    shared[struct{}, rest.Watchers]
	versions    shared[string, []rest.Version]
	// ownComment is the comment that the write changes, once it has been read.
	ownComment *rest.Comment
	// at is when the reply came that holds what the write changes: the issue, that comment, or the links.
	at time.Time
}

// memo is what a check hands on to the receipt.
type memo struct {
	// Before is read for a plan on a new issue too, though such a plan has none to compare it with.
	Before  ledger.Values `json:"before,omitempty"`
	Effects ledger.Values `json:"effects,omitempty"`
	// Carried is the text that a partial edit is made on. It never reaches the ledger.
	Carried ledger.JSON `json:"carried,omitempty"`
}

func (s *scene) checking() bool { return s.recorded != nil }

// thorough reports whether a marker may be there though nothing else shows a write.
func (s *scene) thorough() bool {
	return s.finding || len(s.attempt.Forerunners) > 0 || s.attempt.Marker.Key != ""
}

// predates reports whether a time on Jira's clock is before any write that the attempt could have made.
func (s *scene) predates(t rest.Time, skew time.Duration) bool {
	return t.Before(s.attempt.Planned.Add(-skew))
}

// maySend reports whether an account could be the one that sent the attempt's write.
func (s *scene) maySend(author rest.User) bool {
	return s.attempt.Account == "" || author.ID() == "" || author.ID() == s.attempt.Account
}

func (s *scene) note(field, typed string, m meaning) {
	if s.notes.Names == nil {
		s.notes.Names = map[string]meaning{}
	}
	s.notes.Names[nameKey(field, typed)] = m
}

func (s *scene) noteText(field string, stored ledger.JSON) {
	if s.notes.Texts == nil {
		s.notes.Texts = map[string]ledger.JSON{}
	}
	s.notes.Texts[field] = compacted(stored)
}

// compacted is stored text as notes hold it. The digest covers these bytes, and an event holds no white space.
func compacted(stored ledger.JSON) ledger.JSON {
	var compact bytes.Buffer
	_ = json.Compact(&compact, orNull(stored)) // it came out of a reply that parsed
	return compact.Bytes()
}

func pending(issue *rest.Issue) bool { return ledger.IsRef(string(issue.ID)) }

// attempt is the scene of a plan on its way to the remote, with nothing yet derived, and no issue read.
func (c *Connector) attempt(ctx context.Context, a *ledger.Attempt) (*scene, error) {
	d, err := c.draft(a.Plan.Basis)
	if err != nil {
		return nil, err
	}
	d.bound, d.marker = a.Bound, &a.Marker
	for _, ref := range d.refs() {
		if !rest.IsID(a.Bound[ref].ID) {
			return nil, ledger.Errorf(ledger.PlanBlocked, "the issue that %s stands for has not been created", ref).
				WithHint("Apply the change set, or the step that creates it.")
		}
	}
	if err := c.bindText(d, func(ref string) string { return a.Bound[ref].Key }); err != nil {
		return nil, err
	}
	s := &scene{draft: d, connector: c, lookups: c.recentLookups(), scope: a.Scope, attempt: a, reads: new(reads)}
	return s, s.bindImages(ctx)
}

// derived is [Connector.attempt] for a write that may have been sent. Policy has no more say in it.
func (c *Connector) derived(ctx context.Context, a *ledger.Attempt) (*scene, error) {
	s, err := c.attempt(ctx, a)
	if err != nil {
		return nil, err
	}
	if ledger.Unmarshal(a.Seen.Memo, &s.memo) == nil {
		s.Before = s.memo.Before
	} else if err := s.recallBefore(ctx); err != nil {
		return nil, err
	}
	s.recall(a.Plan)
	return s, s.refusal()
}

// recall derives a plan that may have been sent. Its rich texts are those that its request holds, since the version that
// planned it may have converted Markdown by other rules.
func (d *draft) recall(plan *ledger.Plan) {
	if d.write.derive(d); plan.Derivation == derivation {
		return
	}
	var sent issueBody
	_ = ledger.Unmarshal(plan.Request.Body, &sent) // a body of another shape has no fields
	for i, s := range d.settings {
		if s.field.Kind == richKind {
			d.settings[i].wire = orNull(sent.Fields[s.field.ID])
			d.settings[i].shown = d.readable(d.settings[i].wire)
			d.shows(s.label(), d.settings[i].shown)
		}
	}
	if d.Request = plan.Request; d.sentText() != nil {
		d.shows(d.labelOfText(commentField), d.readable(d.sentText()))
	}
	d.Problems = nil
}

// recallBefore works out what a write was sent on top of, where no check of this process saw it: the plan's own
// record, and then what this ledger's later plans did to the lists that it edits.
func (s *scene) recallBefore(ctx context.Context) error {
	edited := slices.DeleteFunc(slices.Collect(maps.Keys(s.Before)), func(name string) bool {
		return slices.Contains(s.attempt.Plan.Facts.Replaces, name) || itemsOf(s.Before[name]) == nil
	})
	if len(edited) == 0 || s.scope.Written == nil {
		return nil
	}
	records, err := s.scope.Written(ctx, s.target(0).ID)
	records = slices.SortedFunc(slices.Values(records), func(a, b *ledger.Record) int { return cmp.Compare(a.LastSeq(), b.LastSeq()) })
	s.Before = maps.Clone(s.Before)
	for _, r := range records {
		for _, name := range edited {
			if r.Receipt != nil && r.Receipt.Effects[name] != nil && !r.Updated.Before(s.attempt.Planned) {
				s.Before[name] = r.Receipt.Effects[name]
			}
		}
	}
	return err
}

// refs lists each "@name" that the intent uses.
func (d *draft) refs() []string {
	names := []string{d.Key, d.write.needs().other}
	names = append(names, d.notes.Steps...)
	return slices.Compact(slices.DeleteFunc(names, func(name string) bool { return !ledger.IsRef(name) }))
}

// receipt is what is known of a write with no read-back.
func (s *scene) receipt() ledger.Receipt {
	r := ledger.Receipt{Before: s.Before, After: maps.Clone(s.Preview.After), Effects: ledger.Values{}, Found: ledger.Values{}}
	maps.Copy(r.Effects, s.memo.Effects)
	s.recordKeys(&r)
	s.recordImages(&r)
	for _, set := range s.settings {
		label := set.label()
		r.Effects[label] = set.shown
		switch before, known := s.Before[label]; {
		case label == descriptionField:
			r.Effects[label], r.Found[label] = s.textHash(set.wire), s.textHash(s.notes.Texts[label])
		case known && set.field.Kind != richKind:
			r.Found[label] = before
		}
	}
	if len(s.Targets) > 0 {
		r.Key = s.target(0).Key
		r.URL = s.client.BrowseURL(r.Key)
	}
	return r
}

// found is the trace of a write that is there.
func found(r ledger.Receipt, by ledger.Evidence) (trace, error) {
	r.JudgedBy, r.MarkerSeen = by, by == ledger.ByMarker
	return trace{receipt: &r}, nil
}

const unproven = "the write was answered with a success, but neither that answer nor a read-back shows it in Jira; " +
	"a proxy may have answered in Jira's place"

func notReadBack(err error) string {
	return "Jira confirmed the write, but it could not be read back: " + ledger.AsError(err).Message
}

// readsBack records one value of a read-back.
func readsBack(r *ledger.Receipt, name string, got ledger.JSON, matches bool) {
	if !matches {
		r.Differences = append(r.Differences, ledger.Change{Field: name, Expected: orNull(r.After[name]), Found: orNull(got)})
	}
	r.After[name] = orNull(got)
	r.Verified = len(r.Differences) == 0
}
