package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
	"github.com/planledger/planledger/projections"
)

// History verifies, backs up and restores the ledger's events.
type History struct{ conn *Connection }

// Verified describes a history, or evidence, that is sound.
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
	// Evidence is true of a file of proofs. Events and Plans then count what it holds, and the checkpoint is its own.
	Evidence bool `json:"evidence,omitempty"`
	// Proves and DoesNotProve are sentences for whoever relies on the result.
	Proves       []string `json:"proves,omitempty"`
	DoesNotProve []string `json:"doesNotProve,omitempty"`
}

// Verification says what to verify, and how.
type Verification struct {
	// Path is a folder with a store, or a file. File, if set, is read in its
	// place. With neither, the ledger in force is verified.
	Path        string
	File        io.Reader
	Checkpoints []audit.Checkpoint
	// Signer, if set, is the public key that must have signed the history.
	Signer   string
	Progress func(done, total uint64)
}

// Verify checks a whole history or an evidence file, and names its first bad event.
func (h *History) Verify(ctx context.Context, v Verification) (Verified, error) {
	result := Verified{Source: v.Path, Checkpoints: len(v.Checkpoints)}
	if v.Signer != "" && v.Path == "" && v.File == nil {
		signed, err := h.Checkpoint(ctx)
		if err != nil {
			return result, err
		}
		if signed.Signer != v.Signer {
			return result, otherSigner("the ledger", signed.Signer)
		}
		own, err := audit.CheckpointOf(signed.TreeHead, "the host")
		if err != nil {
			return result, err
		}
		v.Checkpoints = append(slices.Clone(v.Checkpoints), own)
	}
	verifier := func(total uint64) audit.Verifier {
		return audit.Verifier{Checkpoints: slices.Clone(v.Checkpoints), Progress: towards(total, v.Progress)}
	}
	var report audit.Report
	var err error
	switch folder := audit.Folder(v.Path); {
	case v.File != nil:
		var evidence *audit.Evidence
		if report, evidence, err = verifier(0).VerifyFile(ctx, v.File); evidence != nil {
			return evidenceVerified(v, evidence)
		}
		err = needEvents(report, err, v.Path)
	case v.Path != "":
		head, _ := folder.Head() // Verify reports a bad one.
		report, err = folder.Verify(ctx, verifier(head.Seq))
		err = needEvents(report, err, v.Path)
	default:
		result.Projections = true
		result.Source, report, err = h.verifyLedger(ctx, verifier)
	}
	if err == nil {
		err = result.explain(v, report)
	}
	result.OK, result.Events, result.Plans = err == nil, report.Good.Seq, report.Plans
	result.Checkpoint = treeCheckpoint(ledger.TreeHead{Head: report.Good, Root: report.Root})
	return result, err
}

// explain says what the checkpoints and the signer add to a sound history.
func (r *Verified) explain(v Verification, report audit.Report) error {
	if r.Checkpoints > 0 {
		r.Proves = append(r.Proves, "The history passes through each checkpoint given.")
	} else if v.File != nil {
		r.DoesNotProve = append(r.DoesNotProve, "That no later events were cut off. Only --checkpoint shows that.")
	}
	for _, c := range v.Checkpoints {
		if c.Root == "" && report.FirstStub > 0 && report.FirstStub <= c.Seq {
			r.DoesNotProve = append(r.DoesNotProve, fmt.Sprintf("That nothing before an erased event was rewritten, up to the "+
				"checkpoint at event %d: it has no root, and a stub cannot vouch for what came before it.", c.Seq))
		}
	}
	if v.Signer == "" {
		return nil
	}
	last, err := signedUpTo(v.Signer, v.Checkpoints)
	r.Proves = append(r.Proves, fmt.Sprintf("The signer that you gave signed the history up to event %d.", last))
	return err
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
		failure := ledger.Errorf(e.Code, "in %s, %s", path, e.Message)
		if e.Hint != ledger.Damaged("").Hint {
			return failure.WithHint("%s", e.Hint)
		}
		return failure.WithHint("Use another copy. Only a backup, or an export in JSON Lines with no filter, is a whole history.")
	}
	return err
}

// verifyLedger reads a team's stream through its host, and a solo one from the
// disk, which works even where the host will not start.
func (h *History) verifyLedger(ctx context.Context, verifier func(total uint64) audit.Verifier) (string, audit.Report, error) {
	l, err := h.conn.Ledger()
	if err != nil {
		return "", audit.Report{}, err
	}
	home, notSolo := h.conn.soloHome()
	views := projections.Client{Ledger: l}
	// The tree is asked for first, so that it is within the contents. A host that is not upgraded refuses the query.
	var contents ledger.Contents
	tree, hostErr := views.TreeHead(ctx)
	if hostErr == nil || ledger.CodeOf(hostErr) == ledger.InputInvalid {
		contents, hostErr = views.Contents(ctx)
	}
	head := contents.Summary.Head
	v := verifier(head.Seq)
	var report audit.Report
	switch {
	case hostErr == nil:
		history := audit.Folder(home).Store().Prefix(head.Seq)
		if notSolo != nil {
			history = audit.FromStream(l, head.Seq)
		}
		v.Projections = &audit.Projections{
			Contents: contents, RecordChecksum: projections.Checksum, EventChecksum: projections.EventChecksum,
		}
		v.Checkpoints = append(v.Checkpoints, audit.Checkpoint{Head: head, From: "the host"},
			audit.Checkpoint{Head: tree.Head, Root: tree.Root, From: "the host's tree"})
		report, err = verifyBeside(ctx, views, v, history)
		err = unlessErased(ctx, l, head, err)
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
