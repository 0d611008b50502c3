package audit

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/internal/merkle"
	"github.com/planledger/planledger/ledger"
)

// Checkpoint is a head that a history must pass through.
type Checkpoint struct {
	ledger.Head
	// Root, if set, is that of the Merkle tree up to the head.
	Root string
	// Signer, if set, is a key whose signature of the head and the root has been checked.
	Signer string
	// From says where it was kept, as in "the head file".
	From string
}

// FormatHead writes a head as POSITION:HASH.
func FormatHead(h ledger.Head) string { return fmt.Sprintf("%d:%s", h.Seq, h.Hash) }

// FormatTreeHead writes POSITION:HASH:ROOT:SIGNER:SIGNATURE, or as much of that as the head has.
func FormatTreeHead(h ledger.TreeHead) string {
	if h.Root == "" {
		return FormatHead(h.Head)
	}
	return strings.TrimRight(strings.Join([]string{FormatHead(h.Head), h.Root, h.Signer, h.Signature}, ":"), ":")
}

// ParseCheckpoint reads what [FormatTreeHead] writes, POSITION HASH, or the JSON that
// `audit checkpoint` prints. It checks the signature, if there is one.
func ParseCheckpoint(text string) (Checkpoint, error) {
	text = strings.TrimSpace(text)
	var printed struct {
		ledger.TreeHead
		Checkpoint string `json:"checkpoint"`
	}
	if ledger.Unmarshal([]byte(text), &printed) == nil {
		if text = printed.Checkpoint; printed.Root != "" {
			text = FormatTreeHead(printed.TreeHead)
		}
	}
	form := regexp.MustCompile(`^(?:0:|0*([1-9]\d{0,17})[:\s]+([0-9a-fA-F]{64}))(?::([^:]+)(?::([^:]+):([^:]+))?)?$`)
	parts := form.FindStringSubmatch(text)
	if parts == nil {
		return Checkpoint{}, ledger.Errorf(ledger.InputInvalid,
			"a checkpoint starts with a position and a hash of 64 digits, as in 120:9f86d0…").WithNext(hint.GiveCheckpoint)
	}
	head := ledger.TreeHead{Root: parts[3], Signer: parts[4], Signature: parts[5]}
	head.Seq, _ = strconv.ParseUint(parts[1], 10, 64) // 18 digits fit, and none is 0.
	head.Hash = ledger.Hash(strings.ToLower(parts[2]))
	return CheckpointOf(head, "the checkpoint")
}

// CheckpointOf checks a head's root and signature, if it has them.
func CheckpointOf(h ledger.TreeHead, from string) (Checkpoint, error) {
	fault := ""
	if _, err := tlog.ParseHash(h.Root); err != nil && (h.Root != "" || h.Signer != "") {
		fault = "its root is not a hash in base64"
	} else if h.Seq >= merkle.MaxLeaves {
		fault = "no ledger has that many events"
	} else if h.Signer+h.Signature != "" && merkle.CheckSignature(h) != nil {
		fault = "its signature does not hold"
	}
	if fault != "" {
		return Checkpoint{}, ledger.Errorf(ledger.InputInvalid, "%s was changed or cut short: %s", from, fault).
			WithNext(hint.GiveCheckpoint)
	}
	return Checkpoint{Head: h.Head, Root: h.Root, Signer: h.Signer, From: from}, nil
}

// ParseSigner reads a public key, or the JSON that `audit signer` prints.
func ParseSigner(text string) (string, error) {
	text = strings.TrimSpace(text)
	var printed struct {
		Signer string `json:"signer"`
	}
	if ledger.Unmarshal([]byte(text), &printed) == nil {
		text = printed.Signer
	}
	if !merkle.IsPublicKey(text) {
		return "", ledger.Errorf(ledger.InputInvalid, "a signer is a public key, as in planledger+1a2b3c4d+AQ…").
			WithNext(hint.GiveSigner)
	}
	return text, nil
}
