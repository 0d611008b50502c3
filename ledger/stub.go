package ledger

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Erased marks a stub: what is left of an event whose text was erased.
type Erased struct {
	// Hash is the hash that the event had. The chain and the checkpoints keep using it.
	Hash Hash `json:"hash"`
	// By is the [Erasure.ID] of the later event that covers this stub.
	By ID `json:"by"`
}

// Erasable reports whether a stub may take the place of an event of this type. Events that say who
// may do what, such as those about policy, members, pauses and restores, always stay.
func (t EventType) Erasable() bool {
	return strings.HasPrefix(string(t), "plan-") || t == SetCreatedEvent || t == PolicyDeniedEvent || t == DownloadedEvent
}

// EventHash is the hash that stands for a stored event in the chain: that of its bytes, or the one that a stub kept.
func EventHash(data []byte) Hash {
	var stub struct {
		Erased *Erased `json:"erased"`
	}
	if bytes.HasPrefix(data, []byte(`{"format":1,`)) || Unmarshal(data, &stub) != nil || stub.Erased == nil {
		return HashOf(data)
	}
	return stub.Erased.Hash
}

// Stub gives what an erasure leaves of the event: who did what kind of thing to which target, when, and what came
// of it. It copies only the fields that it names, so a new field is erased unless it is added here.
//
// Every hash of the text goes, and so does the command id. The event's own hash stays, but it covers that id's
// 80 random bits, so it cannot confirm a guess at the text.
//
// Each node makes its own stubs, and an erasure event covers their bytes. So a stub of an event that a released
// program can write must never change.
func (e Entry) Stub(by ID) (Entry, error) {
	stub := &Event{
		Format: erasureFormat, Seq: e.Seq, Type: e.Type, PlanID: e.PlanID, Actor: e.Actor, Label: e.Label, Person: e.Person,
		Time: e.Time, Prev: e.Prev, Erased: &Erased{Hash: e.Hash, By: by}, Rule: e.Rule, Prolongs: e.Prolongs, Verdict: e.Verdict,
		Via: e.Via,
	}
	var needs map[string]ID
	if e.Origin != nil {
		stub.Origin, needs = e.Origin.stub(), e.Origin.Step.needs()
	}
	if p := e.Plan; p != nil {
		stub.Plan = &Plan{Connector: p.Connector, Site: p.Site, Derivation: p.Derivation}
		stub.Plan.Operation, stub.Plan.Targets, stub.Plan.Facts = p.Operation, stubTargets(p.Targets, needs), p.Facts.stub()
		stub.Plan.Preview.Summary = stubSummary(p.Operation, stub.Plan.Targets)
	}
	if e.Set != nil {
		stub.Set = &Set{Steps: e.Set.Steps}
	}
	if c := e.Claim; c != nil {
		stub.Claim = &Claim{Claimant: Claimant{Account: c.Account}, Actor: c.Actor, At: c.At, Deadline: c.Deadline, TargetIDs: c.TargetIDs}
	}
	if e.Receipt != nil {
		stub.Receipt = e.Receipt.stub()
	}
	if e.Failure != nil {
		stub.Failure = &Error{Code: e.Failure.Code, Message: erasedText}
	}
	if d := e.Doubt; d != nil {
		stub.Doubt = &Doubt{Reason: erasedText, ByClaimant: d.ByClaimant, Restored: d.Restored, SettlesAt: d.SettlesAt}
	}
	if d := e.Denial; d != nil {
		targets := stubTargets(d.Targets, nil)
		stub.Denial = &Denial{
			Site: d.Site, Operation: d.Operation, Targets: targets, Summary: stubSummary(d.Operation, targets), Facts: d.Facts.stub(), Steps: d.Steps,
		}
	}
	if d := e.Download; d != nil {
		stub.Download = &Download{Site: d.Site, Project: d.Project, BuildID: d.BuildID, Artifact: erasedText, Path: erasedText, Bytes: d.Bytes, Issue: d.Issue}
	}
	data, err := Marshal(stub)
	return Entry{Event: stub, Data: data, Hash: e.Hash}, err
}

// erasedText stands where readers expect words.
const erasedText = "(erased)"

func (o *Origin) stub() *Origin {
	stub := &Origin{ExpiresAt: o.ExpiresAt, FixedTTL: o.FixedTTL, Queued: o.Queued, Rule: o.Rule, RetryOf: o.RetryOf, Automatic: o.Automatic}
	stub.Owner = o.Owner
	if o.IdempotencyKey != "" {
		stub.IdempotencyKey = erasedKey(o.IdempotencyKey)
	}
	if o.Approval != nil {
		stub.Approval = &Approval{By: o.Approval.By, At: o.Approval.At}
	}
	if s := o.Step; s != nil {
		stub.Step = &SetStep{SetID: s.SetID, Size: s.Size, After: s.After, Needs: map[string]ID{}}
		for id := range maps.Values(s.Needs) {
			stub.Step.Needs["@"+string(id)] = id
		}
	}
	return stub
}

// erasedKey is what a stub keeps of an idempotency key: enough to refuse it.
func erasedKey(key string) string { return "erased:" + shortHash(key) }

func (f Facts) stub() Facts {
	return Facts{Projects: f.Projects, Fields: f.Fields, Status: f.Status, Creates: f.Creates, Pipeline: f.Pipeline}
}

func (r *Receipt) stub() *Receipt {
	stub := &Receipt{Key: r.Key, Created: r.Created, Verified: r.Verified, MarkerSeen: r.MarkerSeen, JudgedBy: r.JudgedBy}
	// A number lets a person find the text on the remote. Any other id may be made from it.
	if _, err := strconv.ParseUint(r.RemoteID, 10, 64); err == nil {
		stub.RemoteID = r.RemoteID
	}
	return stub
}

// stubTargets puts a step's id in the place of its "@name", which a user chose.
func stubTargets(targets []Target, needs map[string]ID) []Target {
	targets = slices.Clone(targets)
	for i, t := range targets {
		if IsRef(t.ID) {
			targets[i] = Target{ID: "@" + string(needs[t.ID])}
		}
	}
	return targets
}

func stubSummary(operation string, targets []Target) string {
	summary := erasedText + " " + operation
	for _, t := range targets {
		if t.Key != "" {
			summary += " " + t.Key
		}
	}
	return summary
}
