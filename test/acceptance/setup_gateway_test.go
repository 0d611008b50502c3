package acceptance_test

import (
	"os"
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestAnAgentIsPointedAtAGatewayWithNoTokenInItsFile(t *testing.T) {
	t.Parallel()
	const url, token = "https://plans.example.com/mcp", "made-up-token-of-an-agent"
	u := programtest.New(t).With("PLANLEDGER_TOKEN=" + token)
	type setup struct {
		Files []struct{ Path, Change string }
		Next  string
	}
	for agent, reference := range map[string]string{
		"claude-code": `"Bearer ${PLANLEDGER_TOKEN}"`,
		"codex":       `bearer_token_env_var = 'PLANLEDGER_TOKEN'`,
		"cursor":      `"Bearer ${env:PLANLEDGER_TOKEN}"`,
		"pi":          `"Bearer ${PLANLEDGER_TOKEN}"`,
		"vscode":      `"Bearer ${input:planledger-token}"`,
	} {
		run := func(flags ...string) setup {
			return programtest.Decode[setup](u.OK(append([]string{"setup", "--agent", agent, "--gateway", url}, flags...)...))
		}
		requireText(t, run().Next, `--gateway "https://plans.example.com" --write`)
		path := run("--write").Files[0].Path
		if text := textOf(t, path); strings.Contains(text, token) || strings.Contains(text, "command") {
			t.Errorf("%s has %s", path, text)
		}
		requireText(t, textOf(t, path), url, reference)
		if agent == "vscode" {
			requireText(t, textOf(t, path), `"password": true`)
			noError(t, os.WriteFile(path, []byte(`{"inputs": [{"id": "theirs"}], /* mine */ "servers": {}}`), 0o600))
			run("--write")
			requireText(t, textOf(t, path), `true},{"id": "theirs"}], /* mine */`, reference)
		}
		if again := run(); len(again.Files) != 1 || again.Files[0].Change != "none" {
			t.Errorf("again, %s gives %+v", agent, again)
		}
	}
	for _, bad := range []string{"", "http://plans.example.com", "https://a:b@plans.example.com", "https://a$(b).example.com"} {
		u.Run("setup", "--agent", "cursor", "--gateway", bad).Fails(ledger.InputInvalid)
	}
}
