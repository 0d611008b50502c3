package reads_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira/internal/reads"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

func failure[T any](_ T, err error) error { return err }

func (s site) always(path string, f fault.Fault) {
	s.Faults.Add(fault.Rule{Match: fault.Match{Path: path}, Times: fault.Always, Fault: f})
}

func TestAnUnknownNameInAQueryIsJirasComplaint(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		english := strings.HasSuffix(t.Name(), "false")
		for jql, name := range map[string]string{
			"nosuchfield = 1": "nosuchfield", "project = ENG ORDER BY nosuchfield": "nosuchfield", "assignee = nobody": "nobody",
			"project = NOPE": "NOPE", "project = ENG AND status = Shipped": "Shipped",
		} {
			if !english {
				name = "abgelehnt"
			}
			for _, limit := range []int{50, 500} {
				wantError(t, failure(s.Search(t.Context(), reads.SearchRequest{JQL: jql, Limit: &limit})), ledger.InputInvalid, name)
			}
		}
		for _, jql := range []string{"assignee in (dana, nobody)", "project = ENG AND assignee != nobody", "key = ENG-3 or assignee = nobody"} {
			some := must(s.Search(t.Context(), reads.SearchRequest{JQL: strings.Replace(jql, "dana", `"Dana Whitfield"`, 1)}))
			if wantOmitted(t, some.Meta, "Jira says"); len(some.Issues) == 0 {
				t.Errorf("%s matched nothing", jql)
			}
		}
	})
}

func TestTheHintOfARefusedQueryFitsTheMistake(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		for jql, want := range map[string]string{
			"checkout": "text ~", "assignee = me": "currentUser()", "status = To Do": "needs quotes", "assignee = meg": "Correct what",
		} {
			if e := ledger.AsError(failure(s.Search(t.Context(), reads.SearchRequest{JQL: jql}))); !strings.Contains(e.Hint, want) {
				t.Errorf("%s: no %q in %q", jql, want, e.Hint)
			}
		}
	})
}

func TestCloudIsAskedAboutAQueryOnlyWhereTheMatchesDoNotVouchForIt(t *testing.T) {
	t.Parallel()
	s := start(t, simulator.Options{})
	for jql, want := range map[string]int{"project = ENG AND type = Bug ORDER BY key": 1, "labels = none": 2, "project in (ENG)": 2} {
		s.Faults.Reset()
		if got := must(s.Search(t.Context(), reads.SearchRequest{JQL: jql})); !got.Meta.Complete || s.Faults.Counts().Requests != want {
			t.Errorf("%s: %+v after %d requests", jql, got.Meta, s.Faults.Counts().Requests)
		}
	}
	s.always("/jql/parse", fault.Fault{Kind: fault.Impersonate, Body: `{"message":"blocked"}`})
	wantOmitted(t, must(s.Search(t.Context(), reads.SearchRequest{JQL: "nosuchfield = 1"})).Meta, "could not be checked")
}

func TestAnIssuesEditScreenIsWhole(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		var ids []string
		for _, f := range must(s.Fields(t.Context(), reads.FieldsRequest{Key: "eng-1"})).Fields {
			ids = append(ids, f.ID)
		}
		for _, want := range []string{"summary", "labels", "priority", "customfield_10016"} {
			if !strings.Contains(fmt.Sprint(ids), want) {
				t.Errorf("no %s in %v", want, ids)
			}
		}
		wantError(t, failure(s.Fields(t.Context(), reads.FieldsRequest{Key: "ENG-99"})), ledger.NotFound, "ENG-99")
	})
}

func TestAnEpicHasItsChildrenInAnyLanguage(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		s.Translate("Epic", "Эпик")
		s.Translate("Done", "Готово")
		s.Link("ENG-8", "Blocks", "ENG-6")
		got := must(s.Context(t.Context(), keys("ENG-3", "ENG-6", "ENG-1")))
		wantJSON(t, []any{got.Issues[0].Type, len(got.Issues[0].Children), got.Issues[1].BlockedBy, got.Issues[2].Children, got.Meta.Complete},
			`["Эпик",2,["ENG-4"],null,true]`)
	})
}

func TestBlockersAreKnownInOtherLanguages(t *testing.T) {
	t.Parallel()
	for inward, blocks := range map[string]bool{
		"заблокирована": true, "wird blockiert von": true, "est bloqué par": true, "にブロックされている": true, "被阻塞": true,
		"wordt geblokkeerd door": true, "дублируется": false, "is unblocked by": false, "blocks": false,
	} {
		s := start(t, simulator.Options{})
		s.always("/issue/ENG-1", fault.Fault{Kind: fault.Impersonate, Body: `{"id":"1","key":"ENG-1","fields":{"issuelinks":[` +
			`{"id":"2","type":{"name":"X","inward":"` + inward + `"},"inwardIssue":{"id":"3","key":"ENG-2"}}]}}`})
		if got := must(s.Context(t.Context(), keys("ENG-1"))).Issues[0].BlockedBy; (len(got) == 1) != blocks {
			t.Errorf("%s: blocked by %v", inward, got)
		}
	}
}

func TestAHiddenIssueIsLikeAMissingOne(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		s.MoveToProject("ENG-6", "HR")
		got := must(s.Full(t.Context(), full("ENG-1", "ENG-6")))
		wantJSON(t, []any{keysOf(got), got.Meta.Missing}, `[["ENG-1"],["ENG-6"]]`)
		for _, err := range []error{
			failure(s.Context(t.Context(), keys("ENG-6"))),
			failure(s.Transitions(t.Context(), "ENG-6")),
			failure(s.Fields(t.Context(), reads.FieldsRequest{Key: "ENG-6"})),
		} {
			wantError(t, err, ledger.NotFound, "ENG-6 does not exist, or this account may not see it")
		}
	})
}

func TestAKeyMayHoldSeveralHyphens(t *testing.T) {
	t.Parallel()
	setup := simulator.SampleSetup()
	setup.Projects[0].Key, setup.Boards = "K4-120", nil
	s := start(t, simulator.Options{Deployment: simulator.DataCenter, Setup: setup})
	key := s.Add(simulator.Seed{Project: "K4-120"})
	for _, typed := range []string{"k4-120-1", s.URL + "/browse/" + key, s.URL + "/browse/" + key + ").", s.URL + "/b?selectedIssue=" + key} {
		got, err := s.Context(t.Context(), keys(typed))
		if err != nil {
			t.Fatal(err)
		}
		wantJSON(t, keysOf(got), `["K4-120-1"]`)
	}
	must(s.Fields(t.Context(), reads.FieldsRequest{Project: "k4-120", IssueType: "Task"}))
	for _, typed := range []string{"K4--1", "K4-120-", "-K4-1", "K4-1-x", "4-120-1", "K4/x-1"} {
		wantError(t, failure(s.Context(t.Context(), keys(typed))), ledger.InputInvalid)
	}
}

// Each read is made once for every request that it sends, and a proxy answers that one.
func TestAProxysAnswerIsNeverACompleteOne(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		many := s.addIssues(20)
		s.addComments("ENG-3", 101)
		s.Faults.SetLogging(true)
		ctx := t.Context()
		fresh := func() *reads.Reader { return readerOf(t, s.URL, s.Email, simulator.Token) }
		for name, read := range map[string]func(*reads.Reader) error{
			"search": func(r *reads.Reader) error { return failure(r.Search(ctx, reads.SearchRequest{JQL: bulk})) },
			"long search": func(r *reads.Reader) error {
				return failure(r.Search(ctx, reads.SearchRequest{JQL: bulk, Limit: new(500)}))
			},
			"context": func(r *reads.Reader) error { return failure(r.Context(ctx, keys(many...))) },
			"full": func(r *reads.Reader) error {
				return failure(r.Full(ctx, reads.FullRequest{ContextRequest: keys("ENG-3"), WebLinks: true}))
			},
			"transitions": func(r *reads.Reader) error { return failure(r.Transitions(ctx, "ENG-1")) },
			"edit screen": func(r *reads.Reader) error { return failure(r.Fields(ctx, reads.FieldsRequest{Key: "ENG-1"})) },
			"create screen": func(r *reads.Reader) error {
				return failure(r.Fields(ctx, reads.FieldsRequest{Project: "ENG", IssueType: "Bug"}))
			},
		} {
			s.Faults.Reset()
			if err := read(fresh()); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			for _, asked := range s.Faults.Log(fault.Match{}) {
				for _, answer := range []fault.Fault{
					{Body: `{"message":"blocked"}`}, {Body: `{"id":"req-7","total":0,"name":"blocked"}`}, {Body: "null"},
					{Status: http.StatusAccepted}, {Status: http.StatusNotFound, Body: "<html>No route</html>"},
				} {
					answer.Kind = fault.Impersonate
					s.Faults.Choose(func(r fault.Request) fault.Fault {
						if r.Path == asked.Path {
							return answer
						}
						return fault.Fault{}
					})
					if err := read(fresh()); ledger.CodeOf(err) != ledger.RemoteUnavailable {
						t.Errorf("%s, with %d %s for %s: %v", name, answer.Status, answer.Body, asked.Path, err)
					}
					s.Faults.Heal()
				}
			}
		}
	})
}
