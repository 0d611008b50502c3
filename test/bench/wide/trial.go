package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	adosim "github.com/planledger/planledger/connectors/azuredevops/simulator"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/bench/lab"
	"github.com/planledger/planledger/test/cluster"
)

// trial is one playing of the script, with a ledger, sites and servers of its own.
type trial struct {
	size sizing
	// spare is empty, to restore into. fresh is not set up, and solo is for the team to import.
	home, spare, fresh, solo lab.Home
	jira                     *jirasim.Server
	ado                      *adosim.Server
	tools                    *lab.MCP
	ui                       *uiServer
	team                     *cluster.Cluster
	// variables are pairs of name and value.
	variables []string
	// plan, made and token are the last that an answer gave: a plan's id, the remote's id of what it made, and an agent's token.
	plan, made, token string
	gateway           string
	closers           []func() error
}

func (t *trial) open(ctx context.Context, program string) (err error) {
	work, err := os.MkdirTemp("", "planledger-bench-")
	if err != nil {
		return err
	}
	t.jira, t.ado = jirasim.Start(jirasim.Options{NoRecord: true}), adosim.Start(adosim.Options{})
	t.closers = append(t.closers, func() error { t.jira.Close(); t.ado.Close(); return os.RemoveAll(work) })
	for _, home := range []*lab.Home{&t.home, &t.spare, &t.fresh, &t.solo} {
		if *home, err = lab.NewHome(program); err != nil {
			return err
		}
		home.WorkDir, t.closers = work, append(t.closers, home.Close)
	}
	t.home.Program = t.home.WithJira(t.jira).With("ADO_ORGANIZATION="+t.ado.URL,
		"ADO_PROJECT="+adosim.DefaultProject, "AZURE_DEVOPS_EXT_PAT="+adosim.DefaultToken)
	t.solo = t.solo.WithJira(t.jira)
	if err := t.addWebhook(); err != nil {
		return err
	}
	// `setup --agent` writes where HOME and many other variables point, so it gets none of the user's.
	user := filepath.Join(work, "user")
	t.fresh.Program = t.fresh.Without(func(name string) bool { return !slices.Contains([]string{"PATH", "TMPDIR", "USER"}, name) }).
		With("HOME="+user, "USERPROFILE="+user, "JIRA_API_TOKEN="+jirasim.Token, "AZURE_DEVOPS_EXT_PAT="+adosim.DefaultToken)
	if err := t.seed(ctx); err != nil {
		return err
	}
	if t.tools, err = t.home.StartMCP(ctx); err != nil {
		return err
	}
	t.closers = append(t.closers, t.tools.Close)
	if t.ui, err = startUI(ctx, t.home.Program); err != nil {
		return err
	}
	t.closers = append(t.closers, t.ui.close)
	return nil
}

// addWebhook gives the spare ledger an endpoint to notify.
func (t *trial) addWebhook() error {
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.closers = append(t.closers, func() error { hook.Close(); return nil })
	t.spare.Program = t.spare.With("HOOK_KEY=" + base64.StdEncoding.EncodeToString([]byte(rand.Text())))
	return os.WriteFile(filepath.Join(t.spare.Dir, "config.yaml"), []byte("notify: [{webhook: '"+hook.URL+"', secretEnv: HOOK_KEY}]"), 0o600)
}

// requests counts those that the sites have had.
func (t *trial) requests() int {
	return t.jira.Faults.Counts().Requests + t.ado.Faults.Counts().Requests
}

func (t *trial) close() (err error) {
	for _, closer := range slices.Backward(t.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// do makes a call. A server's memory is its peak so far, so it is given only
// for a call that raised it.
func (t *trial) do(ctx context.Context, c call) (ran lab.Ran, err error) {
	if c.before != nil {
		c.before(t)
	}
	variables := append([]string{"$ID", t.plan, "$MADE", t.made, "$GATEWAY", t.gateway}, t.variables...)
	if all := t.jira.Issue("ENG-1").Comments; len(all) > 0 {
		variables = append(variables, "$COMMENT", strconv.Itoa(all[len(all)-1].ID))
	}
	line, object, hasObject := strings.Cut(strings.NewReplacer(variables...).Replace(c.line), " {")
	args := strings.Fields(line)
	if hasObject {
		args = append(args, "{"+object)
	}
	switch {
	case c.by != nil:
		ran, err = c.by(t, ctx, args)
	case args[0] == http.MethodGet || args[0] == http.MethodPost:
		return served(t.ui.server.Process.Pid, func() ([]byte, error) { return t.ui.ask(ctx, args[0], args[1]) })
	case args[0] == "MCP":
		ran, err = served(t.tools.PID(), func() ([]byte, error) { return t.tools.Tool(args[1], args[2]) })
	default:
		ran, err = t.home.Run(ctx, args...)
	}
	got := outcomeOf(ran.Out)
	t.plan, t.made, t.token = cmp.Or(got.PlanID, t.plan), cmp.Or(got.RemoteID, t.made), cmp.Or(got.Token, t.token)
	switch {
	case got.Error.Code != c.code:
		return ran, errors.Join(fmt.Errorf("it ended with the code %q, and not %q", got.Error.Code, c.code), err)
	case c.code != "":
		return ran, nil
	}
	return ran, err
}

// outcome is what the script needs of a command's output, or of a tool's answer.
type outcome struct {
	PlanID, RemoteID, Token string
	Error                   struct{ Code ledger.Code }
}

func outcomeOf(out []byte) outcome {
	var printed struct {
		outcome
		Result struct{ StructuredContent outcome }
	}
	_ = json.Unmarshal(out, &printed) // Help, text, shell scripts and JSON Lines have none.
	return cmp.Or(printed.Result.StructuredContent, printed.outcome)
}

func served(pid int, ask func() ([]byte, error)) (ran lab.Ran, err error) {
	before, began := lab.PeakMemory(pid), time.Now()
	ran.Out, err = ask()
	ran.Took, ran.Bytes = time.Since(began), len(ran.Out)
	if peak := lab.PeakMemory(pid); peak > before {
		ran.Memory = peak
	}
	return ran, err
}
