// Package connectors is the contract by which a driver declares all of itself: its operations, reads, settings,
// tokens, sign-in, sandbox and prompts. Flags, help, MCP tools, the reference page, set-up and secret scanning all
// come from that. The folders below hold the built-in drivers, and what drivers share.
package connectors

import (
	"context"
	"net/http"

	"github.com/planledger/planledger/ledger"
)

// Driver is a kind of remote. S holds one site's settings, and C is the connector of one site.
// Only Name and Open are required.
type Driver[S any, C ledger.Connector] struct {
	// Name is recorded in plans, such as "azuredevops".
	Name string
	// Word starts its commands, and names its section of config.yaml, such as "ado". By default it is Name.
	Word string
	// Title is what people call it, such as "Azure DevOps". By default it is Name.
	Title string

	// Settings ties each setting to its field of s. The first is the site's address: without it, no site is set up.
	Settings func(s *S) []Setting
	// URL gives the site's base URL, where the address can be something else, such as an organization's name.
	URL func(address string) string
	// Tokens are the variables that give the default site's token. The first that is set wins, and else the keychain
	// is asked. A driver with none needs no token.
	Tokens []string
	// AnonymousReads lets reads go ahead with no token.
	AnonymousReads bool
	// AddressIn, if set, gives the address that a pasted URL can be read at when no site is set up, or "". The
	// default site's token goes there, so it must be the vendor's own host.
	AddressIn func(link string) string
	// Open asks no remote. If C has a method Close, that is called at the end.
	Open   func(Site[S]) (C, error)
	SignIn SignIn[S, C]

	Operations []ledger.Operation
	// KeyIn, if set, gives the key in a pasted URL, and any other text as it is.
	KeyIn func(typed string) string
	// PolicyFields lists the fields that an operation can write, and says whether it can write custom ones too.
	// Without it, a policy's rule may name any field.
	PolicyFields func(operation string) (fields []string, custom bool)
	// Unlistable, if set, says why a policy's fields cannot have a name. It gives "" for one that they can.
	Unlistable func(name string) string
	// ProjectKeys, if set, says that projects go by keys without spaces, and lists those that a site may write.
	ProjectKeys func(S) []string

	// Commands come from [Read], [Plan] and [Download], in the order of the help.
	Commands []Command[C]
	// WritePlan, if set, is a command that plans any one of the operations.
	WritePlan *WritePlan
	// WriteApply, if set, is another name for apply.
	WriteApply *Usage
	// Heading stands over its commands in the help. By default it is Title.
	Heading string
	// Instructions are added to those of the MCP server.
	Instructions string
	// Undescribed names the arguments that its tools list without a description. An agent pays for every tool's
	// definition in every turn, so one that most tools have is better explained once, in Instructions.
	Undescribed []string
	Prompts     []Prompt
	Sandbox     Sandbox
	SelfTest    SelfTest[C]
}

// SignIn is how setup, auth and doctor try a site.
type SignIn[S any, C ledger.Connector] struct {
	// Check says whose the token is. It writes nothing.
	Check func(C, context.Context) (Account, error)
	// TokenHelp, if set, tells a person where to get a token.
	TokenHelp func(S) string
	// RefusedHint is added to the hint when the site refuses a token that was typed.
	RefusedHint string
	// Address, if set, tidies the address that a person typed into setup.
	Address func(typed string) string
}

// Prompt is a task that a person hands to an agent.
type Prompt struct {
	Name        string
	Description string
	// Takes says what the person may type after the prompt's name.
	Takes string
	// Writes is true if the task plans a write.
	Writes bool
	// Text names the driver's commands in braces, as in "{logs list}", and also "{apply}" and "{reconcile}". Each
	// becomes a tool's name or a command line, to suit the agent.
	Text string
	// ShellNote is added for an agent that runs commands.
	ShellNote string
}

// Sandbox is a simulated site, for the sandbox command.
type Sandbox struct {
	// About ends the help's words "It serves a simulated". By default it is the driver's Title.
	About string
	// Try, if set, is a command line that a person can try first.
	Try string
	// Start is required for a sandbox to open the driver at all.
	Start func() Simulator
}

// Simulator is a simulated site that is being served on loopback.
type Simulator struct {
	URL string
	// Env sets the driver's variables, so that the simulator is its default site.
	Env map[string]string
	// Handler, if set, lets `sandbox --listen` serve the site on another address too.
	Handler http.Handler
	Close   func()
	// Demo is played by the demo command.
	Demo []Scene
}
