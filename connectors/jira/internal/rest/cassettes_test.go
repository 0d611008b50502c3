package rest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
)

// playing gives a client whose requests get a cassette's replies, in their order.
func playing(t *testing.T, name string) *rest.Client {
	t.Helper()
	data, err := os.ReadFile("../../../../../shared/data/jira/cassettes/" + name + ".json")
	if err != nil {
		t.Skip("the cassettes are not in ../shared/data/jira")
	}
	var cassette struct {
		Interactions []struct{ Response struct{ Body string } }
	}
	if err := json.Unmarshal(data, &cassette); err != nil {
		t.Fatal(err)
	}
	replies := make(chan string, len(cassette.Interactions))
	for _, i := range cassette.Interactions {
		replies <- i.Response.Body
	}
	close(replies)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-AUSERNAME", "ada")
		_, _ = w.Write([]byte(<-replies))
	}))
	t.Cleanup(server.Close)
	return newClient(t, rest.Config{BaseURL: server.URL, Access: connectors.Access{Token: "token"}})
}

func TestRecordedBoardsSprintsVersionsAndHistoriesParse(t *testing.T) {
	ctx := t.Context()
	want := func(got any, err error, text string) {
		t.Helper()
		if err != nil || fmt.Sprint(got) != text {
			t.Errorf("got %v and %v, want %s", got, err, text)
		}
	}
	board, err := playing(t, "board-board-recorded.cloud").Board(ctx, "3")
	want(board, err, "{3 AGL board scrum {AGL}}")
	boards, err := playing(t, "board-boards-recorded.datacenter").Boards(ctx, "")
	want(boards, err, "[{1 ENG board scrum {}}]")
	sprints, err := playing(t, "sprint-sprints-recorded.datacenter").Sprints(ctx, boards, rest.OpenStates)
	want(len(sprints), err, "1")
	sprint, err := playing(t, "sprint-sprint-active-recorded.cloud").Sprint(ctx, "1")
	want([]any{sprint.State, sprint.Board, sprint.End.UTC()}, err, "[active 3 2026-08-24 15:12:13 +0000 UTC]")
	versions, err := playing(t, "project-versions-recorded.datacenter").Versions(ctx, "ENG")
	want(versions, err, "[{10000 1.0 First release   false false}]")
	versions, err = playing(t, "project-versions-empty.cloud").Versions(ctx, "ENG")
	want(versions, err, "[]")
	histories, err := rest.Collect(playing(t, "issue-history-recorded.cloud").Histories(ctx, "AGL-2"))
	if want(len(histories), err, "10"); len(histories) == 10 {
		want(histories[4].Items[0].Former, nil, "AGL-1")
	}
}
