package azuredevops

import (
	"strings"
	"time"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/connectors/azuredevops/simulator"
	"github.com/planledger/planledger/ledger"
)

const (
	organizationVariable = "ADO_ORGANIZATION"
	projectVariable      = "ADO_PROJECT"
	tokenVariable        = "AZURE_DEVOPS_EXT_PAT"
)

// Driver declares all that the program knows of Azure DevOps.
func Driver() ledger.Driver {
	return connectors.Driver[Config, *Service]{
		Name: DriverName, Word: "ado", Title: "Azure DevOps",
		Settings: settings, URL: organizationURL, Tokens: []string{tokenVariable, "SYSTEM_ACCESSTOKEN"},
		// A public project takes no token, and a URL on Services names its own organization.
		AnonymousReads: true, AddressIn: OrganizationOf,
		Open: open,
		SignIn: connectors.SignIn[Config, *Service]{
			Check: (*Service).signIn,
			TokenHelp: func(Config) string {
				return "A personal access token with Build (Read & execute), Code (Read) and Test Management (Read)."
			},
		},
		Operations:   Operations(),
		PolicyFields: func(string) ([]string, bool) { return nil, false },
		Commands:     commands(),
		Instructions: "In Azure DevOps tools, project overrides the one that is set up, " +
			"kind says which id you give (build: buildId; pipelineRun: runId and pipelineId; pipeline: pipelineId; " +
			"buildDefinition: definitionId; alias: pipelineAlias), " +
			"url is a run's page or API route, which also selects its job, task or log, " +
			"and raw adds the server's own payloads, which are large. " +
			"A command's flags are its tool's arguments: `ado logs --log-id 2` is get_logs with logId 2. " +
			"An applied run or rerun has only started: wait with get_status and waitSeconds, giving its key as buildId.",
		Undescribed: []string{"project", "url", "raw", "limit", "cursor", "reason", "ttl", "idempotencyKey", "allowDuplicate"},
		Prompts:     prompts(),
		Sandbox:     connectors.Sandbox{Start: simulate},
		SelfTest:    connectors.SelfTest[*Service]{Run: (*Service).selfTest},
	}.Declare()
}

func settings(c *Config) []connectors.Setting {
	return []connectors.Setting{
		{
			Key: "organization", Text: &c.Organization, Variable: organizationVariable, Label: "organization",
			Usage: "the Azure DevOps organization's NAME or URL",
			Help:  "The organization's name, or a collection's URL. Press Enter to skip it.",
		},
		{
			Key: "project", Text: &c.Project, Variable: projectVariable, InRepository: true, Label: "project",
			Usage: "the PROJECT to use where a command names none",
			Help:  "The project to use where a command names none.",
		},
		{Key: "pipelines", Numbers: &c.Aliases, InRepository: true},
	}
}

// organizationURL leaves a URL as it was typed, since the keychain keeps the token under it.
func organizationURL(organization string) string {
	if strings.ContainsAny(organization, "/.") {
		return organization
	}
	return rest.ServicesOrigin + "/" + organization
}

func open(site connectors.Site[Config]) (*Service, error) {
	site.Settings.Access = site.Access
	return New(site.Settings)
}

func simulate() connectors.Simulator {
	s := simulator.Start(simulator.Options{RunTime: 20 * time.Second})
	s.SeedSample()
	return connectors.Simulator{URL: s.URL, Close: s.Close, Env: map[string]string{
		organizationVariable: s.URL, projectVariable: simulator.DefaultProject, tokenVariable: simulator.DefaultToken,
	}}
}
