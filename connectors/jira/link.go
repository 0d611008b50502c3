package jira

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const (
	linkField     = "link"
	relationField = "relation"
	// inward is the kind of a relation in which the plan's first target is what Jira calls the inward issue:
	// "A blocks B" is inwardIssue A, outwardIssue B.
	inward kind = "inward"
	// either is the kind of a relation that reads the same both ways.
	either kind = "either"
)

// link names a link to another issue, or to a web page.
type link struct {
	Relation string `json:"relation,omitempty" doc:"Such as blocks, is blocked by, relates to"`
	Issue    string `json:"issue,omitempty" doc:"A key, or @name"`
	URL      string `json:"url,omitempty" doc:"A web page, in place of relation and issue"`
	Title    string `json:"title,omitempty" doc:"The page's title"`
}

func (l *link) tidy(p *parser) {
	p.name(relationField, &l.Relation)
	p.issue("issue", &l.Issue)
	p.name("url", &l.URL)
	p.name("title", &l.Title)
	switch toIssue := l.Relation != "" || l.Issue != ""; {
	case toIssue && (l.URL != "" || l.Title != ""):
		p.refuse("", "give either relation and issue, or url and title")
	case l.URL == "" && (l.Relation == "" || l.Issue == ""):
		p.missing("give relation and issue, or url and title")
	}
	if u, err := url.Parse(l.URL); l.URL != "" && (err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil) {
		p.refuse("url", "must begin with https:// or http:// and a host, and hold no password")
	}
	if l.Title != "" {
		p.fits(setTo("title", l.Title), meaning{Kind: lineKind})
	}
}

func (l *link) needs() needs {
	if l.URL != "" {
		return needs{}
	}
	return needs{view: rest.View{Fields: []string{"issuelinks"}}, other: l.Issue, linked: true}
}

func (s *scene) linkTypes(ctx context.Context) ([]rest.LinkType, error) {
	return s.lookups.linkTypes.get(struct{}{}, func() ([]rest.LinkType, error) { return s.client.LinkTypes(ctx) })
}

// resolveRelation notes a relation's phrase, its type's id, and which way it points.
func (l *link) resolveRelation(ctx context.Context, s *scene) error {
	if l.URL != "" {
		s.subject = l.subject(s.draft, s.Targets[0].Key, "")
		return nil
	}
	if s.issue.ID == s.other.ID {
		s.refuse("issue", "an issue cannot be linked to itself")
	}
	types, err := s.linkTypes(ctx)
	var relations []meaning
	for _, t := range types {
		if t.Inward == t.Outward {
			relations = append(relations, meaning{Name: t.Outward, ID: string(t.ID), Kind: either})
		} else {
			relations = append(relations, meaning{Name: t.Outward, ID: string(t.ID), Kind: inward}, meaning{Name: t.Inward, ID: string(t.ID)})
		}
	}
	// The type's id tells apart types that share a phrase: "10003:blocks".
	relation, problem := input.Match(relationField, l.Relation, relations, func(m meaning) []string { return []string{m.Name, m.ID + ":" + m.Name} })
	if err == nil && s.matched(problem) {
		s.note(relationField, l.Relation, relation)
		s.subject = l.subject(s.draft, s.Targets[0].Key, s.Targets[1].Key)
	}
	return err
}

// existing is a link that is there.
type existing struct {
	id, globalID, title string
}

// matches lists the links that the input describes. A page's link is described by its title only if one is given.
func (l *link) matches(ctx context.Context, s *scene) ([]existing, error) {
	var matches []existing
	if pending(s.issue) {
		return nil, nil
	}
	if l.URL != "" {
		pages, err := s.remoteLinks(ctx)
		for _, page := range pages {
			if page.Object.URL == l.URL && (l.Title == "" || page.Object.Title == l.Title) {
				matches = append(matches, existing{string(page.ID), page.GlobalID, page.Object.Title})
			}
		}
		return matches, err
	}
	relation, other := s.notes.Names[nameKey(relationField, l.Relation)], s.target(1).ID
	if s.other != nil {
		other = string(s.other.ID)
	}
	isOther := func(end *rest.Issue) bool { return end != nil && string(end.ID) == other }
	for _, there := range s.issue.Fields.Links {
		// An issue lists only the far end of each link, so the inward issue sees an outward one.
		if string(there.Type.ID) == relation.ID && (relation.Kind != "" && isOther(there.Outward) || relation.Kind != inward && isOther(there.Inward)) {
			matches = append(matches, existing{id: string(there.ID)})
		}
	}
	return matches, nil
}

// subject names the link between two issues the same from either end. For a page, other is unused.
func (l *link) subject(d *draft, key, other string) string {
	if l.URL != "" {
		return "the link from " + key + " to " + l.URL
	}
	relation := d.notes.Names[nameKey(relationField, l.Relation)]
	if relation.Kind == "" || relation.Kind == either && other < key {
		key, other = other, key
	}
	return "the link between " + key + " and " + other + " (type " + relation.ID + ")"
}

// phrase says the link as a person would, such as "blocks ENG-2".
func (l *link) phrase(d *draft) string {
	if l.URL != "" {
		return strings.TrimSpace(l.Title + " " + l.URL)
	}
	return d.notes.Names[nameKey(relationField, l.Relation)].Name + " " + d.Targets[1].Key
}

// label is the link's name in a plan's values, whose value says whether it is there. Each link has its own, so that
// plans for two links are not taken to touch one field.
func (l *link) label(d *draft) string { return linkField + ": " + l.phrase(d) }

func (l *link) before(ctx context.Context, s *scene) (ledger.Values, error) {
	matches, err := l.matches(ctx, s)
	return ledger.Values{l.label(s.draft): ledger.MustJSON(len(matches) > 0)}, err
}

// describe fills in the preview and the facts of a write after which the link is there, or is not.
func (l *link) describe(d *draft, verb string, there bool) {
	if d.Preview.Summary = verb + ": " + d.target(0).Key + " " + l.phrase(d); l.URL != "" {
		d.Preview.Summary = verb + ": " + d.target(0).Key + " to " + l.phrase(d)
	}
	d.shows(l.label(d), ledger.MustJSON(there))
	d.Facts.Fields, d.Facts.Replaces = []string{linkField}, []string{l.label(d)}
}

// readBack makes a receipt from the links that are there now.
func (l *link) readBack(ctx context.Context, s *scene) (ledger.Receipt, error) {
	matches, err := l.matches(ctx, s)
	label := l.label(s.draft)
	r := s.verifyState(ledger.Values{label: ledger.MustJSON(len(matches) > 0)}, err)
	if r.Effects[label] = s.Preview.After[label]; ledger.IsRef(l.Issue) {
		r.After[l.Issue] = quoted(s.target(1).Key)
	}
	if len(matches) > 0 {
		own := slices.IndexFunc(matches, func(e existing) bool { return s.ownerOf(markerOfWord(e.globalID)) == thisAttempt })
		r.RemoteID, r.MarkerSeen = matches[max(own, 0)].id, own >= 0
	}
	return r, err
}

func (l *link) verify(ctx context.Context, s *scene, reply ledger.JSON) ledger.Receipt {
	var made struct {
		ID   rest.ID `json:"id"`
		Self string  `json:"self"`
	}
	s.proven = ledger.Unmarshal(reply, &made) == nil && rest.IsID(string(made.ID)) && strings.Contains(made.Self, "/remotelink/")
	s.issue = &rest.Issue{ID: rest.ID(s.target(0).ID)}
	if l.URL == "" {
		var err error
		if s.issue, err = s.client.Issue(ctx, s.target(0).ID, l.needs().view); err != nil {
			return s.verifyState(nil, err)
		}
	}
	r, _ := l.readBack(ctx, s) // the receipt notes a failed read
	return r
}

// reverse is the other link operation on the same link.
func (l *link) reverse(d *draft, receipt *ledger.Receipt, operation, title string) (ledger.Reversal, error) {
	back := link{Relation: l.Relation, URL: l.URL, Title: cmp.Or(l.Title, title)}
	if l.URL == "" {
		back.Issue = d.target(1).Key
	}
	if ledger.IsRef(back.Issue) {
		// Only the receipt knows which issue "@name" came to stand for.
		if back.Issue = unquoted(receipt.After[l.Issue]); back.Issue == "" {
			return cannotUndo("which issue %s stood for is not known", l.Issue)
		}
	}
	subject := l.subject(d, cmp.Or(receipt.Key, d.target(0).Key), back.Issue) + " " + back.Title
	return ledger.Reversal{Intent: ledger.Intent{Operation: operation, Input: input.Encode(back)}, Subject: subject}, nil
}
