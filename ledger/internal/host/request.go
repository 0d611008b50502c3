package host

import (
	"reflect"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
)

// request is a client's batch of calls, and its answers so far.
type request struct {
	wire.Request
	msg     *nats.Msg
	caller  ledger.Caller
	answers []wire.Answer
}

// read decodes the message, or says why it is malformed. The ledger checks what each command holds.
func (r *request) read() *ledger.Error {
	data := r.msg.Data
	if tooManyCalls(data) || ledger.Unmarshal(data, &r.Request) != nil || !ledger.OneLine(data) ||
		len(r.Calls) == 0 || len(r.Calls) > wire.MaxCalls || slices.ContainsFunc(r.Calls, ambiguous) {
		const message = "a request is one line of JSON that holds 1 to %d calls, each of which asks for one thing"
		return ledger.Errorf(ledger.InputInvalid, message, wire.MaxCalls).WithHint("Use the planledger program as the client.")
	}
	return ledger.CheckText(hint.ActorVariable, r.Label, ledger.MaxNameBytes)
}

// tooManyCalls counts the calls of a large request without building them: an empty
// call is three bytes of JSON, and a few hundred in memory.
func tooManyCalls(data []byte) bool {
	var counted struct {
		Calls []struct{} `json:"calls"`
	}
	return len(data) > 1<<20 && (ledger.Unmarshal(data, &counted) != nil || len(counted.Calls) > wire.MaxCalls)
}

// ambiguous is true of a call that asks for two things, of which the host would do or answer only one.
func ambiguous(c wire.Call) bool {
	var command ledger.Command
	if c.Command != nil {
		command = *c.Command
	}
	c.Terse, command.ID = false, ""
	return fieldsSet(c) > 1 || fieldsSet(command) > 1
}

func fieldsSet[T any](of T) (n int) {
	value := reflect.ValueOf(of)
	for i := range value.NumField() {
		if !value.Field(i).IsZero() {
			n++
		}
	}
	return n
}
