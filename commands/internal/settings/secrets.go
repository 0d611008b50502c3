package settings

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
)

// refuseSecret refuses a setting that was given a secret, or a file's contents,
// before anything is named after it. Its error does not repeat the value.
func (s *Settings) refuseSecret(setting, value, wanted string) error {
	var holds string
	switch {
	case value == "":
		return nil
	case strings.ContainsAny(value, "\r\n"):
		holds = "several lines"
	case secret.Tokens(s.knownTokens).Under(nil).Find(value) != nil:
		holds = "a secret"
	default:
		return nil
	}
	return ledger.Errorf(ledger.SetupRequired, "%s holds %s, so its value is not shown", setting, holds).WithHint("Set it to %s.", wanted)
}

// Suspects lists the words that could be a secret of an unknown kind, in the
// settings and in the other values given. No error may repeat one.
func (s *Settings) Suspects(others ...string) (words []string) {
	values := append([]string{s.Getenv("SSL_CERT_FILE"), s.Getenv("HTTPS_PROXY"), s.Getenv("https_proxy")}, others...)
	for _, name := range s.Variables() {
		values = append(values, s.Getenv(name))
	}
	// A file that cannot be parsed has its values quoted too.
	config, _ := s.ConfigPath()
	project, _ := s.Project()
	for _, path := range []string{config, project.Path} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			f, _ := userfile.Read(path, nil, userfile.MaxSettings)
			values = append(values, f.Text)
		}
	}
	for _, value := range values {
		words = append(words, secret.Suspects(beyondFolders(value))...)
	}
	return words
}

// beyondFolders drops the start of a path that exists, whose names may be random
// and are no secret.
func beyondFolders(value string) string {
	for path := value; filepath.IsAbs(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Stat(path); err == nil {
			return strings.TrimPrefix(value, path)
		}
	}
	return value
}
