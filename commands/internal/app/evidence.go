package app

import (
	"context"
	"fmt"
	"io"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
)

// Checkpoint is a head to keep elsewhere.
type Checkpoint struct {
	audit.SignedCheckpoint
	// Checkpoint is POSITION:HASH, which leaves out the root and the signature.
	Checkpoint string `json:"checkpoint"`
}

func checkpointOf(h ledger.Head) Checkpoint { return treeCheckpoint(ledger.TreeHead{Head: h}) }

func treeCheckpoint(h ledger.TreeHead) Checkpoint {
	return Checkpoint{audit.SignedCheckpoint{TreeHead: h}, audit.FormatHead(h.Head)}
}

// Checkpoint gives the ledger's signed head, with the proofs that it extends some earlier ones.
func (h *History) Checkpoint(ctx context.Context, earlier ...audit.Checkpoint) (Checkpoint, error) {
	views, err := h.conn.Projections()
	if err != nil {
		return Checkpoint{}, err
	}
	signed, err := audit.NewCheckpoint(ctx, views, earlier)
	return Checkpoint{signed, audit.FormatHead(signed.Head)}, err
}

// Evidence writes the events that a request picks, with their proofs and a signed checkpoint, and counts them.
func (qs *Queries) Evidence(ctx context.Context, to io.Writer, r LogRequest, earlier []audit.Checkpoint) (uint64, error) {
	views, err := qs.conn.Projections()
	if err != nil {
		return 0, err
	}
	head, err := audit.NewCheckpoint(ctx, views, earlier)
	if err != nil {
		return 0, err
	}
	r.Before = head.Seq + 1
	events, _, err := qs.Log(r)
	if err != nil {
		return 0, err
	}
	return audit.WriteEvidence(ctx, to, views, head, events)
}

// evidenceVerified says what sound evidence proves, and what it does not.
func evidenceVerified(v Verification, e *audit.Evidence) (Verified, error) {
	if v.Signer != "" && v.Signer != e.Head.Signer {
		return Verified{}, otherSigner(v.Path, e.Head.Signer)
	}
	r := Verified{
		OK: true, Source: v.Path, Events: e.Events, Plans: e.Plans, Checkpoint: treeCheckpoint(e.Head),
		Checkpoints: len(v.Checkpoints), Evidence: true,
	}
	history := "a history of " + Count(int(e.Head.Seq), "event")
	if e.Events == 0 {
		r.Proves = append(r.Proves, "The key that the file names signed "+history+". The file has none of them.")
	} else {
		r.Proves = append(r.Proves, "Each event in the file is in "+history+", unchanged and at its position.")
	}
	r.DoesNotProve = append(r.DoesNotProve, "That no event was left out. Only a whole export shows that.")
	if e.Erased > 0 {
		r.Proves = append(r.Proves, fmt.Sprintf("Each stub of an erased event is as its erasure recorded it. The file has %d.", e.Erased))
		r.DoesNotProve = append(r.DoesNotProve, "What the erased events said.")
	}
	if v.Signer != "" {
		r.Proves = append(r.Proves, "The signer that you gave signed that history.")
	} else {
		r.DoesNotProve = append(r.DoesNotProve, "Whose history it is: anyone can make a key and sign. "+
			"Give --signer the key that `planledger audit signer` prints, and get it apart from this file.")
	}
	for _, c := range v.Checkpoints {
		if c.Root != "" {
			r.Proves = append(r.Proves, fmt.Sprintf("That history extends the checkpoint at event %d.", c.Seq))
			continue
		}
		r.Proves = append(r.Proves, fmt.Sprintf("That history has event %d as the checkpoint recorded it.", c.Seq))
		r.DoesNotProve = append(r.DoesNotProve, fmt.Sprintf("That the events before %d are unchanged: that checkpoint has no root.", c.Seq))
	}
	if len(v.Checkpoints) == 0 {
		r.DoesNotProve = append(r.DoesNotProve, "That whoever holds the key never rewrote the history. "+
			"Only an earlier --checkpoint shows that.")
	}
	return r, nil
}

func otherSigner(source, signer string) error {
	return ledger.Errorf(ledger.LedgerDamaged, "%s is signed by %s, and not by the signer that you gave", source, signer).
		WithHint("Do not trust it until you know why. A ledger gets a new key when it is restored, or moves to a team.")
}

// signedUpTo gives the last position that a signer vouches for, among checkpoints that a history passes through.
func signedUpTo(signer string, checkpoints []audit.Checkpoint) (last uint64, err error) {
	err = ledger.Errorf(ledger.InputInvalid, "a backup, a folder or an export with no proof holds no signature for --signer to check").
		WithHint("Add --checkpoint, with a checkpoint that this signer signed.")
	for _, c := range checkpoints {
		if c.Signer == signer {
			last, err = max(last, c.Seq), nil
		} else if c.Signer != "" && err != nil {
			err = otherSigner(c.From, c.Signer)
		}
	}
	return last, err
}
