package cli

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/planledger/planledger/ledger"
)

// maxPiped has room for the JSON of the largest change set.
const maxPiped = 128 << 20

// ids is the arguments, with those that stdin names in place of a "-".
func (c *Call) ids() ([]string, error) {
	at := slices.Index(c.Args, "-")
	if at < 0 {
		return c.Args, nil
	}
	f, err := c.ReadFile("-", maxPiped)
	if err != nil {
		return nil, err
	}
	ids, err := idsIn(f.Text)
	if err == nil && len(ids) == 0 {
		err = ledger.Errorf(ledger.InputInvalid, "standard input names no plan").WithHint(pipeHint)
	}
	return slices.Concat(c.Args[:at], ids, c.Args[at+1:]), err
}

const pipeHint = "Pipe in ids, or the JSON that planning prints."

// idsIn reads bare ids, or JSON documents one after another.
func idsIn(text string) (ids []string, _ error) {
	if text = strings.TrimSpace(text); strings.IndexAny(text, `{["`) != 0 {
		return strings.Fields(text), nil
	}
	for documents := json.NewDecoder(strings.NewReader(text)); ; {
		var named namedPlans
		err := documents.Decode(&named)
		if refusal, ours := errors.AsType[*ledger.Error](err); ours {
			return nil, refusal
		} else if errors.Is(err, io.EOF) {
			return ids, nil
		} else if err != nil {
			return nil, ledger.Errorf(ledger.InputInvalid, "standard input is not a plan's JSON: %v", err).WithHint(pipeHint)
		}
		ids = append(ids, named...)
	}
}

// namedPlans is the ids in an id, a plan, a page of plans, or a list of those. Nothing else of a plan is read: what is
// sent comes from the ledger.
type namedPlans []string

func (n *namedPlans) UnmarshalJSON(data []byte) error {
	var (
		id    string
		items []namedPlans
		plan  struct {
			PlanID string        `json:"planId"`
			Plans  *namedPlans   `json:"plans"`
			Cursor string        `json:"cursor"`
			Error  *ledger.Error `json:"error"`
		}
	)
	switch data[0] {
	case '"':
		err := json.Unmarshal(data, &id)
		*n = namedPlans{id}
		return err
	case '[':
		err := json.Unmarshal(data, &items)
		*n = slices.Concat(items...)
		return err
	}
	switch err := json.Unmarshal(data, &plan); {
	case err != nil:
		return err
	case plan.PlanID != "":
		*n = namedPlans{plan.PlanID}
	case plan.Cursor != "":
		return ledger.Errorf(ledger.InputInvalid, "standard input holds only a part of a list").WithHint("Raise the list's --limit.")
	case plan.Plans != nil:
		*n = *plan.Plans
	case plan.Error != nil && plan.Error.Code != "":
		// The pipe has hidden it from the user, and its code says whether a write may have been made.
		plan.Error.Message = "the command before the pipe failed: " + plan.Error.Message
		return plan.Error
	default:
		return errors.New("it has no planId")
	}
	return nil
}
