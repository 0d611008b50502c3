package jira

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

const (
	watcherField = "watcher"
	userField    = "user"
)

// watcher names one who is to watch an issue, or to stop.
type watcher struct {
	User string `json:"user"`
}

func (w *watcher) tidy(p *parser) {
	if p.name(userField, &w.User); strings.EqualFold(w.User, me) {
		w.User = me
	}
}

func (w *watcher) needs() needs { return needs{} }

func (s *scene) watchers(ctx context.Context) (rest.Watchers, error) {
	return s.reads.watchers.get(struct{}{}, func() (rest.Watchers, error) {
		watchers, err := s.client.Watchers(ctx, string(s.issue.ID))
		s.reads.at = time.Now()
		return watchers, err
	})
}

// resolveUser notes the person, and that there is nothing to do if they already are as wanted.
func (w *watcher) resolveUser(ctx context.Context, s *scene, wanted bool, otherwise string) error {
	if _, known := s.notes.Names[nameKey(userField, w.User)]; !known {
		if err := s.resolvePerson(ctx, userField, w.User); err != nil || len(s.Problems) > 0 {
			return err
		}
	}
	person := s.meaning(userField, w.User)
	if s.subject = "whether " + person.ID + " watches " + s.Targets[0].Key; pending(s.issue) {
		return nil
	}
	watches, err := w.watches(ctx, s)
	if watches == wanted {
		s.idle = person.Name + otherwise + s.issue.Key
	}
	return err
}

func (w *watcher) watches(ctx context.Context, s *scene) (bool, error) {
	watchers, err := s.watchers(ctx)
	if err != nil {
		return false, err
	}
	id := s.meaning(userField, w.User).ID
	switch account, err := s.client.Account(ctx); {
	case err != nil || id == account:
		return *watchers.Self, err
	case watchers.Hidden():
		return false, ledger.Errorf(ledger.AuthFailed, "this account may not see who watches %s", s.issue.Key).
			WithHint("Ask a Jira administrator for View Voters and Watchers.").OfThisPlan()
	}
	return slices.ContainsFunc(watchers.Users, func(u rest.User) bool { return u.ID() == id }), nil
}

// valueName is the person's name in a plan's values, whose value says whether they watch.
func (w *watcher) valueName(d *draft) string {
	return watcherField + ": " + d.meaning(userField, w.User).Name
}

func (w *watcher) before(ctx context.Context, s *scene) (ledger.Values, error) {
	watches, err := w.watches(ctx, s)
	return ledger.Values{w.valueName(s.draft): ledger.MustJSON(watches)}, err
}

func (w *watcher) describe(d *draft, summary string, watches bool) {
	d.Preview.Summary = summary + d.target(0).Key
	d.shows(w.valueName(d), ledger.MustJSON(watches))
	d.Facts.Fields, d.Facts.Replaces = []string{watcherField}, []string{w.valueName(d)}
}

func (w *watcher) verify(ctx context.Context, s *scene, _ ledger.JSON) ledger.Receipt {
	s.issue = &rest.Issue{ID: rest.ID(s.target(0).ID), Key: s.target(0).Key}
	return s.verifyState(w.before(ctx, s))
}

func (w *watcher) trace(ctx context.Context, s *scene) (trace, error) {
	now, err := w.before(ctx, s)
	if err != nil {
		return trace{}, err
	}
	r := s.verifyState(now, nil)
	return byState(r, r.Verified, "The watchers of "+s.issue.Key+" are not as planned.")
}

// reverse is the other watcher operation for the same person.
func (w *watcher) reverse(d *draft, receipt *ledger.Receipt, operation string) (ledger.Reversal, error) {
	if name := w.valueName(d); string(receipt.Before[name]) == string(d.Preview.After[name]) {
		return ledger.Reversal{}, noChange("the write changed nothing")
	}
	id := d.meaning(userField, w.User).ID
	return ledger.Reversal{
		Intent:  ledger.Intent{Operation: operation, Input: input.Encode(watcher{User: id})},
		Subject: "whether " + id + " watches " + receipt.Key,
	}, nil
}

type addWatcher struct{ watcher }

func (a *addWatcher) resolve(ctx context.Context, s *scene) error {
	return a.resolveUser(ctx, s, true, " already watches ")
}

func (a *addWatcher) derive(d *draft) {
	person := d.meaning(userField, a.User)
	d.Request = ledger.Request{Method: http.MethodPost, Path: d.issuePath("watchers"), Body: quoted(person.ID)}
	a.describe(d, "Add "+person.Name+" to the watchers of ", true)
}

func (a *addWatcher) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	return a.reverse(d, receipt, "watcher.remove")
}

type removeWatcher struct{ watcher }

// resolve looks among the watchers first, since one who has left is found by no search for people.
func (r *removeWatcher) resolve(ctx context.Context, s *scene) error {
	if r.User != me && !pending(s.issue) {
		watchers, err := s.watchers(ctx)
		if err != nil {
			return err
		}
		names := func(u rest.User) []string { return []string{u.DisplayName, u.ID(), u.Email} }
		if user, problem := input.Match(userField, r.User, watchers.Users, names); problem == nil {
			s.note(userField, r.User, personOf(user))
		}
	}
	return r.resolveUser(ctx, s, false, " does not watch ")
}

func (r *removeWatcher) derive(d *draft) {
	person, parameter := d.meaning(userField, r.User), "username"
	if d.client.Cloud() {
		parameter = "accountId"
	}
	query := url.Values{parameter: {person.ID}}
	d.Request = ledger.Request{Method: http.MethodDelete, Path: d.issuePath("watchers") + "?" + query.Encode()}
	r.describe(d, "Remove "+person.Name+" from the watchers of ", false)
}

func (r *removeWatcher) undo(d *draft, receipt *ledger.Receipt) (ledger.Reversal, error) {
	return r.reverse(d, receipt, "watcher.add")
}
