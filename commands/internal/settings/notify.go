package settings

import (
	"fmt"
	"slices"

	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
)

// MaxEndpoints bounds the entries under notify.
const MaxEndpoints = 32

// Endpoint is one entry under notify: somewhere that is told about plans.
type Endpoint struct {
	// Name, if given, stands for the endpoint in place of its URL, which can then change.
	Name string `json:"name" yaml:"name,omitempty"`
	// On lists the states to tell of. The default is [NotifiedStates].
	On []string `json:"on" yaml:"on,omitempty"`
	// URLEnv names the variable that holds the URL, since most such URLs are secrets.
	URLEnv    string `json:"urlEnv" yaml:"urlEnv,omitempty"`
	Webhook   string `json:"webhook" yaml:"webhook,omitempty"`
	SecretEnv string `json:"secretEnv" yaml:"secretEnv,omitempty"`
	// Text adds the plan's summary and reason, and why it failed or is uncertain.
	Text bool `json:"text" yaml:"text,omitempty"`
}

// NotifiedStates are the states in which a plan needs a person.
func NotifiedStates() []ledger.State {
	return []ledger.State{ledger.AwaitingApproval, ledger.Uncertain, ledger.Failed}
}

// checkEndpoints judges what the file says. The variables are read only by a process that notifies.
func (s *Settings) checkEndpoints(config Config) (problems ledger.Problems) {
	if len(config.Notify) > MaxEndpoints {
		problems.Add(ledger.InputInvalid, "notify", "has %d endpoints, and the limit is %d", len(config.Notify), MaxEndpoints)
		return problems
	}
	for i, e := range config.Notify {
		refuse := func(key, format string, args ...any) {
			problems.Add(ledger.InputInvalid, fmt.Sprintf("notify[%d]%s", i, key), format, args...)
		}
		switch {
		case (e.URLEnv == "") == (e.Webhook == ""):
			refuse("", "must have either urlEnv or webhook")
		case e.Webhook != "" && e.SecretEnv == "":
			refuse(".webhook", "needs secretEnv beside it, the variable with the secret that signs it")
		}
		if e.Name != "" && !siteName().MatchString(e.Name) {
			refuse(".name", "must be made of letters, digits, - and _")
		}
		if e.On != nil && len(e.On) == 0 {
			refuse(".on", "is empty: list some of %v, or leave it out for all", NotifiedStates())
		}
		for _, state := range e.On {
			if !slices.Contains(NotifiedStates(), ledger.State(state)) {
				refuse(".on", "has %.40q, which is none of %v", state, NotifiedStates())
			}
		}
		for _, v := range []struct{ key, name string }{{".urlEnv", e.URLEnv}, {".secretEnv", e.SecretEnv}} {
			if v.name != "" && (!variableName().MatchString(v.name) || len(secret.Suspects(v.name)) > 0) {
				refuse(v.key, "must be the name of a variable, and never its value")
			}
		}
	}
	return problems
}

// Secret is a variable's value, which from then on is masked wherever a token would be.
func (s *Settings) Secret(variable string) string {
	s.hold(s.Getenv(variable))
	return s.Getenv(variable)
}
