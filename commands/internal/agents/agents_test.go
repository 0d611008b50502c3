package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/connectors/jira"
)

func filesOf(t *testing.T, agent string) []File {
	t.Helper()
	home := t.TempDir()
	files, err := Files(agent, `C:\Alex's "tools"\planledger`, app.New(settings.Load(settings.Process{
		Environ: []string{"HOME=" + home, "USERPROFILE=" + home, "LOCALAPPDATA=" + home, "JIRA_API_TOKEN=canary",
			"https_proxy=http://canary.example", "no_proxy=canary.example"},
	})).Settings)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// writeOver saves old as the file, writes ours into it, and gives what it then holds.
func writeOver(t *testing.T, f File, old string) (Change, string) {
	t.Helper()
	if err := settings.ReplaceFile(f.Path, []byte(old)); err != nil {
		t.Fatal(err)
	}
	f, err := f.Write()
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(f.Path)
	if err != nil {
		t.Fatal(err)
	}
	return f.Change, string(text)
}

func TestEveryAgentIsSetUpOnceAndWithNoToken(t *testing.T) {
	for _, agent := range Names() {
		for _, f := range filesOf(t, agent) {
			for _, want := range []Change{Create, None} {
				if got, err := f.Write(); err != nil || got.Change != want || strings.Contains(got.Text, "canary") {
					t.Errorf("want %s, got %+v, %v", want, got, err)
				}
			}
		}
	}
}

func TestAnEntryIsOnlyEverInserted(t *testing.T) {
	for _, c := range []struct{ agent, old string }{
		{"claude-code", `{"n":12345678901234567890,"projects":{"/a":{"mcpServers":{}}}}`},
		{"cursor", "{}"},
		{"cursor", "\ufeff{\r\n  \"mcpServers\": {}\r\n}\r\n"},
		{"vscode", "// mine\n{\n\t\"servers\": { // these\n\t\t\"x\": {\"url\": \"a//b\"},\n\t},\n}"},
		{"codex", "model = 'x' # mine"},
		{"codex", "\ufeff[mcp_servers]\r\n[mcp_servers.x]\r\ncommand = \"x\"\r\n# [mcp_servers.planledger]\r\n"},
	} {
		f := filesOf(t, c.agent)[0]
		change, text := writeOver(t, f, c.old)
		shared := 0
		for shared < len(c.old) && c.old[shared] == text[shared] {
			shared++
		}
		if change != Update || !strings.HasSuffix(text, c.old[shared:]) {
			t.Errorf("%s of %q gave %q", change, c.old, text)
		}
		body := []byte(strings.TrimPrefix(text, byteOrderMark))
		_, err := hujson.Parse(body)
		if c.agent == "codex" {
			err = toml.Unmarshal(body, &codexConfig{})
		}
		if again, _ := f.Write(); err != nil || again.Change != None {
			t.Errorf("%v, and then %s, for %s", err, again.Change, text)
		}
	}
}

func TestWhatIsTheUsersOwnIsKept(t *testing.T) {
	for _, c := range []struct{ agent, old string }{
		{"cursor", `{"mcpServers": {`},
		{"cursor", `{"mcpServers": []}`},
		{"cursor", `{"mcpServers": {"planledger": {"command": "planledger", "args": ["mcp", "--read-only"]}}}`},
		{"codex", "mcp_servers = {x = {command = 'x'}}"},
		{"codex", "[mcp_servers.\"planledger\"]\ncommand = 'mine'"},
	} {
		if change, text := writeOver(t, filesOf(t, c.agent)[0], c.old); change != Keep || text != c.old {
			t.Errorf("%s of %q gave %q", change, c.old, text)
		}
	}
	const skill = "---\nname: planledger\n---\nMy own."
	if change, text := writeOver(t, filesOf(t, "pi")[1], skill); change != Keep || text != skill {
		t.Errorf("%s of the user's skill gave %q", change, text)
	}
}

func TestLowerCaseProxyVariablesArePassedOn(t *testing.T) {
	for _, agent := range []string{"codex", "cursor", "vscode"} {
		if text := filesOf(t, agent)[0].Text; !strings.Contains(text, "https_proxy") || !strings.Contains(text, "no_proxy") {
			t.Errorf("%s gets %s", agent, text)
		}
	}
}

func TestPiGetsTheServer(t *testing.T) {
	f := filesOf(t, "pi")[0]
	if !strings.HasSuffix(filepath.ToSlash(f.Path), "/.pi/agent/mcp.json") || !strings.Contains(f.Text, `"mcpServers"`) {
		t.Errorf("%s gets %s", f.Path, f.Text)
	}
}

func TestTheSkillNamesEveryJiraOperation(t *testing.T) {
	for _, operation := range jira.Operations() {
		if !strings.Contains(Skill, "`"+operation.Name+"`") {
			t.Errorf("it lacks %s", operation.Name)
		}
	}
}

func TestALinkedFileStaysLinked(t *testing.T) {
	f, kept := filesOf(t, "claude-code")[0], filepath.Join(t.TempDir(), "claude.json")
	if err := os.WriteFile(kept, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(kept, f.Path); err != nil {
		t.Skip(err)
	}
	writeOver(t, f, "{}")
	if text, err := os.ReadFile(kept); err != nil || !strings.Contains(string(text), "planledger") {
		t.Errorf("the link's file holds %q, %v", text, err)
	}
}
