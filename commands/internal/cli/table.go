package cli

import (
	"slices"

	"github.com/planledger/planledger/connectors"
)

// Section is a heading of the help and of the reference.
type Section struct {
	Title    string
	Commands []Command
}

// Sections is the table of all commands. A group such as "jira" exists because
// some command's name starts with it.
func Sections(drivers []*connectors.Declaration) []Section {
	return slices.Concat([]Section{
		{"Plan", append(writePlanCommands(drivers), planCommand(), undoCommand())},
		{"Apply", slices.Concat([]Command{applyCommand()}, writeApplyCommands(drivers), []Command{
			queueCommand(),
			waitCommand(),
			cancelCommand(),
			applierCommand(),
		})},
		{"Approve", []Command{
			approveCommand(),
			rejectCommand(),
		}},
		{"Look", []Command{
			showCommand(),
			listCommand(),
			statusCommand(),
		}},
		{"Recover", []Command{
			reconcileCommand(),
			resolveCommand(),
			retryCommand(),
		}},
	}, driverSections(drivers), []Section{
		{"Policy", []Command{
			policyShowCommand(),
			policySetCommand(),
			pauseCommand(),
			resumeCommand(),

			policyCheckCommand(),
		}},
		{"Audit", []Command{
			auditLogCommand(), auditFollowCommand(),
			auditVerifyCommand(), auditCheckpointCommand(), auditSignerCommand(), auditExportCommand(),
			auditEraseCommand(), backupCommand(), restoreCommand(),
		}},
		{"Serve", []Command{
			mcpCommand(),
			notifyCommand(),
			uiCommand(),
			gatewayCommand(),
		}},
		{"Team", []Command{
			teamInitCommand(), serveCommand(), teamAddCommand(), teamListCommand(), teamRevokeCommand(), teamImportCommand(),
			teamRolesCommand(), teamSetCommand(), teamTokenCommand(), teamLinkCommand(),
		}},
		{"Set up", []Command{
			setupCommand(drivers), authLoginCommand(drivers), authLogoutCommand(drivers), authStatusCommand(),
			doctorCommand(), selfTestCommand(), completionCommand(), completeCommand(),
		}},
		{"This program", []Command{
			demoCommand(),
			sandboxCommand(drivers),
			stopCommand(),
			hostCommand(),
			versionCommand(),
		}},
	})
}

// Commands lists every command, hidden ones too.
func Commands(drivers []*connectors.Declaration) []Command {
	var all []Command
	for _, s := range Sections(drivers) {
		all = append(all, s.Commands...)
	}
	return all
}
