package acceptance_test

import (
	"strconv"
	"strings"
	"testing"

	adosim "github.com/planledger/planledger/connectors/azuredevops/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestNoErrorRepeatsASecretArgument(t *testing.T) {
	t.Parallel()
	u, _ := jiraUser(t)
	for _, line := range []string{
		"", "show", "plan", "policy check", "list --since", "list --limit", "list --state", "jira context", "audit verify",
		"jira write-plan --operation", "jira write-plan --operation comment.add --key ENG-1 --set text=Hi --ttl",
	} {
		for _, value := range []string{programtest.MadeUpCreds, programtest.MadeUpToken} {
			out := u.Run(append(strings.Fields(line), value)...)
			if programtest.RequireNoMadeUpSecret(t, "an argument", out); out.Exit == 0 {
				t.Errorf("no error from %s", out)
			}
		}
	}
	requireText(t, u.Run("show", someID).Fails(ledger.PlanNotFound).Message, someID)
}

func TestPolicyIsHeldToThisLedgerAndGovernsNotes(t *testing.T) {
	t.Parallel()
	u, _ := jiraUser(t)
	for _, rule := range []string{"field: sumary", "project: ENG OPS", "actor: only-a-label"} {
		file := u.Write("bad.yaml", "rules: [{effect: deny, "+rule+"}]")
		u.Run("policy", "check", file).Fails(ledger.InputInvalid)
		u.Person("policy", "set", file, "--json").Wait().Fails(ledger.InputInvalid)
	}
	requireText(t, u.Run("pause", "--note", "password: hunter2").Fails(ledger.InputInvalid).Message, "the note", `"password"`)

	u.SetPolicy("automation: [jira-bot]\nsecrets: {allow: [hunter2], patterns: [{name: acme, regex: 'acme_\\w+'}]}")
	u.SetPolicy(u.OK("policy", "show", "--text").Stdout)
	requireText(t, u.OK("policy", "show").Stdout, `"automation":["jira-bot"]`)
	requireText(t, u.Run("pause", "--note", "acme_1").Fails(ledger.InputInvalid).Message, `"acme"`)
	u.OK("pause", "--note", "password: hunter2")
}

func TestAPipelinesVariablesAndLogsShowNoSecret(t *testing.T) {
	u, sim := adoUser(t, adosim.Options{})
	for _, variable := range []string{"conn=Server=x;Password=X", "dbPassword=swordfish"} {
		refusal := u.Run("ado", "run", "queue", "--pipeline", "10", "--variable", variable).Fails(ledger.InputInvalid)
		requireText(t, refusal.Message, "the input (variables.", `"password"`)
	}
	const kept = "error: PublicKeyToken=adb9793829ddae60 has an unexpected token='}'"
	run := sim.AddRun(adosim.Run{Pipeline: adosim.SampleCI, Stages: []adosim.Stage{{Identifier: "Build", Jobs: []adosim.Job{{
		Name: "Job", Tasks: []adosim.Task{{Name: "Make", Result: adosim.Failed, Log: adosim.TaskLog("Make",
			"password: HIDDEN1", `"clientSecret": "HIDDEN2"`, "login --password HIDDEN3", "Uid=a;Pwd=HIDDEN4", "https://HIDDEN5@host/r",
			"-----BEGIN PRIVATE KEY-----", "HIDDEN6"+programtest.MadeUpToken, "HIDDEN7=", "-----END PRIVATE KEY-----", kept)}},
	}}}}})
	for _, line := range []string{"logs --task-name Make", "diagnose"} {
		out := u.OK(adoLine(line, strconv.Itoa(run))...)
		if requireText(t, out.Stdout, kept); strings.Contains(out.Stdout, "HIDDEN") {
			t.Errorf("a secret is in %s", out)
		}
	}
}

func TestAColleaguesSecretIsNeverStored(t *testing.T) {
	t.Parallel()
	u, sim := jiraUser(t)
	sim.Edit("ENG-1", "description", "Sign in with "+programtest.MadeUpSeed)
	sim.Edit("ENG-2", "summary", "Revoke "+programtest.MadeUpSeed)
	for place, args := range map[string][]string{
		"the description of ENG-1": programtest.PlanArgs("description.update", "ENG-1", "replace=Done."),
		"the summary of ENG-2":     programtest.PlanArgs("field.update", "ENG-2", "summary=Hi"),
	} {
		requireText(t, u.Run(args...).Fails(ledger.InputInvalid).Message, place, `"nats-seed"`, "take it out there")
	}
	u.OK("apply", u.Plan("comment.add", "ENG-1", "text=Please take the key out."))
	u.OK("apply", u.Plan("description.update", "ENG-1", "append=Done."))
	u.OK("apply", u.Plan("comment.add", "ENG-2", "text=Hi"))
	programtest.RequireNoMadeUpSecret(t, "an issue", u.OK("audit", "export"))
}
