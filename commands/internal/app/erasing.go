package app

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/planledger/planledger/commands/internal/when"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/projections"
)

// EraseRequest is as a person typed it. Exactly one of IDs, Key, Contains and Before is set.
type EraseRequest struct {
	IDs                   []string
	Key, Contains, Before string
	Reason                string
	// Reading is told how far the reading of the history is.
	Reading func(done, total uint64)
	// Confirm is shown what would go. Nothing is erased unless it returns true.
	Confirm func(Erasure) (bool, error)
}

// Erasure is what an erasure takes, or took.
type Erasure struct {
	Erased bool      `json:"erased"`
	ID     ledger.ID `json:"erasureId,omitempty"`
	Events uint64    `json:"events"`
	Plans  int       `json:"plans"`
	Sets   int       `json:"sets,omitempty"`
	// Refusals counts the writes that policy refused to plan.
	Refusals  int `json:"refusals,omitempty"`
	Downloads int `json:"downloads,omitempty"`
	Files     int `json:"files,omitempty"`
	// Items has the oldest of them.
	Items []ErasedItem `json:"items"`
	// Estimate is about how long the ledger is away.
	Estimate ledger.Duration `json:"estimate,omitzero"`
	// NotReached are sentences that say where the text may still be.
	NotReached []string `json:"notReached"`
	// NodesBehind names the nodes that may still have the text.
	NodesBehind []string `json:"nodesBehind,omitempty"`
}

// Total counts the plans, sets, refusals and downloads.
func (e Erasure) Total() int { return e.Plans + e.Sets + e.Refusals + e.Downloads }

// ErasedItem is a plan, a change set, a refusal or a download.
type ErasedItem struct {
	PlanID    ledger.ID        `json:"planId,omitempty"`
	Seq       uint64           `json:"seq"`
	Type      ledger.EventType `json:"type"`
	Status    ledger.State     `json:"status,omitempty"`
	Operation string           `json:"operation,omitempty"`
	Target    string           `json:"target,omitempty"`
	Site      string           `json:"site,omitempty"`
	Actor     string           `json:"actor"`
	CreatedAt time.Time        `json:"createdAt"`
	Why       audit.Why        `json:"why"`
	// Summary may hold the text, so it is only for the person who is asked.
	Summary string `json:"-"`
}

const (
	listedItems = 1000
	// shortestText keeps a slip of the hand from matching every plan.
	shortestText = 3
)

// Erase replaces the events of some plans with stubs, once the caller has confirmed it.
func (h *History) Erase(ctx context.Context, r EraseRequest) (Erasure, error) {
	selection, err := r.selection()
	if err != nil {
		return Erasure{}, err
	}
	if err := h.mayErase(ctx, r.Reason); err != nil {
		return Erasure{}, err
	}
	l, err := h.conn.Ledger()
	if err != nil {
		return Erasure{}, err
	}
	eraser := audit.NewEraser(l, selection)
	eraser.Reading = r.Reading
	choice, err := eraser.Choose(ctx)
	if err != nil {
		return Erasure{}, err
	}
	result, err := h.preview(ctx, eraser, choice)
	if err != nil || result.Events == 0 {
		return result, err
	}
	if confirmed, err := r.Confirm(result); err != nil || !confirmed {
		return result, err
	}
	done, err := eraser.Erase(ctx, choice, r.Reason)
	result.Erased, result.ID, result.NodesBehind = err == nil, done.ID, done.Unerased
	return result, err
}

func (r EraseRequest) selection() (s audit.Selection, err error) {
	for _, typed := range r.IDs {
		id, err := ledger.ParseID(typed)
		if err != nil {
			return s, err
		}
		s.IDs = append(s.IDs, id)
	}
	if s.Key, s.Text = strings.TrimSpace(r.Key), strings.TrimSpace(r.Contains); s.Text != "" {
		s.Holds = projections.Holds(s.Text)
	}
	now := time.Now()
	s.Before, err = when.Since(r.Before, now)
	refuse := func(message, hint string) (audit.Selection, error) {
		return s, ledger.Errorf(ledger.InputInvalid, "%s", message).WithHint("%s", hint)
	}
	switch {
	case err != nil:
		return s, err
	case len(s.IDs) == 0 && s.Key == "" && s.Text == "" && s.Before.IsZero():
		return refuse("nothing says what to erase", "Give plans' ids, or a value to one of --key, --contains and --before.")
	case s.Before.After(now):
		return refuse("--before is in the future, so it would take every plan", "Give a time that has passed, such as 90d or a date.")
	case s.Text != "" && (utf8.RuneCountInString(s.Text) < shortestText || !utf8.ValidString(s.Text)):
		return refuse(fmt.Sprintf("--contains needs at least %d characters of valid text", shortestText), "Give more of the text.")
	case s.Text != "" && s.Holds(ledger.MustJSON(r.Reason)):
		return refuse("the reason holds the text to erase, and a reason is kept for good", "Give a reason without it, such as a ticket's number.")
	}
	if err := ledger.CheckText("the key", s.Key, ledger.MaxNameBytes/2); err != nil {
		return s, err
	}
	return s, nil
}

// mayErase asks before the history is read. The host asks again.
func (h *History) mayErase(ctx context.Context, reason string) error {
	caller, err := h.conn.Caller(ctx)
	if err != nil {
		return err
	}
	if refusal := caller.MayErase(reason); refusal != nil {
		return h.conn.explainNoPerson(refusal)
	}
	return h.conn.refuseSecretIn(ctx, "the reason", reason)
}

func (h *History) preview(ctx context.Context, eraser *audit.Eraser, c audit.Choice) (Erasure, error) {
	result := Erasure{
		Events: c.Events.Count(), Plans: c.Counts[ledger.PlanCreatedEvent], Sets: c.Counts[ledger.SetCreatedEvent],
		Refusals: c.Counts[ledger.PolicyDeniedEvent], Downloads: c.Counts[ledger.DownloadedEvent], Files: c.Files,
		Items: []ErasedItem{}, NotReached: h.notReached(c),
	}
	if result.Events > 0 {
		result.Estimate = ledger.Duration(eraser.Estimate(c))
	}
	chosen, err := eraser.Describe(ctx, c, listedItems)
	for _, it := range chosen {
		result.Items = append(result.Items, ErasedItem{
			PlanID: it.PlanID, Seq: it.Seq, Type: it.Type, Status: it.State, Operation: it.Operation, Target: it.Target, Site: it.Site,
			Actor: it.Actor, CreatedAt: it.Time, Why: it.Why, Summary: it.Summary,
		})
	}
	return result, err
}

// unlessErased keeps a reading up to head from reporting damage, where a later erasure put stubs in its way.
func unlessErased(ctx context.Context, l *client.Client, head ledger.Head, err error) error {
	if ledger.CodeOf(err) != ledger.LedgerDamaged {
		return err
	}
	if info, infoErr := l.Info(ctx); infoErr == nil && info.Erasure > head.Seq {
		return ledger.ErasedMeanwhile()
	}
	return err
}

func (h *History) notReached(c audit.Choice) []string {
	places := []string{
		"Jira and Azure DevOps, which keep what was written to them, also in their histories.",
		"Earlier backups, exports and notifications, and whatever an agent or a person has saved.",
		"The disk's free blocks and snapshots, until they are written over.",
	}
	if c.Files > 0 {
		places = append(places, "Encrypted remains of the files, until NATS reuses their blocks. Only someone who has the same file could recognise or read them.")
	}
	if n := len(c.Stays); n > 0 {
		const named = 10
		positions := strings.Trim(fmt.Sprint(c.Stays[:min(n, named)]), "[]")
		places = append(places, fmt.Sprintf("%s, in which the text is a name or a key that stubs keep, or which are about the ledger itself. The first are at %s.",
			Count(n, "event"), strings.ReplaceAll(positions, " ", ", ")))
	}
	if home, err := h.conn.soloHome(); err == nil {
		for _, pattern := range []string{"damaged-*", "restoring"} {
			names, _ := fs.Glob(os.DirFS(string(home)), pattern) // The patterns are valid.
			for _, name := range names {
				places = append(places, "The copy that a salvage or a restore left in "+filepath.Join(string(home), name)+". Delete that folder yourself.")
			}
		}
	}
	return places
}
