package cli

import (
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"github.com/planledger/planledger/commands/internal/agents"
	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/connectors/jira/simulator"
)

func TestAuthKeepsOnlyATokenThatWorks(t *testing.T) {
	keyring.MockInit()
	sim := simulator.Start(simulator.Options{})
	defer sim.Close()
	process := settings.Process{Dir: t.TempDir(), Environ: []string{"PLANLEDGER_HOME=" + t.TempDir(), "JIRA_BASE_URL=" + sim.URL, "JIRA_EMAIL=" + sim.Email}}
	for _, step := range []struct {
		line, stdin, want string
		exit              int
	}{
		{"auth login", simulator.Token, "--token-stdin", 2},
		{"auth login " + simulator.Token, "", "never an argument", 2},
		{"auth login --token-stdin", "stale", "AUTH_FAILED", 1},
		{"auth status", "", "there is no token", 2},
		{"auth login jira --token-stdin", "\ufeff" + simulator.Token + "\r\n", `"account"`, 0},
		{"auth status", "", "token from keychain", 0},
		{"setup --jira-projects ENG", "", "OS keychain", 0},
		{"auth logout", "", `"removed":true`, 0},
		{"auth status", "", "there is no token", 2},
	} {
		var out strings.Builder
		exit := Run(t.Context(), app.New(settings.Load(process)), Streams{In: strings.NewReader(step.stdin), Out: &out, Err: &out}, strings.Fields(step.line))
		if got := out.String(); exit != step.exit || !strings.Contains(got, step.want) || strings.Contains(got, simulator.Token) {
			t.Fatalf("%s: exit %d from %s", step.line, exit, got)
		}
	}
}

func TestCompletion(t *testing.T) {
	drivers := app.New(settings.Load(settings.Process{})).Drivers
	for line, want := range map[string]string{
		"comp":                               "completion",
		"auth ":                              "login logout status",
		"--json ado logs ":                   "list get",
		"auth login ":                        "jira ado",
		"approve ID --n":                     "--note",
		"setup --agent c":                    "claude-code codex cursor",
		"list --state=q":                     "--state=queued",
		"list --state=un":                    "--state=uncertain",
		"list --operation run.q":             "run.queue",
		"jira write-plan --operation run":    "",
		"jira write-plan --operation link.a": "link.add",
		"policy set ":                        "",
		"sandbox -- --":                      "",

		"jira plan mo":                 "move",
		"jira plan comment.":           "comment.add comment.update comment.delete",
		"jira plan edit ":              "",
		"jira plan edit ENG-1 pr":      "priority=",
		`jira plan log ENG-1 "1h 5m" `: "",

		"jira write-plan --operation=worklog.add --set ti": "timeSpent=",
	} {
		var got []string
		for _, e := range (completer{drivers: drivers}).complete("planledger " + line) {
			got = append(got, e.term)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, and not %q", line, got, want)
		}
	}
}

func TestTheSkillNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	for line := range strings.Lines(agents.Skill) {
		if rest, ok := strings.CutPrefix(line, "planledger "); ok {
			// Quoted values fall apart here, so only the count of arguments may be wrong.
			l := splitLine(Commands(builtIn()), strings.Fields(rest))
			if l.command == nil || l.fault != nil && !strings.Contains(l.fault.Message, "the argument") {
				t.Errorf("%s: %v", line, l.fault)
			}
		}
	}
}
