// Package agents connects coding agents to planledger. It knows where each agent keeps its MCP servers, skills and
// prompts, and adds planledger's while keeping what those files already hold.
package agents

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/ledger"
)

// Names lists the agents that can be set up.
func Names() []string { return []string{"claude-code", "codex", "cursor", "vscode", "pi"} }

// ParseName turns what the user typed, such as "VS Code" or "claude", into one of [Names].
func ParseName(typed string) (string, error) {
	squeeze := strings.NewReplacer(" ", "", "-", "", "_", "").Replace
	for _, name := range Names() {
		if word := squeeze(strings.ToLower(typed)); word == squeeze(name) || word+"-code" == name {
			return name, nil
		}
	}
	problem := ledger.Problem{Field: "agent", Message: "there is no agent " + typed, Choices: Names()}
	return "", ledger.Problems{problem}.Err("Pick one of the choices. Any other MCP client can run `planledger mcp`.")
}

// Files returns the files that set up an agent for this user, without writing them. agent is one of [Names], and
// program is the path of the planledger executable.
func Files(agent, program string, s *settings.Settings) ([]File, error) {
	config, skills, err := places(agent, s)
	if err != nil {
		return nil, err
	}
	srv, err := newServer(agent, program, s)
	if err != nil {
		return nil, err
	}
	switch agent {
	case "pi":
		// Pi passes its whole environment on to a server, but does not offer a server's prompts.
		return append([]File{serverFile(agent, config, srv), skill(s, skills)}, templates(s, filepath.Join(skills, "prompts"))...), nil
	case "codex":
		// Codex starts an MCP server with almost no environment, so list the variables that it must pass on.
		srv.Type, srv.Forward = "", slices.Concat(remoteVariables(s), systemVariables())
	case "cursor":
		// Tell the server which folder is open. Do not copy this to the "vscode" case: with ${workspaceFolder} in the
		// arguments, VS Code cannot start the server unless exactly one folder is open.
		srv.Args = append(srv.Args, "--workspace", "${workspaceFolder}")
		srv = srv.withEnvReferences(s)
	case "vscode":
		srv = srv.withEnvReferences(s)
	}
	return []File{serverFile(agent, config, srv), skill(s, skills)}, nil
}

// GatewayFiles is [Files] for an agent that uses a gateway's MCP address. It gets no skill, since that teaches the
// command line, which would reach another ledger.
func GatewayFiles(agent, url string, s *settings.Settings) ([]File, error) {
	config, _, err := places(agent, s)
	if err != nil {
		return nil, err
	}
	f := serverFile(agent, config, remoteServer(agent, url))
	if agent == "vscode" {
		f = askingForToken(f)
	}
	return []File{f}, nil
}

// places gives an agent's file of MCP servers and the folder that holds its skills.
func places(agent string, s *settings.Settings) (config, skills string, _ error) {
	user := s.UserHome()
	if user == "" {
		return "", "", ledger.Errorf(ledger.SetupRequired, "this user has no home folder for an agent's files").WithHint("Set HOME.")
	}
	in := func(folder string) string { return filepath.Join(user, folder) }
	switch agent {
	case "claude-code":
		customDir := s.Getenv("CLAUDE_CONFIG_DIR")
		return filepath.Join(cmp.Or(customDir, user), ".claude.json"), cmp.Or(customDir, in(".claude")), nil
	case "codex":
		return filepath.Join(cmp.Or(s.Getenv("CODEX_HOME"), in(".codex")), "config.toml"), in(".agents"), nil
	case "cursor":
		return in(".cursor/mcp.json"), in(".cursor"), nil
	case "vscode":
		return filepath.Join(configDir(s), "Code", "User", "mcp.json"), in(".copilot"), nil
	}
	pi := cmp.Or(s.Getenv("PI_CODING_AGENT_DIR"), in(".pi/agent"))
	return filepath.Join(pi, "mcp.json"), pi, nil
}

func serverFile(agent, path string, srv server) File {
	switch agent {
	case "codex":
		return tomlConfig(path, srv)
	case "vscode":
		return jsonConfig(path, "servers", srv)
	}
	return jsonConfig(path, "mcpServers", srv)
}

func configDir(s *settings.Settings) string {
	switch runtime.GOOS {
	case "windows":
		return cmp.Or(s.Getenv("APPDATA"), filepath.Join(s.UserHome(), "AppData", "Roaming"))
	case "darwin":
		return filepath.Join(s.UserHome(), "Library", "Application Support")
	}
	return cmp.Or(s.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.UserHome(), ".config"))
}

// server is planledger's entry in an agent's list of MCP servers. It never holds a token.
type server struct {
	Type    string            `json:"type,omitempty" toml:"-"`
	Command string            `json:"command,omitempty" toml:"command,omitempty"`
	Args    []string          `json:"args,omitempty" toml:"args,omitempty"`
	Forward []string          `json:"-" toml:"env_vars,multiline,omitempty"`
	Env     map[string]string `json:"env,omitempty" toml:"env,omitempty"`

	URL      string            `json:"url,omitempty" toml:"url,omitempty"`
	Headers  map[string]string `json:"headers,omitempty" toml:"-"`
	TokenVar string            `json:"-" toml:"bearer_token_env_var,omitempty"`
}

// newServer puts the path of the ledger's home in the entry. An agent that was not started from the user's shell lacks
// that shell's variables, and might otherwise use a different ledger.
func newServer(agent, program string, s *settings.Settings) (server, error) {
	home, err := s.Home()
	if err != nil {
		return server{}, err
	}
	env := map[string]string{settings.HomeVar: home, settings.ActorVar: agent}
	team, err := s.Team()
	if s.Getenv(settings.TeamVar) != "" {
		env[settings.TeamVar] = cmp.Or(team, settings.Off)
	}
	return server{Type: "stdio", Command: program, Args: []string{"mcp"}, Env: env}, err
}

// withEnvReferences adds a "${env:NAME}" reference for each needed variable that is set now. The agent fills in the
// value when it starts the server, so no token is written to the file.
func (srv server) withEnvReferences(s *settings.Settings) server {
	for _, name := range slices.Concat(remoteVariables(s), systemVariables()) {
		if s.Getenv(name) != "" {
			srv.Env[name] = "${env:" + name + "}"
		}
	}
	return srv
}

func remoteVariables(s *settings.Settings) []string {
	return slices.DeleteFunc(s.Variables(), func(name string) bool {
		return name == settings.HomeVar || name == settings.ActorVar || name == settings.TeamVar
	})
}

// systemVariables are what the server needs to find the proxy, the trusted certificates and Linux's keychain.
func systemVariables() []string {
	return []string{
		"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "DBUS_SESSION_BUS_ADDRESS",
	}
}
