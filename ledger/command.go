package ledger

import "time"

// Command asks the ledger for one thing: exactly one field beside ID is set.
// A client repeats a command, under the same ID, until it has an answer.
type Command struct {
	ID ID `json:"id"`

	Create   *Create   `json:"create,omitempty"`
	CloseSet *CloseSet `json:"closeSet,omitempty"`
	// These four take a plan or a whole set.
	Approve *Review `json:"approve,omitempty"`
	Reject  *Review `json:"reject,omitempty"`
	Cancel  *Review `json:"cancel,omitempty"`
	Queue   *Review `json:"queue,omitempty"`

	Claim   *ClaimRequest `json:"claim,omitempty"`
	Refuse  *Refusal      `json:"refuse,omitempty"`
	Outcome *Outcome      `json:"outcome,omitempty"`
	Look    *Look         `json:"look,omitempty"`
	Resolve *Resolve      `json:"resolve,omitempty"`

	SetPolicy *Policy   `json:"setPolicy,omitempty"`
	Pause     *Remark   `json:"pause,omitempty"`
	Resume    *Remark   `json:"resume,omitempty"`
	Download  *Download `json:"download,omitempty"`
	Erase     *Erase    `json:"erase,omitempty"`
	// Restored pauses a ledger that has lost its later events, and makes its open
	// plans uncertain. Seal ends a ledger whose history has moved to a team.
	Restored     *Remark `json:"restored,omitempty"`
	Seal         *Remark `json:"seal,omitempty"`
	AddMember    *Member `json:"addMember,omitempty"`
	RevokeMember *Member `json:"revokeMember,omitempty"`

	ChangeMember *MemberChange `json:"changeMember,omitempty"`
	// MakeLink gives the hash of a new sign-in link for the caller.
	MakeLink Hash    `json:"makeLink,omitempty"`
	SignIn   *SignIn `json:"signIn,omitempty"`
}

// Create makes a plan, or answers with an equal one.
type Create struct {
	PlanID ID    `json:"planId"`
	Plan   *Plan `json:"plan"`
	Terms  Terms `json:"terms"`
	// Since is the ledger's position from before the remote was read.
	Since   uint64   `json:"since"`
	Step    *SetStep `json:"step,omitempty"`
	RetryOf ID       `json:"retryOf,omitempty"`
	// Hold asks for approval under a rule that another step of the set met.
	Hold string `json:"hold,omitempty"`
}

// CloseSet brings a set's steps to life, or answers with an equal set.
type CloseSet struct {
	SetID ID     `json:"setId"`
	Set   Set    `json:"set"`
	Terms Terms  `json:"terms"`
	Asked string `json:"asked"`
}

// Review is a word on a plan or a set.
type Review struct {
	PlanID ID `json:"planId"`
	// Digest is what an approver was shown: for a set, [SetDigest].
	Digest Hash   `json:"digest,omitempty"`
	Note   string `json:"note,omitempty"`
	// Elicited says that an MCP client's user gave the approval, which counts
	// only where policy allows it.
	Elicited bool `json:"elicited,omitempty"`
}

// ClaimRequest asks for the right to send.
type ClaimRequest struct {
	PlanID ID `json:"planId"`
	// CheckedAt is the ledger's position when the check began.
	CheckedAt uint64   `json:"checkedAt"`
	Claimant  Claimant `json:"claimant"`
}

// Refusal ends a plan that its check will not let be sent: with a failure, or
// with the receipt of a write that was already there.
type Refusal struct {
	PlanID    ID       `json:"planId"`
	CheckedAt uint64   `json:"checkedAt"`
	Failure   *Error   `json:"failure,omitempty"`
	Receipt   *Receipt `json:"receipt,omitempty"`
}

// Outcome is the claimant's last word: a receipt, a failure or a doubt.
type Outcome struct {
	PlanID  ID       `json:"planId"`
	Token   ID       `json:"token"`
	Receipt *Receipt `json:"receipt,omitempty"`
	Failure *Error   `json:"failure,omitempty"`
	Doubt   *Doubt   `json:"doubt,omitempty"`
}

// Look reports what was seen of an uncertain plan. The ledger draws the verdict.
type Look struct {
	PlanID  ID      `json:"planId"`
	Finding Finding `json:"finding"`
	// Began is the ledger's time, and ClaimantGone whether the claimant could no
	// longer send, both from before the remote was read.
	Began        time.Time `json:"began"`
	ClaimantGone bool      `json:"claimantGone,omitempty"`
}

// Resolve is a person's verdict on an uncertain plan: with a receipt it was
// applied, and without one it was not.
type Resolve struct {
	PlanID  ID       `json:"planId"`
	Receipt *Receipt `json:"receipt,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// Remark is a command that carries only a note.
type Remark struct {
	Note string `json:"note,omitempty"`
}

// Decision is what a command comes to. A refusal can have events too: a denial
// is recorded, and a plan found to be past its time expires.
type Decision struct {
	Events []*Event
	// PlanID is the plan or set that the answer is about.
	PlanID  ID
	Refusal *Error
}

// SetDigest covers the newest plan of each step of a set.
func SetDigest(steps []*Record) Hash {
	digests := make([]Hash, len(steps))
	for i, r := range steps {
		digests[i] = r.Digest
	}
	return HashOf(MustJSON(digests))
}
