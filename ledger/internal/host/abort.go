package host

import (
	"errors"
	"runtime/debug"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
)

// abortedRequest is a request that failed half-way, and may have left the host's memory wrong.
// The host refuses that request, reloads, and tells the other clients of the commit to repeat theirs.
type abortedRequest struct {
	request *request
	refusal *ledger.Error
}

func (p *abortedRequest) Error() string {
	return "a request was refused half-way: " + p.refusal.Message
}

// catchPanic runs work for one request. If it panics or aborts, the error names that request.
func (h *Host) catchPanic(r *request, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &abortedRequest{refusal: h.panicked(cause)}
		}
		if aborted, ok := errors.AsType[*abortedRequest](err); ok {
			aborted.request = r
		}
	}()
	return work()
}

// panicked is always a bug of ours, since validation refuses a malformed request.
func (h *Host) panicked(cause any) *ledger.Error {
	h.Log.Error("recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
	return ledger.Errorf(ledger.Internal, "the ledger's host met a bug while it served the request; its log has the details").
		WithNext(hint.Report)
}

// errorFor gives the error to send for a request whose commit has failed.
func (r *request) errorFor(failure error) error {
	if aborted, ok := errors.AsType[*abortedRequest](failure); ok && aborted.request == r {
		return aborted.refusal
	}
	return errAgain
}

func tooLarge(e ledger.Entry) *abortedRequest {
	return &abortedRequest{refusal: ledger.Errorf(ledger.InputInvalid, "the event %s would have %d bytes, and the limit is %d", e.Type, len(e.Data), eventBytes).
		WithHint("Shorten the input, or split it into several requests.")}
}
