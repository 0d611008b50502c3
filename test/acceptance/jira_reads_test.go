package acceptance_test

import (
	"strings"
	"testing"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

// issuesRead is as much of a read's answer as these tests look at.
type issuesRead struct {
	Issues []struct {
		Summary  string
		Comments []struct{ Text string }
	}
	Meta struct {
		Complete bool
		Count    int
	}
}

func everyJiraRead() [][]string {
	return [][]string{
		{"jira", "search", "project = ENG", "--field", "Customer"}, {"jira", "context", "ENG-1", "ENG-2", "--field", "Customer"},
		{"jira", "full", "ENG-1", "--web-links"}, {"jira", "transitions", "ENG-1"}, {"jira", "fields"}, {"jira", "fields", "--key", "ENG-1"},
		{"jira", "history", "ENG-1"},
	}
}

func TestJiraReadsNeedNoHomeAndNoBoundProject(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	u.Run("jira", "search", "project = ENG").Fails(ledger.SetupRequired)
	u.Jira(jirasim.Options{})
	for _, args := range everyJiraRead() {
		if meta := programtest.Decode[issuesRead](u.With("JIRA_PROJECTS=").OK(args...)).Meta; !meta.Complete || meta.Count == 0 {
			t.Errorf("%v: %+v", args, meta)
		}
		u.With("JIRA_API_TOKEN=expired").Run(args...).Fails(ledger.AuthFailed)
	}
	requireText(t, u.OK("jira", "search", "project = ENG", "--limit", "3", "--text").Stdout, "3 of about 8 issues", "--cursor ")
	requireText(t, u.OK("jira", "context", "ENG-6", "ENG-99", "--text").Stdout, "is blocked by ENG-4", "Left out: ENG-99 does not exist")
	u.Run("jira", "full", "ENG-99").Fails(ledger.NotFound)
	requireNoHome(t, u)
}

func TestControlCharactersInJiraNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	const hostile = "a\x1b]0;title\x07\x1b[2J\u009b31m\u202ez"
	for _, deployment := range []jirasim.Deployment{jirasim.Cloud, jirasim.DataCenter} {
		setup := jirasim.SampleSetup()
		setup.Users[1].DisplayName = hostile
		setup.Fields = append(setup.Fields, jirasim.CustomField{ID: "customfield_10099", Name: hostile, Type: "select", Options: []string{hostile}})
		u := programtest.New(t)
		sim := u.Jira(jirasim.Options{Deployment: deployment, Setup: setup, Flip: []jirasim.Assumption{jirasim.StrictShortText}})
		sim.SeedSample()
		for _, field := range []string{"summary", "description", "labels", "Customer"} {
			sim.Edit("ENG-1", field, hostile)
		}
		sim.Link("ENG-1", "Blocks", "ENG-2")
		sim.Comment("ENG-1", hostile)
		sim.Attach("ENG-1", hostile, 1)
		for _, args := range everyJiraRead() {
			for _, form := range []string{"--text", "--json"} {
				out := u.OK(append(args, form)...).Stdout
				if strings.ContainsFunc(out, func(r rune) bool { return terminal.Unsafe(r) && r != '\n' }) || !strings.Contains(out, "]0;title") {
					t.Errorf("%v %s gave %q", args, form, out)
				}
			}
		}
		if got := programtest.Decode[issuesRead](u.OK("jira", "full", "ENG-1")).Issues[0].Summary; got != hostile {
			t.Errorf("JSON changed the summary to %q", got)
		}
	}
}

func TestIdentifiersAreReadBackWithEveryUnderscore(t *testing.T) {
	t.Parallel()
	const typed = "Set `max_retry_count` and JOB_QUEUE_NAME"
	for deployment, want := range map[jirasim.Deployment]string{
		jirasim.Cloud: typed, jirasim.DataCenter: "Set {{max_retry_count}} and JOB_QUEUE_NAME",
	} {
		u := programtest.New(t)
		u.Jira(jirasim.Options{Deployment: deployment})
		u.OK("apply", u.Plan("comment.add", "ENG-1", "text="+typed))
		if got := programtest.Decode[issuesRead](u.OK("jira", "full", "ENG-1")).Issues[0].Comments[0].Text; got != want {
			t.Errorf("%s gave %q", deployment, got)
		}
	}
}
