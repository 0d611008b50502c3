package reads_test

import (
	"fmt"
	"testing"

	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
)

func TestTheHistoryOfManyIssuesIsThatOfEachAndTakesFewRequests(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		keys := s.addIssues(12)
		for i, key := range keys {
			s.AddComment(key, simulator.Comment{Author: "dana", Text: "Seen again.", Properties: simulator.Properties{"marker": []byte(`{}`)}})
			for n := range 30 * (i / 11) { // The last has more than come with it.
				s.Comment(key, fmt.Sprint("On order ", n))
			}
		}
		s.Reindex()
		s.Faults.Reset()
		all, err := s.History(t.Context(), keys, 50, "marker")
		if err != nil {
			t.Fatal(err)
		}
		if n := s.Faults.Counts().Requests; s.cloud() && n > 3 {
			t.Errorf("it took %d requests", n)
		}
		for i, key := range keys {
			one, err := s.History(t.Context(), []string{key}, 50, "marker")
			if err != nil {
				t.Fatal(err)
			}
			got := all.History[i]
			if string(ledger.MustJSON(got)) != string(ledger.MustJSON(one.History[0])) || len(got.Entries[1].Properties) != 1 {
				t.Errorf("among others, %s has %+v", key, got.Entries[1])
			}
		}
	})
}

func TestALongChangelogIsNotReadWholeForItsNewestEntries(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		key := s.addIssues(1)[0]
		for i := range 300 {
			s.Edit(key, "summary", fmt.Sprint("Version ", i))
		}
		s.Faults.Reset()
		list, err := s.History(t.Context(), []string{key}, 10, "marker")
		if err != nil {
			t.Fatal(err)
		}
		entries := list.History[0].Entries
		if n := s.Faults.Counts().Requests; n != 1 || len(entries) != 10 || entries[0].Changes[0].To != "Version 290" {
			t.Errorf("%d requests gave %s", n, ledger.MustJSON(entries))
		}
	})
}
