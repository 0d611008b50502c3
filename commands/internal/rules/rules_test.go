package rules_test

import (
	"strings"
	"testing"

	"github.com/planledger/planledger/commands/internal/rules"
	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/connectors/jira"
	"github.com/planledger/planledger/ledger"
)

func refusal(l rules.Ledger, text string) string {
	drivers := ledger.Drivers{{Operations: append(jira.Operations(), ledger.Operation{Name: "run.queue"})}}
	l.Writes, l.Bound = append(l.Writes, rules.Write{Operation: "run.queue"}), []string{"ENG", "OPS"}
	for _, op := range jira.Operations() {
		fields, custom := jira.PolicyFields(op.Name)
		l.Writes = append(l.Writes, rules.Write{Operation: op.Name, Fields: fields, Custom: custom, ByKey: true})
	}
	if _, err := userfile.Policy(userfile.File{Name: "policy.yaml", Text: text}, drivers, l.Check); err != nil {
		return err.Error()
	}
	return ""
}

func expect(t *testing.T, l rules.Ledger, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got := refusal(l, text); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

func deny(conditions string) string { return "rules: [{effect: deny, " + conditions + "}]" }

func TestARuleThatCannotMatchIsRefused(t *testing.T) {
	expect(t, rules.Ledger{Actors: []string{"alex"}}, map[string]string{
		deny("field: sumary"):                               `line 1: rules[0].field: "sumary" is no field`,
		deny("field: [labels, prio]"):                       `"prio" is no field`,
		deny("field: Story Points"):                         "must be listed in fields",
		deny("field: summary, operation: comment.*"):        "(choices: comment)",
		deny("field: worklog, status: Done"):                `"worklog" is no field`,
		deny("status: Done, operation: run.queue"):          "rules[0].status",
		deny("status: ''"):                                  "rules[0].status: has an empty name",
		deny("project: ENG OPS"):                            "write [ENG, OPS]",
		deny("project: eng ops"):                            "would be one name",
		deny("project: ENG."):                               "can be no project",
		deny("project: ENG|OPS"):                            "can be no project",
		deny("project: Web Shop, field: labels"):            "is no project's key",
		deny("actor: claude"):                               "labels are never judged (choices: alex)",
		deny("actor: '*-agent'"):                            "matches nobody",
		deny("stepsOver: 10000"):                            "rules[0].stepsOver",
		"caps: [{actor: claude, writes: 1, per: 1h}]":       "caps[0].actor",
		"caps: [{actor: [], writes: 1, per: 1h}]":           "caps[0].actor: is an empty list",
		"fields: [customfield_1]\n" + deny("field: sumary"): "is no field",
		"rules:\n- {effect: approve}\n- {effect: deny}":     "line 3: rules[1]: is never reached",
		"rules: [{effect: allow, project: E*}, {effect: deny, project: ENG, field: labels}]": "rules[1]: is never reached",

		deny("field: [Summary, '*versions', status, worklog, issueType]"):        "",
		deny("project: [K4-120, Web Shop, '*NG'], actor: '*LE*'"):                "",
		deny("project: WEB SHOP, operation: run.*"):                              "",
		"fields: [Story Points]\n" + deny("field: [story*, customfield_12]"):     "",
		"fields: [customfield_12]\n" + deny("field: Story Points"):               "",
		"rules: [{effect: allow, project: ENG}, {effect: deny, project: E*}]":    "",
		"rules: [{effect: deny, stepsOver: 9}, {effect: approve, stepsOver: 2}]": "",
	})
}

func TestOnATeamAnActorIsAMemberOrAPattern(t *testing.T) {
	expect(t, rules.Ledger{Team: true, Actors: []string{"ada"}}, map[string]string{
		deny("actor: [ada, '*-agent']"): "",
		deny("actor: claude"):           "matches no member",
		deny("actor: '*@acme.example'"): "matches no member",
	})
}

func TestAnAddedConnectorMayHaveAnyField(t *testing.T) {
	expect(t, rules.Ledger{Writes: []rules.Write{{Operation: "banner.set", Unknown: true}}}, map[string]string{
		deny("field: text"):   "",
		deny("field: sumary"): "is no field",
	})
}

func TestPolicysOtherSectionsAreChecked(t *testing.T) {
	expect(t, rules.Ledger{}, map[string]string{
		"automation: [jira-bot, '557058:f58131cb']\nsecrets: {patterns: [{name: acme, regex: 'acme_\\w+'}], allow: jwt}": "",

		"automation: jira-bot, scripts":                    "automation: \"jira-bot, scripts\" would be one name",
		"automation: ['*-bot']":                            "automation[0]: takes no *",
		"secrets:\n  patterns: [{name: a, regex: '(?=x'}]": "line 2: secrets.patterns[0].regex: is not a regular expression",
		"secrets:\n  patterns: [{regex: 'x+'}]":            "secrets.patterns[0].name",
		"secrets:\n  patterns: [{name: a, regex: 'x*'}]":   "must not match empty text",
	})
}
