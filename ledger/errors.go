package ledger

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Code names a kind of failure. Programs may switch on it.
type Code string

// The codes, grouped by exit status.
const (
	AuthFailed        Code = "AUTH_FAILED"
	NotFound          Code = "NOT_FOUND"
	RemoteUnavailable Code = "REMOTE_UNAVAILABLE"
	RateLimited       Code = "RATE_LIMITED"
	WriteRejected     Code = "WRITE_REJECTED"
	WriteNotLanded    Code = "WRITE_NOT_LANDED"
	LedgerUnavailable Code = "LEDGER_UNAVAILABLE"
	LedgerDamaged     Code = "LEDGER_DAMAGED"
	LedgerFull        Code = "LEDGER_FULL"
	SandboxBlocked    Code = "SANDBOX_BLOCKED"
	Internal          Code = "INTERNAL"

	InputInvalid        Code = "INPUT_INVALID"
	SetupRequired       Code = "SETUP_REQUIRED"
	OperationNotAllowed Code = "WRITE_OPERATION_NOT_ALLOWED"
	FieldNotAllowed     Code = "WRITE_FIELD_NOT_ALLOWED"
	ScopeViolation      Code = "WRITE_SCOPE_VIOLATION"

	PlanNotFound   Code = "WRITE_PLAN_NOT_FOUND"
	PlanExpired    Code = "WRITE_PLAN_EXPIRED"
	PlanClosed     Code = "WRITE_PLAN_CLOSED"
	PlanClaimed    Code = "WRITE_PLAN_CLAIMED"
	AlreadyApplied Code = "WRITE_PLAN_ALREADY_APPLIED"
	PlanBlocked    Code = "WRITE_PLAN_BLOCKED"
	Conflict       Code = "WRITE_CONFLICT"
	TargetBusy     Code = "WRITE_TARGET_BUSY"
	PlanTampered   Code = "WRITE_PLAN_TAMPERED"
	PlanOutdated   Code = "WRITE_PLAN_OUTDATED"
	Duplicate      Code = "WRITE_DUPLICATE"
	NoChange       Code = "WRITE_NO_CHANGE"
	PolicyDenied   Code = "POLICY_DENIED"
	LedgerPaused   Code = "LEDGER_PAUSED"
	LedgerSealed   Code = "LEDGER_SEALED"
	Forbidden      Code = "FORBIDDEN"

	ApprovalRequired Code = "APPROVAL_REQUIRED"

	WriteUncertain     Code = "WRITE_UNCERTAIN"
	VerificationFailed Code = "WRITE_VERIFICATION_FAILED"
	WritePartial       Code = "WRITE_PARTIAL"
)

// CodesByExit lists every code under the exit status that it gives.
func CodesByExit() [][]Code {
	return [][]Code{
		1: {AuthFailed, NotFound, RemoteUnavailable, RateLimited, WriteRejected, WriteNotLanded,
			LedgerUnavailable, LedgerDamaged, LedgerFull, SandboxBlocked, Internal},
		2: {InputInvalid, SetupRequired, OperationNotAllowed, FieldNotAllowed, ScopeViolation},
		3: {PlanNotFound, PlanExpired, PlanClosed, PlanClaimed, AlreadyApplied, PlanBlocked, Conflict, TargetBusy,
			PlanTampered, PlanOutdated, Duplicate, NoChange, PolicyDenied, LedgerPaused, LedgerSealed, Forbidden},
		4: {ApprovalRequired},
		5: {WriteUncertain, VerificationFailed, WritePartial},
	}
}

// Exit is the process's exit status for this code.
func (c Code) Exit() int {
	for status, codes := range CodesByExit() {
		if slices.Contains(codes, c) {
			return status
		}
	}
	return 1
}

// Error is the one error that users see. Its hint says what to do next.
type Error struct {
	Code    Code     `json:"code"`
	Message string   `json:"message"`
	Hint    string   `json:"hint"`
	Details *Details `json:"details,omitempty"`

	// Unwritten is a connector's proof that a failed send wrote nothing: the
	// connection was never made, or the remote refused the request outright.
	// Without it a failed send is uncertain.
	Unwritten bool `json:"-"`
	// RetryAfter is how long the remote asked us to wait.
	RetryAfter time.Duration `json:"-"`
}

// Details are the facts behind an error, for programs.
type Details struct {
	PlanID ID    `json:"planId,omitempty"`
	Status State `json:"status,omitempty"`
	// BlockedBy is the plan that this one waits for.
	BlockedBy ID        `json:"blockedBy,omitempty"`
	Rule      string    `json:"rule,omitempty"`
	Receipt   *Receipt  `json:"receipt,omitempty"`
	Changes   []Change  `json:"changes,omitempty"`
	Problems  []Problem `json:"problems,omitempty"`
	// HTTPStatus is the status of the remote's reply.
	HTTPStatus int `json:"httpStatus,omitempty"`
	// Recheck says that another plan held the target during the check, and
	// that a new check may pass.
	Recheck bool `json:"recheck,omitempty"`
}

// Problem is one of the faults that a refusal lists.
type Problem struct {
	Code    Code     `json:"code,omitempty"`
	Step    int      `json:"step,omitempty"`
	Line    int      `json:"line,omitempty"`
	Field   string   `json:"field,omitempty"`
	Message string   `json:"message"`
	Choices []string `json:"choices,omitempty"`
}

// Errorf makes an error with a code and a message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// WithHint sets what to do next, and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithDetails sets the details, and returns e.
func (e *Error) WithDetails(d Details) *Error {
	e.Details = &d
	return e
}

// AsError finds the [Error] in err. Any other error becomes [Internal].
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: Internal, Message: err.Error(), Hint: "Run `planledger doctor`. If this goes on, please report it."}
}

// CodeOf is err's code, or "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return AsError(err).Code
}
