// Package hint words the next step after an error. The ledger chooses a step by its name, and
// only this package knows the commands, flags and variables that carry it out.
//
// A step is put into words as soon as it is chosen. So a stored failure, and a reply to a client
// of any version, holds a whole sentence. Agents follow it blindly: it must be safe.
package hint

import "strings"

// Step is what to do next.
type Step string

// PlanStep is a step that must be told which plan or set it is about.
type PlanStep string

// For gives the step for one plan or set.
func (s PlanStep) For(id string) Step { return Step(strings.ReplaceAll(string(s), "%s", id)) }

// Steps that move a plan or a set on. %s is its id.
const (
	Apply               PlanStep = "Run `planledger apply %s`."
	Show                PlanStep = "Run `planledger show %s`."
	Retry               PlanStep = "Run `planledger retry %s`."
	Replan              PlanStep = "Run `planledger retry %s` to make a new plan."
	ReplanAfterConflict PlanStep = "Nothing was written. If the write is still wanted, " +
		"run `planledger retry %s` to make a new plan, and check its preview."
	ShowAfterUpgrade    PlanStep = "Upgrade this program, which is older than the plan. Then run `planledger show %s`."
	ReplanAsMember      PlanStep = "Run `planledger cancel %s`, and plan it again as a member."
	AskForApproval      PlanStep = "Ask a person to run `planledger approve %s`."
	AskAnotherApprover  PlanStep = "Ask another approver to run `planledger approve %s`."
	ApproveAgain        PlanStep = "Run `planledger approve %s` again."
	AskForKey           PlanStep = "Ask a person to run `planledger resolve %s --applied --key KEY`."
	ApplyAfterWait      PlanStep = "Apply again once `planledger wait %s` returns."
	ApplyAfterReconcile PlanStep = "Run `planledger reconcile %s`, then apply again."
	ShowReceipt         PlanStep = "Nothing is left to do. `planledger show %s` has the receipt."
	ShowRetry           PlanStep = "It has been retried. Run `planledger show %s`."
	ShowAuthor          PlanStep = "Nothing was written. `planledger show %s` says who made it."
	ShowDuplicate       PlanStep = "Run `planledger show %s`. To write it a second time, add --allow-duplicate."
	ShowUnsentDuplicate PlanStep = "Run `planledger show %s`. It has not been sent: go on with it, or cancel it and plan this again."
	ShowRestOfSet       PlanStep = "Run `planledger show %s` to see what is left of the set."
	ShowBlocker         PlanStep = "`planledger show %s` says what the blocking plan needs."
)

// Steps for a write that has landed, or still may. None of them can repeat it.
const (
	Wait           PlanStep = "Do not plan it again. Run `planledger wait %s`."
	WaitForApplier PlanStep = "Do not plan it again. Run `planledger wait %s`. " +
		"A queued plan needs `planledger applier` to be running."
	ShowBeforePlanning   PlanStep = "Do not plan it again before `planledger show %s` says that there is no such plan."
	Reconcile            PlanStep = "Do not repeat the write. Run `planledger reconcile %s`."
	ReconcileOnceBack    PlanStep = "Do not repeat the write. Once the ledger is back, run `planledger reconcile %s`."
	ReconcileOnceSettled PlanStep = "Do not repeat the write. After that time, run `planledger reconcile %s`, " +
		"and look at the remote again."
	TellOverwritten PlanStep = "Do not repeat the write. " +
		"Tell whoever was overwritten: `planledger show %s` has their whole value."
	FinishSet PlanStep = "Do not plan the set again. Run `planledger retry %s` for failed steps, " +
		"`planledger reconcile %s` for uncertain ones, then `planledger apply %s`."
)

// Steps for an error that has none of its own, one for each exit status.
const (
	TryAgain        Step = "Nothing was written. Try again, or run `planledger doctor`."
	Help            Step = "Run the command with --help to see what it takes."
	ListStates      Step = "Nothing was sent. `planledger list` shows each plan's state."
	AskForApprovals Step = "Ask a person to run `planledger approve`."
	ReconcileAll    Step = "Do not repeat the write. Run `planledger reconcile`."
)

// Steps for a write that someone else has decided against.
const (
	AskWhichValue Step = "Nothing was written, and their change stays. " +
		"Ask them, or whoever wanted this write, which value is right. Plan it again only if they choose this one."
	AcceptRejection Step = "Nothing was written. Tell whoever wanted this write, and give them any note. " +
		"Do not plan it again unless the person who rejected it agrees."
	ShowRules Step = "Tell whoever wanted this write, and do not work around the rule. " +
		"Only a person can change the rules, which `planledger policy show` lists."
)

// Steps that correct a request.
const (
	CorrectInput Step = "Correct what the message names, and plan again."
	AskForField  Step = "Only a person can allow a field. Ask one to put that line in the policy, " +
		"which `planledger policy show` prints and `planledger policy set FILE` replaces. Then plan again."
	FindField Step = "Use the operation or key that the message names, if it names one. " +
		"Otherwise check the field's name with `planledger jira fields`. Then plan again."
	CancelInstead Step = "Nothing was planned. To stop a plan that has not been sent yet, use `planledger cancel`."
	ListIDs       Step = "Run `planledger list` to see the ids. Add --key KEY for one issue's plans, or --sets for change sets."
	CheckID       Step = "Check the id with `planledger list`, " +
		"and that PLANLEDGER_HOME and PLANLEDGER_TEAM are the same as where it was planned."
	PlanTogether    Step = "Give an issue's key, or plan both writes with `planledger plan FILE`."
	WriteAssignment Step = "Write it as in --set labels.add=urgent."
	GiveReason      Step = "Plan it again with --reason."
	LeaveOutKey     Step = "Leave out --key."
	ShowFields      Step = "Ask a person to add it to the policy's fields, with `planledger policy set`. Then plan again."
	GiveCheckpoint  Step = "Give what `planledger audit checkpoint` printed, or a file that holds it."
)

// Steps that look after a ledger.
const (
	Setup            Step = "Run `planledger setup`."
	Doctor           Step = "Run `planledger doctor`."
	DoctorIfItGoesOn Step = "Try again. If this goes on, run `planledger doctor`."
	Report           Step = "Run `planledger doctor`. If this goes on, please report it."
	ListPlans        Step = "Run `planledger list` to see what it holds."
	StartApplier     Step = "Run `planledger applier`."
	Pause            Step = "To stop all writes, run `planledger pause`."
	AskToResume      Step = "Ask a person to run `planledger resume`."
	StopHost         Step = "Stop its appliers and servers, run `planledger stop`, and try again."
	AllowLocks       Step = useTools + "Otherwise a person must allow this process to write there."
	Verify           Step = "Run `planledger audit verify` to see the damage. " +
		"`planledger restore --salvage` keeps the events before it."
	RestoreElsewhere Step = "Set PLANLEDGER_HOME to an empty folder. If this ledger is damaged, " +
		"`planledger restore --salvage` keeps more of it."
)

// Steps for an audit or an erasure.
const (
	GiveSigner   Step = "Give what `planledger audit signer` printed, or a file that holds it."
	AwaitErasure Step = "The ledger finishes the erasure before it answers anything else. " +
		"Once `planledger status` answers, it is done."
	EraseOlderFirst Step = "Erase the older ones with --before first."
	UseAsCheckpoint Step = "Give it to --checkpoint, and verify a ledger, a backup or an export."
	AskForExtension Step = "Ask for it to be made again, with --extends and that checkpoint."
	AskForProof     Step = "Ask for the same export with --proof. " +
		"If it was made with no filter, someone has removed events from it."
)

// Steps that look after a team.
const (
	JoinTeam           Step = "Set PLANLEDGER_TEAM to your credentials file."
	ListMembers        Step = "Run `planledger team list`."
	UseCredentialsFile Step = "Use the file that `planledger team add` wrote, whole and unchanged."
	AskForCredentials  Step = "Ask an admin for new credentials, from `planledger team add`."
	ChangeRoles        Step = "Run `planledger team roles` to change a member's roles, or `planledger team set` for their email or owner. " +
		"To give them a new credentials file, revoke them first."
	AddAgain  Step = "Run `planledger team add` to make them a member again."
	NewLink   Step = "Run `planledger team link` for a new one."
	GiveNodes Step = "Give --node HOST:PORT once, or three times."
	AllowNode Step = "The node must be able to write to its folder, and to listen on its port and the next one. " +
		"If its address is not this machine's own, add --bind."
	ServeOnce Step = "A node's folder is for one `planledger serve` at a time, " +
		"run by a user who may write to it."
	ImportAgain Step = "Run `planledger team import` again, from the same home."
	ImportFirst Step = "Import right after `planledger team init`, before any member is added."
)

// useTools is the way out of an agent's sandbox. Another home is not: it would be a second ledger, without the first
// one's policy or its record of what was sent.
const useTools = "In an agent's sandbox, use planledger's MCP tools, which run outside it. "

// AllowHome is for a process that its sandbox keeps from a solo ledger.
func AllowHome(home, socket string) Step {
	return Step(useTools + "Otherwise a person must allow this process to write to " + home +
		" and to connect to the Unix socket " + socket + ". Do not use another home: that is another ledger.")
}

// NameNodeFolder is for a folder that lacks a node's identity file.
func NameNodeFolder(identity string) Step {
	return Step("Name a folder that `planledger team init` wrote, such as DIR/node-1, with its " + identity + " unchanged.")
}

// RestoreTeam is for the damaged folder of a team's only node.
func RestoreTeam(dir string) Step {
	return Step("Run `planledger audit verify " + dir + "` to see the damage. " +
		"Then restore a backup, and import it into a new team.")
}

// EmptyNode is for the damaged folder of one node of three.
func EmptyNode(identity, dir string) Step {
	return Step("Run `planledger audit verify` on each node's folder. " +
		"If the other two are sound, move all but " + identity + " out of " + dir + " and start it again.")
}

// Commands, flags and variables that the ledger names outside a hint.
const (
	AuditLogCommand    = "planledger audit log"
	ReconcileCommand   = "planledger reconcile"
	ResumeCommand      = "planledger resume"
	TeamInitCommand    = "planledger team init"
	AllowDuplicateFlag = "--allow-duplicate"
	OverwriteFlag      = "--overwrite"
	ActorVariable      = "PLANLEDGER_ACTOR"
	HomeVariable       = "PLANLEDGER_HOME"
)
