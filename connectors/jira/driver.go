package jira

import (
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// The variables of the default site.
const (
	urlVariable      = "JIRA_BASE_URL"
	emailVariable    = "JIRA_EMAIL"
	tokenVariable    = "JIRA_API_TOKEN"
	projectsVariable = "JIRA_PROJECTS"
)

// Driver declares all of Jira.
func Driver() ledger.Driver {
	return connectors.Driver[Config, *Connector]{
		Name: Name, Title: "Jira", Heading: "Read Jira",
		Settings: settings, Tokens: []string{tokenVariable}, Open: open, SignIn: signIn(),
		Operations: Operations(), KeyIn: rest.KeyIn, PolicyFields: PolicyFields, Unlistable: unlistable,
		ProjectKeys: func(c Config) []string { return c.Projects },
		Commands: []connectors.Command[*Connector]{
			searchCommand(),
			contextCommand(),
			fullCommand(),
			attachmentsCommand(),
			downloadCommand(),
			fieldsCommand(),
			transitionsCommand(),
			historyCommand(),
			watchersCommand(),
			boardsCommand(),
			sprintsCommand(),
			versionsCommand(),
			usersCommand(),
			listTool(),
		},
		WritePlan: writePlan(),
		WriteApply: &connectors.Usage{
			Name: "write-apply", Summary: "the same as apply", ToolDoc: "The same as ledger_apply; prefer that.",
		},
		Sandbox: sandbox(), SelfTest: selfTest(),
	}.Declare()
}

func settings(c *Config) []connectors.Setting {
	return []connectors.Setting{{
		Key: "baseUrl", Text: &c.BaseURL, Variable: urlVariable,
		Label: "site", Flag: "url", Usage: "the Jira site's URL",
		Help: "The address, such as acme.atlassian.net. Press Enter to skip Jira.",
	}, {
		Key: "email", Text: &c.Email, Variable: emailVariable,
		Label: "email", Usage: "the EMAIL of the token's account on Jira Cloud; empty for Data Center",
		Help: "Jira Cloud needs your account's email. Press Enter for Data Center.",
	}, {
		Key: "projects", List: &c.Projects, Upper: true, Variable: projectsVariable, InRepository: true,
		Label: "projects", Usage: "the KEYS of the projects that may be written, with commas",
		Help: "The projects that may be written, such as ENG,OPS. Press Enter for none.",
	}}
}
