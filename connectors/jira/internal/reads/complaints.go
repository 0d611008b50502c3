package reads

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// alternatives finds the operators under which a query matches issues although one of its values does not exist.
// Without them, any match shows that Jira knew every name.
var alternatives = regexp.MustCompile(`(?i)\b(or|in|not)\b|[!|]`)

var (
	operator = regexp.MustCompile(`(?i)[=~<>]|\b(in|is|was|changed|order)\b`)
	bareMe   = regexp.MustCompile(`(?i)[=(,]\s*["']?me["']?(\s|[,)]|$)`)
)

// queryHint is the next step for a query that Jira has refused.
func queryHint(jql string) string {
	switch {
	case !operator.MatchString(jql):
		return "The query must be JQL. To search for words, write it as `text ~ 'some words'`."
	case bareMe.MatchString(jql):
		return "In JQL, write currentUser() in place of me."
	}
	return "Correct what Jira names, and try again. A value with spaces needs quotes, as in `status = 'To Do'`. " +
		"`planledger jira fields` lists the site's fields."
}

// findChecked is [Reader.find] for a query that a person typed. A name that Jira does not know is an error if nothing
// matched, and else a note.
func (r *Reader) findChecked(
	ctx context.Context, jql string, view rest.View, limit int, cursor string, meta *Meta,
) (matches, error) {
	ask := sync.OnceValues(func() ([]string, error) { return r.client.Complaints(ctx, jql) })
	doubtful := r.client.Cloud() && alternatives.MatchString(jql)
	var beside sync.WaitGroup
	defer beside.Wait()
	if doubtful {
		beside.Go(func() { _, _ = ask() }) // the answer is taken below
	}
	found, err := r.find(ctx, jql, view, limit, cursor)
	if err != nil {
		e := ledger.AsError(err)
		if e.Code == ledger.InputInvalid && e.Details != nil && e.Details.HTTPStatus == http.StatusBadRequest && cursor == "" {
			return found, e.WithHint("%s", queryHint(jql))
		}
		return found, err
	}
	complaints, none := found.warnings, len(found.issues) == 0 && cursor == ""
	if doubtful || r.client.Cloud() && none {
		if complaints, err = ask(); err != nil {
			meta.omit("The query could not be checked, and a name that Jira does not know matches nothing: %s",
				ledger.AsError(err).Message)
		}
	}
	switch said := r.client.Redact(strings.Join(complaints, " ")); {
	case said == "":
	case none:
		return found, ledger.Errorf(ledger.InputInvalid, "Jira found fault with the query: %s", said).WithHint("%s", queryHint(jql))
	default:
		meta.omit("Part of the query may have matched nothing by mistake. Jira says: %s", said)
	}
	return found, nil
}
