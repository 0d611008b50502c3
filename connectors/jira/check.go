package jira

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// Check settles the plan's names again, reads its issues, and looks for a marker that the attempt owns. The issues are
// read last, so that a slow look-up does not age them.
func (c *Connector) Check(ctx context.Context, a *ledger.Attempt) (ledger.Observation, error) {
	var seen ledger.Observation
	s, err := c.attempt(ctx, a)
	if err != nil {
		return seen, err
	}
	s.write.derive(s.draft)
	if _, ok := s.write.(projectWrite); ok {
		return s.checkItem(ctx)
	}
	// A basis that derives nothing is refused by the re-derivation. It is still read, so that a conflict comes first.
	derives := len(s.Problems) == 0
	if err := s.lookUpNames(ctx); ledger.Outage(err) || ledger.CodeOf(err) == ledger.AuthFailed {
		return seen, err
	}
	if err := s.readTargets(ctx); err != nil {
		return seen, err
	}
	if derives {
		if seen.Landed, err = s.landed(ctx); err != nil {
			return seen, err
		}
	}
	if s.issue != nil {
		if s.memo.Before, err = s.write.before(ctx, s); err != nil {
			return seen, err
		}
		seen.Before, seen.Watched, seen.Version = s.respelled(s.memo.Before), s.watched(), versionOf(s.issue).String()+s.versionEnd
		seen.Texts = s.textFields()
		if seen.History, seen.Whole, err = s.sincePlanning(ctx); err != nil {
			return seen, err
		}
		if seen.ReadAt = s.reads.at; len(s.Facts.Replaces) == 0 {
			seen.ReadAt = time.Now() // the pages of a long thread are the target too
		}
	}
	seen.Memo = ledger.MustJSON(s.memo)
	if derives && seen.Landed == nil && !overtaken(a.Plan, seen) {
		if seen.Stale, err = s.stale(ctx); err != nil {
			return ledger.Observation{}, err
		}
	}
	seen.Account, err = c.client.Account(ctx)
	return seen, err
}

// respelled gives unchanged texts the spelling that the plan has for them. An older version's plan is never sent, but its
// retry must not take that version's way of reading text for a colleague's edit.
func (s *scene) respelled(before ledger.Values) ledger.Values {
	if s.attempt.Plan.Derivation == derivation {
		return before
	}
	before = maps.Clone(before)
	for id, was := range s.notes.Texts {
		now := s.issue.Fields.Raw[id]
		if own := s.reads.ownComment; own != nil {
			now = own.Body
		}
		if label := s.labelOfText(id); s.Before[label] != nil && s.sameText(was, now) {
			before[label] = s.Before[label]
		}
	}
	return before
}

// lookUpNames reads what resolving will need of the site's people and set-up. It leaves judging the answers to resolving.
func (s *scene) lookUpNames(ctx context.Context) error {
	early := s.again(s.lookups)
	early.notes.Projects = s.notes.Projects
	for _, key := range slices.Sorted(maps.Keys(s.notes.Names)) {
		field, typed, _ := strings.Cut(key, ": ")
		var err error
		switch {
		case field == mentionField, field == userField && s.Operation == "watcher.add", slices.ContainsFunc(s.settings, func(set setting) bool { return set.name == field && set.field.Kind == userKind }):
			err = early.resolvePerson(ctx, field, typed)
		case field == relationField:
			_, err = s.linkTypes(ctx)
		case field == spentField:
			_, err = s.workingTime(ctx)
		case field == sprintField:
			_, err = s.openSprints(ctx)
		case key == nameKey(fieldName, sprintField), key == nameKey(fieldName, rankField):
			_, err = s.siteFields(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// landed gives the receipt of a write whose marker is already there. A state alone is no proof before a send.
func (s *scene) landed(ctx context.Context) (*ledger.Receipt, error) {
	// No check of this attempt saw what such a write was sent on top of.
	unseen := *s.attempt
	unseen.Seen = ledger.Observation{}
	s.searched, s.attempt = parseVersion(s.attempt.Seen.Version).entry, &unseen
	t, err := s.write.trace(ctx, s)
	if t.forgotten {
		return nil, ledger.Errorf(ledger.Conflict, "%s", t.seen).WithHint("Nothing was sent. Look at %s.", s.client.BrowseURL(s.target(0).Key))
	}
	if err != nil || t.receipt == nil || t.receipt.JudgedBy != ledger.ByMarker {
		return nil, err
	}
	recalled, err := s.connector.derived(ctx, &unseen)
	if err != nil {
		return nil, err
	}
	sent := recalled.receipt()
	maps.Copy(t.receipt.Effects, sent.Effects)
	t.receipt.Found = sent.Found
	return t.receipt, nil
}

// overtaken reports a conflict that is certain: a replaced field has changed, and no plan's own entry changed it. Names
// need no second look then, and would only blur its cause.
func overtaken(plan *ledger.Plan, seen ledger.Observation) bool {
	return slices.ContainsFunc(ledger.Differences(plan.Before, seen.Before), func(c ledger.Change) bool {
		return slices.Contains(plan.Facts.Replaces, c.Field) &&
			(!seen.Whole || !slices.ContainsFunc(seen.History, func(e ledger.Edit) bool { return e.Field == c.Field && e.Plan != "" }))
	})
}

// view is all that an attempt reads of its first target.
func (s *scene) view() rest.View {
	n := s.write.needs()
	view := watchedView().With(n.view).With(n.toApply).With(rest.View{Fields: []string{updatedField}})
	if s.notes.Entry != "" || ledger.IsRef(s.Key) {
		view = view.With(changelogView())
	}
	for _, m := range s.notes.Names {
		if isCustomID(m.ID) {
			view.Fields = append(view.Fields, m.ID)
		}
	}
	return view.With(rest.View{})
}

func (s *scene) readIssue(ctx context.Context) (err error) {
	if s.inherit() {
		return nil
	}
	heirs, _ := heirsView(s.attempt)
	view := s.view().With(heirs)
	if s.issue, err = s.client.Issue(ctx, s.target(0).ID, view); err != nil {
		return err
	}
	s.reads.at = time.Now()
	if stamp := threadStamp(s.issue); stamp != "" && stamp == s.notes.Thread && !s.finding {
		s.issue.Fields.Comment.Comments = []rest.Comment{{ID: rest.ID(unquoted(s.Watched[newestComment]))}}
	} else if err := s.connector.readNewestComments(ctx, s.issue); err != nil {
		return err
	}
	s.bequeath(&sighting{s.issue, view, s.reads.at})
	return nil
}

// readTargets reads the issues that the plan names, and makes sure that they are there and in scope.
func (s *scene) readTargets(ctx context.Context) error {
	gone := func(key string, err error) error {
		if ledger.CodeOf(err) != ledger.NotFound {
			return err
		}
		return ledger.Errorf(ledger.Conflict, "%s has been deleted, or hidden from this account", key).WithHint("Nothing was sent.").
			WithDetails(ledger.Details{Changes: []ledger.Change{{Field: "issue", Expected: quoted(key), Found: null()}}})
	}
	var reads errgroup.Group
	if len(s.Targets) > 0 {
		reads.Go(func() error { return gone(s.target(0).Key, s.readIssue(ctx)) })
	} else if err := s.connector.inScope(s.project()); err != nil {
		return err
	}
	if other := s.write.needs().other; other != "" {
		reads.Go(func() (err error) {
			s.other, err = s.client.Issue(ctx, bind(ledger.Target{ID: other}, s.bound).ID, briefView())
			return gone(other, err)
		})
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	return s.again(s.lookups).locate()
}

// again is a scene with the same issues, in which nothing has been resolved.
func (s *scene) again(l *lookups) *scene {
	d := &draft{Basis: ledger.Basis{Intent: s.Intent, For: s.For}, write: cmp.Or(s.asTyped, s.write), client: s.client}
	return &scene{draft: d, connector: s.connector, lookups: l, scope: s.scope, issue: s.issue, other: s.other, reads: s.reads, recorded: &s.notes}
}

// stale lists where resolving now gives another answer than the plan records. This is what keeps a forged basis from
// writing an issue, a field or a value other than the one that it shows.
func (s *scene) stale(ctx context.Context) ([]ledger.Change, error) {
	changes, err := s.checkImages(ctx)
	if err != nil || len(changes) > 0 {
		return changes, err
	}
	changes, err = s.resolveAgain(ctx, s.lookups)
	if err == nil && len(changes) > 0 {
		// The plan may be newer than what this process remembers of the site.
		changes, err = s.resolveAgain(ctx, s.connector.freshLookups())
	}
	if err != nil || len(changes) > 0 || s.issue == nil || s.Key == s.Targets[0].Key || s.Key == s.Targets[0].ID {
		return changes, err
	}
	// The issue was named by a key that it had before a move.
	named, err := s.client.Issue(ctx, s.Key, briefView())
	if named == nil || named.ID != s.issue.ID {
		changes = []ledger.Change{{Field: "key", Expected: quoted(s.Key), Found: quoted(s.issue.Key)}}
	}
	return changes, rest.UnlessNotFound(err)
}

func (s *scene) resolveAgain(ctx context.Context, l *lookups) ([]ledger.Change, error) {
	now := s.again(l)
	err := now.locate()
	if err == nil {
		err = now.write.resolve(ctx, now)
	}
	if code := ledger.CodeOf(err); code == ledger.NotFound || code == ledger.InputInvalid {
		now.Merge(err)
	} else if err != nil {
		return nil, err
	}
	changes := ledger.Differences(s.resolutions(), now.resolutions())
	for _, field := range slices.Sorted(maps.Keys(now.notes.Texts)) {
		was, is := s.notes.Texts[field], now.notes.Texts[field]
		_, withheld := stoodFor(was)
		if _, carried := stoodFor(is); !s.sameText(was, is) || withheld && !carried {
			changes = append(changes, ledger.Change{Field: s.labelOfText(field), Expected: s.readable(was), Found: s.readable(is)})
		}
	}
	if was, is := s.notes.Edit, now.notes.Edit; len(changes) == 0 && was != nil && is != nil {
		changes = ledger.Differences(ledger.Values{descriptionField: s.editHash(was)}, ledger.Values{descriptionField: s.editHash(is)})
	}
	if len(changes) > 0 {
		return changes, nil
	}
	for _, problem := range now.Problems {
		changes = append(changes, ledger.Change{Field: problem.Field, Expected: quoted("as planned"), Found: quoted(problem.Message)})
	}
	return changes, nil
}

// resolutions gives what a draft rests on, in a form that a conflict can show.
func (d *draft) resolutions() ledger.Values {
	values := ledger.Values{"project": quoted(strings.Join(d.notes.Projects, ", "))}
	for i, target := range d.Targets {
		values[[]string{"key", "issue"}[i]] = ledger.MustJSON(meaning{Name: target.Key, ID: target.ID})
	}
	for key, m := range d.notes.Names {
		values["the meaning of "+key] = ledger.MustJSON(m)
	}
	return values
}
