package simulator_test

import (
	"testing"

	"github.com/planledger/planledger/connectors/jira/simulator"
)

func TestCloudComplainsOfUnknownNamesOnlyWhenAsked(t *testing.T) {
	c := cloud(t)
	c.search("project = ENG or nope = 1", "").has("issues.#=0", "isLast=true")
	c.search("assignee = nobody", "").has("issues.#=0", "warningMessages=absent")
	const queries = `{"queries":["nope = 1","assignee = nobody","project =","project = ENG"]}`
	c.do(200, "POST jql/parse?validation=warn "+queries).
		has("queries.*.errors.#=1 absent 1 absent", "queries.*.warnings.#=0 1 0 absent")
	c.do(200, "POST jql/parse?validation=strict "+queries).has("queries.1.warnings=absent")

	d := dataCenter(t)
	equal(t, "an unknown field on Data Center", d.keys("nope = 1"), "400")
	d.search("assignee = nobody", "").has("total=0", "warningMessages.#=1")
}

func TestAnEditScreenIsCutWhereItComesWithTheIssue(t *testing.T) {
	onBoth(t, func(c client) {
		c.do(200, "GET issue/ENG-1?fields=summary&expand=editmeta").
			has("editmeta.fields.summary.name=Summary", "editmeta.fields.labels=absent")
		c.do(200, "GET issue/ENG-1/editmeta").has("fields.labels.name=Labels")
	})
}

func TestOnlyDataCenterTellsHiddenFromMissing(t *testing.T) {
	cloud(t).do(404, "GET issue/HR-1")
	d := dataCenter(t)
	d.do(403, "GET issue/HR-1")
	d.do(404, "GET issue/HR-2")
	d.with("expired").do(404, "GET issue/HR-1")
	d.with(simulator.ColleagueToken).do(200, "GET issue/HR-1")
}

func TestJQLDoesNotKnowTranslatedNames(t *testing.T) {
	c := cloud(t)
	c.Translate("Epic", "Эпик")
	c.do(200, "GET issue/ENG-3").has("fields.issuetype.name=Эпик")
	equal(t, "by the translation", c.keys("type = Эпик"), "")
	equal(t, "by the first name", c.keys("type = Epic"), "ENG-3")
}
