// Package settings works out what the user has set up: the home, the ledger,
// the remotes and their tokens, and whether a person is present.
//
// A flag beats the environment, which beats the nearest .planledger.yaml, which
// beats the user's config. Files and the keychain are read only when needed.
package settings

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

// The environment variables.
const (
	HomeVar     = "PLANLEDGER_HOME"
	ActorVar    = "PLANLEDGER_ACTOR"
	TeamVar     = "PLANLEDGER_TEAM"
	KeychainVar = "PLANLEDGER_KEYCHAIN"
)

// Off, as the value of [TeamVar], chooses the solo ledger whatever the config file says.
const Off = "off"

// Variables lists every variable that chooses a ledger, a site or a token.
func (s *Settings) Variables() []string {
	names := s.ownVariables()
	config, _ := s.Config() // Whoever needs the config reports its fault.
	for _, site := range config.Sites {
		if variableName().MatchString(site.TokenEnv) && !slices.Contains(names, site.TokenEnv) {
			names = append(names, site.TokenEnv)
		}
	}
	return names
}

// ownVariables are the program's and its drivers', as against those that the config names.
func (s *Settings) ownVariables() []string {
	names := []string{HomeVar, ActorVar, TeamVar, KeychainVar}
	for _, site := range s.blankSites() {
		names = slices.Concat(names, site.variables(), site.Driver.Tokens)
	}
	return names
}

// Process is what settings are worked out from.
type Process struct {
	// Environ is in the form of [os.Environ]. Of two entries the later wins.
	Environ []string
	// Dir is the working directory.
	Dir string
	// Terminal is true when someone could both type and read.
	Terminal bool
	// Drivers declare the sections of the files, and their own variables.
	Drivers []*connectors.Declaration
}

// Settings is safe for concurrent use.
type Settings struct {
	process Process
	env     map[string]string
	config  func() (Config, error)
	project func() (Project, error)
	// exported gives the tokens in the environment.
	exported func() []string

	mu sync.Mutex
	// fetched are the tokens that the keychain has given, and those of named sites.
	fetched []string
}

// Load reads no file.
func Load(p Process) *Settings {
	s := &Settings{process: p, env: make(map[string]string, len(p.Environ))}
	for _, entry := range p.Environ {
		name, value, _ := strings.Cut(entry, "=")
		if runtime.GOOS == "windows" {
			name = strings.ToUpper(name)
		}
		s.env[name] = value
	}
	delete(s.env, "") // Windows has entries with no name.
	s.config, s.project = sync.OnceValues(s.readConfig), sync.OnceValues(s.readProject)
	s.exported = sync.OnceValue(s.findExported)
	return s
}

// With gives fresh settings in which each "NAME=value" beats the environment.
// That is how a flag takes a variable's place.
func (s *Settings) With(entries ...string) *Settings {
	p := s.process
	p.Environ = slices.Concat(p.Environ, entries)
	return Load(p)
}

// For gives fresh settings for a program that has these drivers.
func (s *Settings) For(drivers []*connectors.Declaration) *Settings {
	p := s.process
	p.Drivers = drivers
	return Load(p)
}

// Drivers are the program's drivers.
func (s *Settings) Drivers() []*connectors.Declaration { return s.process.Drivers }

// Getenv is a variable's value, without the white space that a pasted value or
// a CRLF script leaves around it.
func (s *Settings) Getenv(name string) string { return strings.TrimSpace(s.env[name]) }

// Environ is the whole environment.
func (s *Settings) Environ() []string { return slices.Clone(s.process.Environ) }

// Dir is the working directory.
func (s *Settings) Dir() string { return s.process.Dir }

// Label is what the caller calls itself in the audit log.
func (s *Settings) Label() string { return s.Getenv(ActorVar) }

// CheckLabel refuses a label that holds a secret, since every event would keep it.
func (s *Settings) CheckLabel() error {
	_, _ = s.Config() // Reading it holds the named sites' tokens.
	return s.refuseSecret(ActorVar, s.Label(), "a short name")
}

// Home is the absolute path of the folder of the solo ledger and the user's
// config. It need not exist.
func (s *Settings) Home() (string, error) {
	if home := s.Getenv(HomeVar); home != "" {
		if err := s.refuseSecret(HomeVar, home, "the path of a folder"); err != nil {
			return "", err
		}
		return s.absolute(home), nil
	}
	var data string
	switch user := s.UserHome(); {
	case runtime.GOOS == "windows":
		data = s.Getenv("LOCALAPPDATA")
	case runtime.GOOS == "darwin" && user != "":
		data = filepath.Join(user, "Library", "Application Support")
	case filepath.IsAbs(s.Getenv("XDG_DATA_HOME")):
		data = s.Getenv("XDG_DATA_HOME")
	case user != "":
		data = filepath.Join(user, ".local", "share")
	}
	if data == "" {
		return "", ledger.Errorf(ledger.SetupRequired, "this user has no home folder to keep a ledger in").
			WithHint("Set %s to a folder.", HomeVar)
	}
	return filepath.Join(data, "planledger"), nil
}

// UserHome is the OS user's own folder, or "".
func (s *Settings) UserHome() string {
	if runtime.GOOS == "windows" {
		return s.Getenv("USERPROFILE")
	}
	return s.Getenv("HOME")
}

// absolute also expands "~", which no shell does in an MCP client's config.
func (s *Settings) absolute(path string) string { return s.absoluteFrom(s.process.Dir, path) }

func (s *Settings) absoluteFrom(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) && s.UserHome() != "" {
		return filepath.Join(s.UserHome(), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Team is the path of the member's credentials file, or "" for the solo ledger.
// It does not look at the file: a missing one must not mean solo. Nor does an
// empty variable, which is what a script's slip looks like.
func (s *Settings) Team() (string, error) {
	if _, set := s.env[TeamVar]; set {
		return s.teamFile(TeamVar, s.Getenv(TeamVar))
	}
	config, err := s.Config()
	if err != nil || config.Team == "" {
		return "", err
	}
	home, err := s.Home()
	if err != nil {
		return "", err
	}
	return Load(Process{Environ: s.process.Environ, Dir: home}).teamFile("team in "+ConfigName, config.Team)
}

func (s *Settings) teamFile(setting, path string) (string, error) {
	switch {
	case path == "":
		return "", ledger.Errorf(ledger.SetupRequired, "%s is set but empty, so it is not clear which ledger is meant", setting).
			WithHint("Set it to the path of your credentials file. Only if no team's ledger is meant, unset it, or set it to %s.", Off)
	case strings.EqualFold(path, Off):
		return "", nil
	}
	if err := s.refuseSecret(setting, path, "the path of your credentials file, not to what is in it"); err != nil {
		return "", err
	}
	return s.absolute(path), nil
}
