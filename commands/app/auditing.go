package app

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/planledger/planledger/commands/audit"
	"github.com/planledger/planledger/commands/settings"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/sleep"
	"github.com/planledger/planledger/ledger/solo"
	"github.com/planledger/planledger/projections"
)

// LogRequest picks events. Its fields are as a person or an agent typed them.
type LogRequest struct {
	// ListRequest's Set names a plan or a change set, and its Limit keeps the
	// newest events. Sets and Cursor are not used.
	ListRequest
	// Types may hold several names with commas.
	Types []string
	// After is a position.
	After uint64
	// Follow goes on with new events until the context ends.
	Follow bool
	// CaughtUp, if set, is called whenever a follower has all there is.
	CaughtUp func() error
}

const followEvery = 200 * time.Millisecond

// Log gives the events that a request picks, oldest first, and what makes them readable.
func (a *App) Log(r LogRequest) (events audit.Source, d audit.Describer, err error) {
	// A log has no largest page.
	filters := r.ListRequest
	filters.Limit = min(r.Limit, 0)
	list, err := a.listQuery(filters)
	if err != nil {
		return nil, d, err
	}
	q := projections.LogQuery{Filter: list.Filter, After: r.After, Limit: r.Limit}
	if q.Types, err = parseEventTypes(r.Types); err != nil {
		return nil, d, err
	}
	views, err := a.Views()
	return func(ctx context.Context, each func([]byte) error) error {
		head, err := logSoFar(ctx, views, q, each)
		for later := q; err == nil && r.Follow; {
			if r.CaughtUp != nil {
				if err := r.CaughtUp(); err != nil {
					return err
				}
			}
			if sleep.For(ctx, followEvery) {
				later.After, later.Limit = max(head, later.After), 0
				head, err = views.Log(ctx, later, each)
			}
			if ctx.Err() != nil {
				return nil
			}
		}
		return err
	}, audit.NewDescriber(views), err
}

// logSoFar takes a query's limit to mean the newest events.
func logSoFar(ctx context.Context, views projections.Client, q projections.LogQuery, each func([]byte) error) (uint64, error) {
	if q.Limit == 0 {
		return views.Log(ctx, q, each)
	}
	var events [][]byte
	q.Backward = true
	head, err := views.Log(ctx, q, func(data []byte) error {
		events = append(events, data)
		return nil
	})
	for i := len(events) - 1; i >= 0 && err == nil; i-- {
		err = each(events[i])
	}
	return head, err
}

func parseEventTypes(typed []string) (types []ledger.EventType, err error) {
	for _, name := range namesIn(typed) {
		if !slices.Contains(ledger.EventTypes(), ledger.EventType(name)) {
			return nil, noSuch("type", "event type", name, ledger.EventTypes())
		}
		types = append(types, ledger.EventType(name))
	}
	return types, nil
}

// Checkpoint is a head to keep elsewhere.
type Checkpoint struct {
	ledger.Head
	// Checkpoint is the same as one word.
	Checkpoint string `json:"checkpoint"`
}

func checkpointOf(h ledger.Head) Checkpoint { return Checkpoint{h, audit.FormatHead(h)} }

// Checkpoint gives the ledger's head.
func (a *App) Checkpoint(ctx context.Context) (Checkpoint, error) {
	l, err := a.Ledger()
	if err != nil {
		return Checkpoint{}, err
	}
	info, err := l.Info(ctx)
	return checkpointOf(info.Head), err
}

// Verified describes a history that is sound.
type Verified struct {
	OK     bool   `json:"ok"`
	Source string `json:"source"`
	Events uint64 `json:"events"`
	Plans  int    `json:"plans"`
	Checkpoint
	// Projections is true when those were compared with a fresh fold.
	Projections bool `json:"projections"`
	// Checkpoints counts the given ones that it passes through.
	Checkpoints int `json:"checkpoints"`
}

// Verification says what to verify, and how.
type Verification struct {
	// Path is a folder with a store, or a file. File, if set, is read in its
	// place. With neither, the ledger in force is verified.
	Path        string
	File        io.Reader
	Checkpoints []audit.Checkpoint
	Progress    func(done, total uint64)
}

// Verify checks a whole history, and names its first bad event.
func (a *App) Verify(ctx context.Context, v Verification) (Verified, error) {
	verifier := func(total uint64) audit.Verifier {
		return audit.Verifier{Checkpoints: slices.Clone(v.Checkpoints), Progress: towards(total, v.Progress)}
	}
	var report audit.Report
	var err error
	result := Verified{Source: v.Path, Checkpoints: len(v.Checkpoints)}
	switch folder := audit.Folder(v.Path); {
	case v.File != nil:
		report, err = verifier(0).Verify(ctx, audit.FromFile(v.File))
		err = needEvents(report, err, v.Path)
	case v.Path != "":
		head, _ := folder.Head() // Verify reports a bad one.
		report, err = folder.Verify(ctx, verifier(head.Seq))
		err = needEvents(report, err, v.Path)
	default:
		result.Projections = true
		result.Source, report, err = a.verifyLedger(ctx, verifier)
	}
	result.OK, result.Events, result.Plans, result.Checkpoint = err == nil, report.Good.Seq, report.Plans, checkpointOf(report.Good)
	return result, err
}

func towards(total uint64, progress func(done, total uint64)) func(uint64) {
	if progress == nil {
		return nil
	}
	return func(done uint64) { progress(done, total) }
}

// needEvents keeps a wrong or emptied file from passing for a sound history.
func needEvents(report audit.Report, err error, path string) error {
	if err != nil || report.Good.Seq > 0 {
		return aboutFile(err, path)
	}
	return ledger.Errorf(ledger.InputInvalid, "%s holds no events", path).
		WithHint("Give a backup, an export in JSON Lines, or the folder of a ledger or of a node.")
}

// aboutFile gives damage to a file a hint that does not speak of the ledger in force.
func aboutFile(err error, path string) error {
	if e, ok := errors.AsType[*ledger.Error](err); ok && e.Code == ledger.LedgerDamaged {
		return ledger.Errorf(e.Code, "in %s, %s", path, e.Message).
			WithHint("Use another copy. Only a whole history verifies: a backup, or an export in JSON Lines with no filter.")
	}
	return err
}

// verifyLedger reads a team's stream through its host, and a solo one from the
// disk, which works even where the host will not start.
func (a *App) verifyLedger(ctx context.Context, verifier func(total uint64) audit.Verifier) (string, audit.Report, error) {
	l, err := a.Ledger()
	if err != nil {
		return "", audit.Report{}, err
	}
	home, notSolo := a.soloHome()
	views := projections.Client{Ledger: l}
	contents, hostErr := views.Contents(ctx)
	head := contents.Summary.Head
	v := verifier(head.Seq)
	var report audit.Report
	switch {
	case hostErr == nil:
		history := audit.Folder(home).Store().Prefix(head.Seq)
		if notSolo != nil {
			history = audit.FromStream(l, head.Seq)
		}
		v.Projections, v.Checkpoints = &contents, append(v.Checkpoints, audit.Checkpoint{Head: head, From: "the host"})
		report, err = verifyBeside(ctx, views, v, history)
	case notSolo != nil || ctx.Err() != nil || ledger.CodeOf(hostErr) == ledger.SandboxBlocked:
		err = hostErr
	default:
		if report, err = audit.Folder(home).Verify(ctx, v); err == nil {
			failure := *ledger.AsError(hostErr)
			failure.Message = "the stored events are sound, but the host cannot serve them: " + failure.Message
			err = &failure
		}
	}
	return l.Name(), report, withWayOut(err)
}

// verifyBeside has the host read its rows while this process reads the history.
func verifyBeside(ctx context.Context, views projections.Client, v audit.Verifier, history audit.Source) (audit.Report, error) {
	checking, cancel := context.WithCancel(ctx)
	defer cancel()
	checked := make(chan error, 1)
	go func() { checked <- views.Check(checking) }()
	report, err := v.Verify(ctx, history)
	if err != nil {
		cancel()
	}
	return report, cmp.Or(err, <-checked)
}

// withWayOut replaces the usual hint on damage, which is to run verify.
func withWayOut(err error) error {
	if e, ok := errors.AsType[*ledger.Error](err); ok && e.Hint == ledger.Damaged("").Hint {
		return e.WithHint("On a solo ledger, `planledger restore --salvage` keeps what is sound, and sets the damaged files aside. " +
			"On a team's, verify each node's folder, and replace the damaged node.")
	}
	return err
}

func (a *App) soloHome() (solo.Home, error) {
	if team, err := a.Settings.Team(); err != nil || team != "" {
		return "", ledger.Errorf(ledger.InputInvalid, "only a solo ledger can be restored, and a team's is in force").
			WithHint("Unset %s and restore. `planledger team import` then moves the history to an empty team ledger.", settings.TeamVar)
	}
	home, err := a.Settings.Home()
	return solo.Home(home), err
}

// Backup writes the whole history as it stands, and verifies it on the way.
func (a *App) Backup(ctx context.Context, to io.Writer, progress func(done, total uint64)) (Checkpoint, error) {
	head, err := a.Checkpoint(ctx)
	if err != nil {
		return head, err
	}
	views, err := a.Views()
	if err != nil {
		return head, err
	}
	_, err = audit.WriteBackup(ctx, to, audit.FromViews(views, projections.LogQuery{Before: head.Seq + 1}), audit.Verifier{
		Checkpoints: []audit.Checkpoint{{Head: head.Head, From: "the host"}}, Progress: towards(head.Seq, progress),
	})
	return head, err
}

// Restore fills the empty solo home from a backup or an export. With salvage it
// takes the sound part of a damaged file.
func (a *App) Restore(ctx context.Context, file *os.File, salvage bool, progress func(done, total uint64)) (audit.Restored, error) {
	home, err := a.soloHome()
	if err != nil {
		return audit.Restored{}, err
	}
	history := audit.FromFile(file)
	if salvage {
		report, err := audit.Verifier{}.Verify(ctx, history)
		if report.Good.Seq == 0 || ctx.Err() != nil {
			return audit.Restored{}, needEvents(report, err, file.Name())
		}
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return audit.Restored{}, err
		}
		history = history.Prefix(report.Good.Seq)
	}
	done, err := audit.Restorer{Home: home, Label: a.Settings.Label(), Progress: progress}.Restore(ctx, history, filepath.Base(file.Name()))
	return done, aboutFile(err, file.Name())
}

// Salvage replaces the damaged solo ledger with what is sound of it.
func (a *App) Salvage(ctx context.Context, progress func(done, total uint64)) (audit.Restored, error) {
	home, err := a.soloHome()
	if err != nil {
		return audit.Restored{}, err
	}
	switch _, err := a.Verify(ctx, Verification{Progress: progress}); {
	case err == nil:
		return audit.Restored{}, ledger.Errorf(ledger.InputInvalid, "the ledger at %s is sound, so there is nothing to salvage", home).
			WithHint("Carry on using it.")
	case ctx.Err() != nil || ledger.CodeOf(err) != ledger.LedgerDamaged:
		return audit.Restored{}, err
	}
	return audit.Restorer{Home: home, Label: a.Settings.Label(), Progress: progress}.Salvage(ctx, time.Now())
}

// CheckPolicy replays a period of the history under another policy.
func (a *App) CheckPolicy(ctx context.Context, policy ledger.Policy, since time.Time, limit int) (audit.Replay, error) {
	views, err := a.Views()
	if err != nil {
		return audit.Replay{}, err
	}
	history := audit.FromViews(views, projections.LogQuery{Filter: projections.Filter{Since: since}})
	if since.IsZero() {
		return audit.ReplayPolicy(ctx, history, policy, limit)
	}
	// The period starts under the last policy that was set before it.
	inForce := audit.FromViews(views, projections.LogQuery{
		Filter: projections.Filter{Until: since}, Types: []ledger.EventType{ledger.PolicySetEvent}, Backward: true, Limit: 1,
	})
	return audit.ReplayPolicy(ctx, func(ctx context.Context, each func([]byte) error) error {
		if err := inForce(ctx, each); err != nil {
			return err
		}
		return history(ctx, each)
	}, policy, limit)
}
