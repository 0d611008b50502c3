package azuredevops

import (
	"cmp"
	"encoding/base64"
	"strconv"

	"github.com/planledger/planledger/connectors/azuredevops/internal/diagnosis"
	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// How many entries a list has unless it is asked for more, and at most.
const (
	DefaultRuns      = 20
	DefaultPipelines = 200
	DefaultRecords   = 200
	MaxLimit         = 100_000
)

// Paging asks for part of a list.
type Paging struct {
	Limit  int    `json:"limit,omitempty" doc:"The most entries to give." help:"list at most N"`
	Cursor string `json:"cursor,omitempty" doc:"meta.cursor of the part before." help:"continue from the CURSOR that the last part gave"`
}

// Meta says whether a result is all that there is, and how to get the rest.
type Meta struct {
	Complete bool   `json:"complete"`
	Total    int    `json:"total,omitempty"`
	Cursor   string `json:"cursor,omitempty"`
	Note     string `json:"note,omitempty"`
}

const moreNote = "There is more. Repeat the command with this cursor, or with a higher limit."

func (p Paging) window(limit int) (rest.Window, error) {
	if p.Limit < 0 || p.Limit > MaxLimit {
		return rest.Window{}, ledger.Errorf(ledger.InputInvalid, "the limit %d is not between 1 and %d", p.Limit, MaxLimit).
			WithHint("Read a longer list in parts, with --cursor.")
	}
	cursor, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil {
		return rest.Window{}, p.badCursor()
	}
	return rest.Window{Limit: cmp.Or(p.Limit, limit), Cursor: string(cursor)}, nil
}

func (p Paging) badCursor() error {
	return ledger.Errorf(ledger.InputInvalid, "%q is not a cursor of this list", p.Cursor).WithHint("Use meta.cursor as it was given.")
}

// cursorOf needs no quotes in any shell, whatever the server put in its token.
func cursorOf(token string) string { return base64.RawURLEncoding.EncodeToString([]byte(token)) }

// slice pages a list that the server gives whole.
func slice[T any](all []T, p Paging, limit int) ([]T, Meta, error) {
	w, err := p.window(limit)
	start := idOf(w.Cursor)
	if err == nil && w.Cursor != "" && start == 0 {
		err = p.badCursor()
	}
	if err != nil {
		return nil, Meta{}, err
	}
	end := min(start+w.Limit, len(all))
	meta := Meta{Complete: end == len(all), Total: len(all)}
	if !meta.Complete {
		meta.Cursor, meta.Note = cursorOf(strconv.Itoa(end)), moreNote
	}
	return all[min(start, end):end], meta, nil
}

// metaOf describes the pages that were read. A later page that failed leaves a list that says so.
func metaOf[T any](page rest.Page[T], err error) (Meta, error) {
	switch {
	case err != nil && (len(page.Items) == 0 || isBadToken(err)):
		return Meta{}, err
	case err != nil:
		return Meta{Cursor: cursorOf(page.Cursor), Note: "The list stops early: " + ledger.AsError(err).Message}, nil
	case page.Cursor != "":
		return Meta{Cursor: cursorOf(page.Cursor), Note: moreNote}, nil
	}
	return Meta{Complete: true}, nil
}

// shorten cuts text to at most limit bytes and an ellipsis.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:diagnosis.SafeCut(text, limit)] + "…"
}
