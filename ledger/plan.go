package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Limits on input. Planning refuses input that exceeds one.
const (
	MaxInputBytes = 1 << 20
	MaxPlanBytes  = 2 << 20
	MaxSetSteps   = 10_000
	MaxNoteBytes  = 4096
	MaxNameBytes  = 256
	MaxTTL        = 30 * 24 * time.Hour
)

// How long a plan lasts before it expires, unless [Terms.TTL] is set.
const (
	PlanTTL    = 10 * time.Minute
	WaitingTTL = 24 * time.Hour
)

// Intent is a write as the user asked for it.
type Intent struct {
	Operation string `json:"operation"`
	// Key is the name that people use for the target, or "@name" for what the step of that name creates.
	Key   string `json:"key,omitempty"`
	Input JSON   `json:"input"`
}

// Terms are the options that every way of making a plan accepts.
type Terms struct {
	Reason         string        `json:"reason,omitempty"`
	TTL            time.Duration `json:"ttl,omitempty"`
	Queue          bool          `json:"queue,omitempty"`
	IdempotencyKey string        `json:"idempotencyKey,omitempty"`
	AllowDuplicate bool          `json:"allowDuplicate,omitempty"`
	// Site is the name or base URL of the site for writes that do not name one. Only the planner reads it.
	Site string `json:"-"`
}

// Target is the thing on a site that a plan writes to. Only one plan at a time may write to it.
type Target struct {
	// ID is the remote's permanent id, unlike Key, which can change. For a thing that another step will create, it is
	// that step's "@name".
	ID  string `json:"id"`
	Key string `json:"key,omitempty"`
}

// Values maps field names to values. Each is encoded by [Marshal], in a form that can be both compared and shown: a
// string, a number, a list, or an object whose "name" is what a person would call it. An absent field equals null.
type Values map[string]JSON

// UnmarshalJSON starts from a small map. By default the decoder allocates room for 64 entries, which would take most
// of a host's memory.
func (v *Values) UnmarshalJSON(data []byte) error {
	fields := map[string]JSON{}
	err := UnmarshalOwn(data, &fields)
	*v = fields
	return err
}

// Basis is the user's input and what planning read from the remote. [Connector.Derive] builds the write from it.
type Basis struct {
	// Intent is as [Connector.Parse] returned it.
	Intent
	// Targets is empty for a create, and has both ends of a link.
	Targets []Target `json:"targets,omitempty"`
	// Resolved records what the names in the input meant at planning.
	Resolved JSON `json:"resolved,omitempty"`
	// Before holds the fields that the plan changes.
	Before Values `json:"before,omitempty"`
	// Watched holds the fields whose change would make the plan stale.
	Watched Values `json:"watched,omitempty"`
	// For says whom the write is for, if the policy has attribution. A connector puts it where the remote has room.
	For string `json:"for,omitempty"`
}

// Recorded reports whether planning could read the target. It is false if another step had yet to create it.
func (b *Basis) Recorded() bool {
	return len(b.Targets) == 0 || !IsRef(b.Targets[0].ID) || len(b.Before)+len(b.Watched) > 0
}

// Derived is what [Connector.Derive] computes from a [Basis], without any request to the remote.
type Derived struct {
	Request Request `json:"request"`
	Preview Preview `json:"preview"`
	Facts   Facts   `json:"facts"`
}

// Request is the HTTP request that makes the write, without its marker or credentials.
type Request struct {
	Method string `json:"method"`
	// Path is relative to the site's base URL, and includes any query.
	Path string `json:"path"`
	Body JSON   `json:"body,omitempty"`
}

// Preview is what a person reads before approving or applying a plan.
type Preview struct {
	// Summary is one line. For example, in Jira: "Comment on ENG-1".
	Summary  string   `json:"summary"`
	After    Values   `json:"after,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Facts describe a write to policy and to the state machine, which do not read its request.
type Facts struct {
	Projects []string `json:"projects,omitempty"`
	// Fields names every field that is written, as policy names it.
	Fields []string `json:"fields,omitempty"`
	// Replaces names the entries of Before that the write overwrites completely. Any change to one since planning is a
	// conflict, even a change by another plan of this ledger.
	Replaces []string `json:"replaces,omitempty"`
	// Status is the status that a transition leads to.
	Status string `json:"status,omitempty"`
	// Additive is true if repeating the write would make a second thing, such as a second comment.
	Additive bool `json:"additive,omitempty"`
	// Creates is true when the receipt names a new target.
	Creates bool `json:"creates,omitempty"`
	// Pipeline marks a write that always needs a person's approval, such as starting a build.
	Pipeline bool `json:"pipeline,omitempty"`
	// Occasion distinguishes writes that have equal input but are not duplicates, such as reruns of different attempts
	// of a build.
	Occasion string `json:"occasion,omitempty"`
	// Identity, if set, is a hash of what the input resolves to, such as a pipeline's id and a commit. Duplicates are
	// then found by comparing it instead of the input as typed.
	Identity string `json:"identity,omitempty"`
	// File is the file that the write sends. The ledger keeps it until a day after the plan has ended.
	File File `json:"file,omitempty"`
}

// Plan is one write, fully worked out and ready to review. It never changes.
type Plan struct {
	Connector string `json:"connector"`
	Site      string `json:"site"`
	// Derivation is what [Connector.Derivation] returned when the plan was made.
	Derivation int `json:"derivation"`
	Basis
	Derived
}

// Digest is a hash of the whole plan. An approval names a digest, so it is valid only for exactly this plan.
func (p *Plan) Digest() Hash { return HashOf(MustJSON(p)) }

// Fingerprint is used to find duplicates. It is equal for writes with the same site, targets, operation, and identity
// or input. needs maps each "@name" to its step, since the same name can mean different steps in different sets.
func (p *Plan) Fingerprint(needs map[string]ID) string {
	return p.fingerprint(cmp.Or(p.Facts.Identity, string(p.Input)), needs)
}

// typedFingerprint is the fingerprint that p would have without Facts.Identity. It matches plans from earlier versions
// of a connector, which may not have set one.
func (p *Plan) typedFingerprint(needs map[string]ID) string {
	return p.fingerprint(string(p.Input), needs)
}

func (p *Plan) fingerprint(what string, needs map[string]ID) string {
	parts := []string{p.Site, p.Operation, what, p.Facts.Occasion}
	for _, t := range p.Targets {
		parts = append(parts, t.ID)
	}
	if len(p.Targets) == 0 {
		parts = append(parts, p.Facts.Projects...)
	}
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		parts = append(parts, string(needs[name]))
	}
	return shortHash(parts...)
}

// Asked hashes parsed intents. It needs no request to the remote, and is used to check that an idempotency key is
// reused only with the same input.
func Asked(site string, intents ...Intent) string {
	parts := []string{site, strconv.Itoa(len(intents))}
	for _, in := range intents {
		parts = append(parts, in.Operation, in.Key, string(in.Input))
	}
	return shortHash(parts...)
}

// IsRef reports whether s is an "@name", which refers to what another step creates.
func IsRef(s string) bool { return strings.HasPrefix(s, "@") }

// Receipt is the evidence that the remote has a write.
type Receipt struct {
	Before Values `json:"before,omitempty"`
	// After is what was read back or, failing that, what was intended.
	After Values `json:"after,omitempty"`
	// Effects are the values that this write meant to give to watched and edited fields, in the form that Check
	// reports. Other plans on the target accept these values without a conflict. They must never come from reading the
	// target back, which could pick up someone else's change.
	Effects Values `json:"effects,omitempty"`
	// Found is what those fields held just before the write, in the same form, if that is known. It shows whether
	// someone else changed one between two of our writes.
	Found Values `json:"found,omitempty"`
	// RemoteID is the remote's id for the thing written, such as a comment.
	RemoteID string `json:"remoteId,omitempty"`
	Key      string `json:"key,omitempty"`
	URL      string `json:"url,omitempty"`
	// Created is the new target, if [Facts.Creates] is true.
	Created *Target `json:"created,omitempty"`
	// Verified is true if the target was read back after the write, and matched.
	Verified bool `json:"verified"`
	// Differences lists where a read-back did not match.
	Differences []Change `json:"differences,omitempty"`
	// Overwritten lists edits that others made between the check and the write, in fields that the write then
	// replaced. Overtaken lists their edits of other watched fields in that time, which the check would have refused.
	// A connector puts both kinds into Overtaken, and [Expectation.Report] separates them.
	Overwritten []Edit `json:"overwritten,omitempty"`
	Overtaken   []Edit `json:"overtaken,omitempty"`
	// Unproven, if set, says why neither the reply nor a read-back shows that the remote has the write. The receipt is
	// then discarded, and the plan is uncertain unless [Connector.Find] finds the write.
	Unproven string `json:"-"`
	// MarkerSeen is true when the marker was read back from the remote.
	MarkerSeen bool `json:"markerSeen,omitempty"`
	// JudgedBy is empty when the remote's own reply confirmed the write.
	JudgedBy Evidence `json:"judgedBy,omitempty"`
	Note     string   `json:"note,omitempty"`
}

// Evidence says how we know that a write was made, when no reply confirmed it.
type Evidence string

// The kinds of evidence.
const (
	ByMarker Evidence = "marker"
	ByState  Evidence = "state"
	ByPerson Evidence = "person"
)
