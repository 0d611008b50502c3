package reads

import (
	"context"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// Matching gives the key of every issue that a query matches, for a write to each. Where a search would give a part
// and a note, this fails.
func (r *Reader) Matching(ctx context.Context, jql string, most int) ([]string, error) {
	var meta Meta
	// One more than the most shows that there are too many, even on a site whose last page has a cursor.
	found, err := r.findChecked(ctx, jql, rest.View{Fields: []string{"project"}}, most+1, "", &meta)
	switch {
	case err != nil:
		return nil, err
	case len(found.issues) > most:
		return nil, ledger.Errorf(ledger.InputInvalid, "the query matches more than %d issues, which is the most for one change set", most).
			WithHint("Nothing was planned. Narrow the query.")
	case found.stuck || found.cut || found.next != "" || len(found.issues) < found.total:
		return nil, ledger.Errorf(ledger.RemoteUnavailable, "Jira did not list all of the query's matches").
			WithHint("Nothing was planned. Try again, or narrow the query.")
	case len(meta.Omitted) > 0:
		return nil, ledger.Errorf(ledger.InputInvalid, "%s", strings.Join(meta.Omitted, " ")).
			WithHint("Nothing was planned. Try the query with `planledger jira search`, and correct it.")
	}
	return mapSlice(found.issues, func(issue *rest.Issue) string { return issue.Key }), nil
}
