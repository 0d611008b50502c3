// Package mcp is the MCP server: tools and prompts that are thin shells over
// package app. It holds no rule, and its caller is never a person.
package mcp

import (
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/prompts"
	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
)

// Options configure the server.
type Options struct {
	// ReadOnly leaves out whatever plans or writes.
	ReadOnly bool
	// Workspace is the folder to work in, or nil if none was given.
	Workspace *string
	// Preview is a plan as a person sees it before they approve it.
	Preview func(*app.Plan) string

	// remote leaves out what would save a file on this machine, and preface goes before the instructions.
	remote  bool
	preface string
	// advisor is set for a gateway.
	advisor *advisor
}

func instructions(drivers []*connectors.Declaration) string {
	text := "planledger reads " + app.Titles(drivers, "and") + ", and makes each write at most once.\n\n" + guidance
	for _, d := range drivers {
		if d.Instructions != "" {
			text += d.Instructions + "\n\n"
		}
	}
	return text + dataNotice
}

const guidance = `To write: plan it, check the preview (before, intendedAfter, warnings), then apply it by planId. Planning sends nothing. For several writes, use one ledger_plan. A set of over 20 steps answers with counts and a sample: ledger_show with its cursor gives exactly what each step writes. Plans outlive this server, and also apply from a shell.

An error has a code and a hint. Hints and "next" name shell commands: for apply, show, wait, list, cancel, reconcile, retry and undo, use the ledger_ tools. Only a person can run approve, resolve, resume, policy and setup: pass those commands on, and never run them yourself.
- APPROVAL_REQUIRED, or status awaiting-approval: the plan was made, so never plan it again. Ask the person to approve, wait with ledger_show, then call ledger_apply.
- WRITE_CONFLICT: the issue changed. Read it. If a colleague changed what you would replace, ask the person first.
- WRITE_UNCERTAIN, WRITE_PARTIAL, WRITE_VERIFICATION_FAILED, or a lost reply: the write may have landed. Never plan it again; use ledger_show or ledger_reconcile. If it went over a colleague's edit, tell the person.
- meta.complete false: something was left out, and meta says how to get it.

`

// maxMessage lets a change set that is too large reach the tool that refuses it: a longer line ends the session.
const maxMessage = 2 * userfile.MaxChangeSet

// server answers the calls that are made in one workspace.
type server struct {
	Options
	// mu is read-held by each call, so that app is closed or replaced only between calls.
	mu  sync.RWMutex
	app *app.App
	// stale says that a call failed for something that a person may since have set up.
	stale     atomic.Bool
	questions *questions
}

// session is one client's connection. The client's workspace can change from call to call.
type session struct {
	Options
	// base has the process's own settings, and opens nothing.
	base      *app.App
	questions questions

	mu sync.Mutex
	// opened has a server for each folder, and for each version of its rules.
	opened map[[2]string]*server
}

// Serve answers one client until it leaves or ctx ends. A write that has begun is recorded first.
func Serve(ctx context.Context, a *app.App, in io.Reader, out io.Writer, options Options) error {
	s := &session{Options: options, base: a, opened: map[[2]string]*server{}}
	defer s.close()
	err := s.offer(ctx).Run(ctx, &sdk.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}, MaxLineLength: maxMessage})
	if err == nil || ctx.Err() != nil {
		return nil
	}
	return ledger.Errorf(ledger.InputInvalid, "the MCP session broke off: %v", err).
		WithHint("This command speaks JSON-RPC on stdin and stdout, and is for an MCP client to start.")
}

func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, opened := range s.opened {
		opened.mu.Lock()
		opened.app.Close()
		opened.mu.Unlock()
	}
}

func (s *session) serverFor(w workspace) *server {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{w.dir, rulesOf(w.project)}
	if s.opened[key] == nil {
		s.opened[key] = &server{Options: s.Options, app: s.base.ForAgentIn(w.dir), questions: &s.questions}
	}
	return s.opened[key]
}

// handler runs a tool in the client's workspace.
func (s *session) handler(serving context.Context, t tool) sdk.ToolHandler {
	ledgerOnly := t.effect.OpenWorldHint != nil && !*t.effect.OpenWorldHint
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		started := workspace{dir: s.base.Settings.Dir()}
		// An answer to the question of approval plans nothing, and reaches no remote.
		if ledgerOnly || t.plans && request.Params.RequestState != "" {
			return s.serverFor(started).handler(serving, t)(ctx, request)
		}
		asking, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		w, question, err := findWorkspace(asking, s.base.Settings, s.Workspace, request)
		if w.stray && t.saves {
			err = noWorkspace("no folder is open to save the artifact in")
		}
		switch {
		case question != nil:
			return question, nil
		case err != nil:
			return s.serverFor(started).reply(app.Result{Error: secret.MaskAll(s.base.Masker(), app.Failure(err).Error)})
		}
		return s.serverFor(w).handler(serving, t)(ctx, request)
	}
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func (s *session) offer(ctx context.Context) *sdk.Server {
	return offer(s.base, s.Options, func(t tool) sdk.ToolHandler { return s.handler(ctx, t) })
}

func offer(base *app.App, o Options, handler func(tool) sdk.ToolHandler) *sdk.Server {
	drivers := offered(base)
	server := sdk.NewServer(&sdk.Implementation{Name: "planledger", Version: app.ThisBuild().Version}, &sdk.ServerOptions{
		Instructions: o.preface + instructions(base.Settings.Drivers()),
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Prompts: &sdk.PromptCapabilities{}},
	})
	tools := ledgerTools(drivers, base.Drivers)
	for _, d := range drivers {
		tools = append(tools, driverTools(d, base.Drivers)...)
	}
	for _, t := range slices.DeleteFunc(tools, func(t tool) bool { return o.ReadOnly && !t.effect.ReadOnlyHint || o.remote && t.saves }) {
		server.AddTool(t.definition(), handler(t))
	}
	for _, p := range prompts.All(drivers) {
		if !o.ReadOnly || !p.Writes {
			addPrompt(server, p)
		}
	}
	return server
}

// hold keeps the app open until release is called. After a failure that set-up could mend, it reads the settings and
// tokens again, so that nobody has to restart their agent.
func (s *server) hold() (_ *app.App, release func()) {
	if s.stale.Load() && s.mu.TryLock() {
		s.app.Close()
		s.app = s.app.ForAgent()
		s.stale.Store(false)
		s.mu.Unlock()
	}
	s.mu.RLock()
	return s.app, s.mu.RUnlock
}

func addPrompt(to *sdk.Server, p prompts.Prompt) {
	const argument = "request"
	prompt := &sdk.Prompt{Name: p.Name, Description: p.Description, Arguments: []*sdk.PromptArgument{{Name: argument, Description: p.Takes}}}
	to.AddPrompt(prompt, func(_ context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		text := &sdk.TextContent{Text: p.ForTools(req.Params.Arguments[argument])}
		return &sdk.GetPromptResult{Description: p.Description, Messages: []*sdk.PromptMessage{{Role: "user", Content: text}}}, nil
	})
}
