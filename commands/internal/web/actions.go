package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
)

const (
	// maxFormBytes leaves room for the longest note, percent-encoded.
	maxFormBytes = 16 * ledger.MaxNoteBytes
	// undoPatience is long, since the undo of a large set reads each of its targets.
	undoPatience = 10 * time.Minute
)

// form is what a button posted.
type form struct {
	url.Values
	// id is the plan's, unless the action is on the whole ledger.
	id   ledger.ID
	note string
}

func (f form) ids() []string { return []string{string(f.id)} }

// answer is what the page shows beside the button. Most actions need none, since the view then shows what they did.
type answer struct {
	text string
	// made is a plan to link to.
	made ledger.ID
	// confirm is set if nothing was recorded yet. It is what the form must send back, once the person has read the text.
	confirm string
}

// An action leaves it to the ledger to judge who may do it.
type action func(context.Context, form) (answer, error)

func act(limit time.Duration, do action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f, err := readForm(w, r)
		if err != nil {
			refuse(w, http.StatusBadRequest, notRecorded(err))
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), limit)
		defer cancel()
		a, err := do(ctx, f)
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		switch {
		case a.confirm != "":
			w.Header().Set("Confirm", a.confirm)
			w.WriteHeader(http.StatusPreconditionRequired)
		case err != nil:
			refuse(w, http.StatusConflict, notRecorded(err))
			return
		case a.made != "":
			w.Header().Set("Location", "#/plans/"+string(a.made))
			w.WriteHeader(http.StatusCreated)
		default:
			w.WriteHeader(http.StatusNoContent)
		}
		_, _ = io.WriteString(w, terminal.Clean(a.text))
	}
}

func readForm(w http.ResponseWriter, r *http.Request) (f form, err error) {
	if r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes); r.ParseForm() != nil {
		return f, ledger.Errorf(ledger.InputInvalid, "the note is too long, or cannot be read").
			WithHint("A note holds at most %d bytes.", ledger.MaxNoteBytes)
	}
	f = form{Values: r.PostForm, note: strings.TrimSpace(r.PostFormValue("note"))}
	if id := r.PathValue("id"); id != "" {
		f.id, err = ledger.ParseID(id)
	}
	return f, err
}

// notRecorded says so only where the ledger has refused. If it did not answer, it may still have acted.
func notRecorded(err error) error {
	e := *app.Failure(err).Error
	unanswered := e.Code == ledger.LedgerUnavailable || e.Code == ledger.Internal ||
		e.Code == ledger.WriteUncertain && (e.Details == nil || e.Details.Status == "")
	if unanswered {
		e.Message = "this may or may not have been recorded: " + e.Message
	} else {
		e.Message = "not recorded, because " + e.Message
	}
	return &e
}

// approve passes on the digest that the page showed, and never looks one up.
func (s *Server) approve(ctx context.Context, f form) (answer, error) {
	result := s.app.Reviews.ApproveShown(ctx, &app.Plan{PlanID: f.id, Digest: ledger.Hash(f.Get("digest"))}, f.note, false)
	if result.Error != nil {
		return answer{}, result.Error
	}
	// The ledger takes a second approval without complaint, and records nothing.
	approvals := card{Plan: result.Plan}.Approvals()
	ours := func(a ledger.Approval) bool { return a.By == s.caller.Name && a.Note == f.note }
	if len(approvals) == 0 || slices.ContainsFunc(approvals, ours) {
		return answer{}, nil
	}
	return answer{}, ledger.Errorf(ledger.Conflict, "%s had already approved it", approvals[0].By).
		WithHint("It can still be rejected until it is sent.")
}

func (s *Server) reject(ctx context.Context, f form) (answer, error) {
	return answer{}, s.app.Reviews.Reject(ctx, f.ids(), f.note).Err()
}

func (s *Server) cancel(ctx context.Context, f form) (answer, error) {
	return answer{}, s.app.Reviews.Cancel(ctx, f.ids(), f.note).Err()
}

func (s *Server) queue(ctx context.Context, f form) (answer, error) {
	return answer{}, s.app.Reviews.Queue(ctx, f.ids()).Err()
}

// undo answers with the notes, since the ledger does not keep those of a single plan.
func (s *Server) undo(ctx context.Context, f form) (answer, error) {
	if err := s.caller.Require("plan an undo", ledger.PlannerRole); err != nil {
		return answer{}, err
	}
	result := s.app.Planning.Undo(ctx, f.ids(), ledger.Terms{})
	if result.Error != nil {
		return answer{}, result.Error
	}
	lines := append([]string{"Planned, and not yet written: " + terminal.Inline(result.Summary)}, result.FoldedNotes()...)
	return answer{text: strings.Join(lines, "\n\n"), made: result.PlanID}, nil
}

// resolve takes two posts where a key names something that lacks the plan's marker: the first only shows it.
func (s *Server) resolve(applied bool) action {
	return func(ctx context.Context, f form) (a answer, err error) {
		if err := s.caller.Require("settle a plan", ledger.ApproverRole, ledger.AdminRole); err != nil {
			return a, err
		}
		verdict := app.Verdict{Applied: applied, Key: strings.TrimSpace(f.Get("key")), Note: f.note}
		if !applied && verdict.Key != "" {
			return a, ledger.Errorf(ledger.InputInvalid, "a key says that the write is there").WithHint("Clear the key if it is not.")
		}
		result := s.app.Applying.Resolve(ctx, string(f.id), verdict, func(_ *app.Plan, found *ledger.Receipt) (bool, error) {
			if key := url.QueryEscape(found.Key); key != f.Get("confirmed") {
				a = answer{text: describeFound(found), confirm: key}
			}
			return a.confirm == "", nil
		})
		return a, result.Err()
	}
}

func describeFound(found *ledger.Receipt) string {
	lines := []string{fmt.Sprintf("Not recorded yet. %s does not carry the plan's marker, so compare it with the plan:", found.Key)}
	for _, c := range app.Changes(nil, found.After) {
		lines = append(lines, c.Field+": "+cmp.Or(c.To, "none"))
	}
	if len(found.Differences) > 0 {
		lines = append(lines, "Differs: "+ledger.DescribeChanges(found.Differences))
	}
	return strings.TrimSpace(strings.Join(append(lines, found.URL, found.Note), "\n"))
}

func (s *Server) setPaused(paused bool) action {
	return func(ctx context.Context, f form) (answer, error) {
		set, already := s.app.Governing.Resume, "the ledger is not paused"
		if paused {
			set, already = s.app.Governing.Pause, "the ledger is already paused"
		}
		before, err := s.app.Queries.Status(ctx)
		if err != nil {
			return answer{}, err
		}
		// The ledger takes a repeat without complaint, and drops its note.
		if _, err = set(ctx, f.note); err == nil && before.Paused == paused {
			err = ledger.Errorf(ledger.NoChange, "%s", already).WithHint("`planledger audit log` says who did that.")
		}
		return answer{}, err
	}
}
