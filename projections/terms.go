package projections

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/planledger/planledger/ledger"
)

// term is the hash of something that an event can be found by.
type term uint64

// golden is 2^64 over the golden ratio: multiplying by it spreads small numbers.
const golden = 0x9E3779B97F4A7C15

// termKind is a kind of term.
type termKind uint64

const (
	// A plan's first event has these three.
	byID termKind = iota + 1
	byKey
	byFingerprint
	// Each of its events has these three.
	byOperation
	bySet
	byTarget
	// byLateTarget marks a plan whose target became known after its first
	// events were indexed: an issue that it, or another step, created.
	byLateTarget
	// byName leads from a key or a bare id to a plan that knows its target.
	byName
	// Any event has these.
	byActor
	byType
	byState
	// bySite is on a plan's events, a denial, a download, and a set for each site of its steps.
	bySite
	// byProject is on the same events, for each of their projects.
	byProject
)

func (f termKind) of(value string) term { return term(xxhash.Sum64String(value) + uint64(f)*golden) }

// named gives the term of a value that matches in any letter case.
func (f termKind) named(value string) term { return f.of(strings.ToLower(value)) }

func (f termKind) at(site, id string) term { return f.of(site)*golden + f.of(id) }

// posting says that the event at seq has a term. plan is the position of its
// plan's first event; it is 0 where a term on a later event needs none.
type posting struct {
	term      term
	seq, plan uint64
}

// indexer lists the postings of folds.
type indexer struct {
	postings []posting
	// namesPosted has the pairs of name and target that were posted lately, so
	// that a busy target's name is not posted again for each of its plans.
	namesPosted map[term]bool
	// lastSite and lastSiteTerm spare most plans the parsing of a URL.
	lastSite     string
	lastSiteTerm term
}

// maxNamesPosted keeps that map near 4 MB.
const maxNamesPosted = 1 << 17

func (p *indexer) add(t term, seq, plan uint64) {
	p.postings = append(p.postings, posting{t, seq, plan})
}

func (p *indexer) siteTerm(site string) term {
	if site != p.lastSite || p.lastSiteTerm == 0 {
		p.lastSite, p.lastSiteTerm = site, bySite.of(ledger.SiteKey(site))
	}
	return p.lastSiteTerm
}

// post gives a fold's postings, which last until the next call.
func (p *indexer) post(fold ledger.Fold) []posting {
	p.postings = p.postings[:0]
	if len(p.namesPosted) > maxNamesPosted {
		clear(p.namesPosted)
	}
	for _, e := range fold.Entries {
		p.postEvent(e.Event)
	}
	for _, r := range fold.Records {
		p.postRecord(r, fold.Entries[0].Seq)
	}
	p.postPlacesOfSets(fold)
	return p.postings
}

// places appends the terms of a site, and of projects on it.
func (p *indexer) places(terms []term, site string, projects ...string) []term {
	terms = append(terms, p.siteTerm(site))
	for _, project := range projects {
		if t := byProject.named(project); !slices.Contains(terms, t) {
			terms = append(terms, t)
		}
	}
	return terms
}

// postPlacesOfSets needs only the fold, because the event that creates a set changes all its steps.
func (p *indexer) postPlacesOfSets(fold ledger.Fold) {
	places := map[ledger.ID][]term{}
	for _, r := range fold.Records {
		if r.Step != nil {
			places[r.Step.SetID] = p.places(places[r.Step.SetID], r.Site, r.Facts.Projects...)
		}
	}
	for _, e := range fold.Entries {
		if e.Type != ledger.SetCreatedEvent {
			continue
		}
		slices.Sort(places[e.PlanID])
		for _, t := range slices.Compact(places[e.PlanID]) {
			p.add(t, e.Seq, e.Seq)
		}
	}
}

func (p *indexer) postEvent(e *ledger.Event) {
	var plan uint64
	if e.Origin != nil {
		plan = e.Seq
	}
	p.add(byType.of(string(e.Type)), e.Seq, plan)
	p.add(byActor.named(e.Actor), e.Seq, plan)
	if e.Label != "" {
		p.add(byActor.named(e.Label), e.Seq, plan)
	}
	if e.Type == ledger.PlanCreatedEvent && e.Origin != nil {
		p.add(byState.of(string(e.Origin.FirstState())), e.Seq, plan)
	}
	if e.Download != nil {
		p.add(p.siteTerm(e.Download.Site), e.Seq, 0)
		p.add(byProject.named(e.Download.Project), e.Seq, 0)
	}
	if d := e.Denial; d != nil {
		for _, t := range p.places(nil, d.Site, d.Facts.Projects...) {
			p.add(t, e.Seq, 0)
		}
		p.add(byOperation.named(d.Operation), e.Seq, 0)
		for _, t := range d.Targets {
			p.add(byTarget.at(d.Site, t.ID), e.Seq, 0)
			p.postNames(d.Site, t, e.Seq, 0)
		}
	}
}

// postRecord posts a plan's events from a position on.
func (p *indexer) postRecord(r *ledger.Record, from uint64) {
	plan := r.Seq()
	if plan >= from {
		p.add(idTerm(r.ID), plan, plan)
		if r.IdempotencyKey != "" {
			p.add(byKey.of(r.IdempotencyKey), plan, plan)
		}
		if r.Set != nil || r.Facts.Additive {
			p.add(byFingerprint.of(r.Fingerprint), plan, plan)
		}
	}
	last := r.LastSeq()
	if last < from {
		return
	}
	terms := make([]term, 0, 8)
	if r.Set == nil {
		terms = p.places(append(terms, byOperation.named(r.Operation)), r.Site, r.Facts.Projects...)
	}
	if r.Step != nil {
		terms = append(terms, bySet.of(string(r.Step.SetID)))
	}
	for _, t := range targetsOf(r) {
		terms = append(terms, byTarget.at(r.Site, t.ID))
		p.postNames(r.Site, t, last, plan)
		if plan < from && !slices.Contains(r.Targets, t) {
			p.add(byLateTarget.at(r.Site, t.ID), last, plan)
		}
	}
	for _, seq := range r.Events {
		for i := 0; seq >= from && i < len(terms); i++ {
			p.add(terms[i], seq, plan)
		}
	}
}

func (p *indexer) postNames(site string, t ledger.Target, seq, plan uint64) {
	for _, name := range [...]string{t.ID, t.Key} {
		pair := byName.at(site, t.ID)*golden + byName.of(name)
		if name != "" && !p.namesPosted[pair] {
			p.namesPosted[pair] = true
			p.add(byName.named(name), seq, plan)
		}
	}
}

// targetsOf lists the real targets that a plan names, holds or made. A plan with
// no target gets a stand-in: see [ledger.Record.Lookups].
func targetsOf(r *ledger.Record) []ledger.Target {
	targets := slices.DeleteFunc(slices.Clone(r.Targets), func(t ledger.Target) bool { return ledger.IsRef(t.ID) })
	if r.Receipt != nil && r.Receipt.Created != nil {
		targets = append(targets, *r.Receipt.Created)
	}
	for _, id := range r.Lookups() {
		if !slices.ContainsFunc(targets, func(t ledger.Target) bool { return t.ID == id }) {
			targets = append(targets, ledger.Target{ID: id})
		}
	}
	return targets
}

// typesLeadingTo gives the type of event that puts a plan in each state. A plan's
// first state comes from its creation instead.
func typesLeadingTo() map[ledger.State]ledger.EventType {
	return map[ledger.State]ledger.EventType{
		ledger.AwaitingApproval: ledger.ApprovalNeededEvent, ledger.Planned: ledger.PlanApprovedEvent,
		ledger.Claimed: ledger.PlanClaimedEvent, ledger.Uncertain: ledger.PlanUncertainEvent,
		ledger.Applied: ledger.PlanAppliedEvent, ledger.Failed: ledger.PlanFailedEvent, ledger.Rejected: ledger.PlanRejectedEvent,
		ledger.Cancelled: ledger.PlanCancelledEvent, ledger.Expired: ledger.PlanExpiredEvent,
	}
}
