// Package azuredevops reads Azure Pipelines, and is the ledger's connector for
// queueing, cancelling and rerunning runs. Each read takes a request and gives a
// normalized result, which is redacted as its last step: until then the data is
// whole, so that one reply can lead to the next call.
package azuredevops

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/connectors/azuredevops/internal/rest"
	"github.com/planledger/planledger/internal/secret"
	"github.com/planledger/planledger/ledger"
)

// DriverName is recorded in this connector's plans.
const DriverName = "azuredevops"

// Config is what the user has set up.
type Config struct {
	// Organization is a name, or the base URL of an organization or a collection.
	Organization string
	// Project is used where a request names none.
	Project string
	// Aliases are short names for the ids of pipelines.
	Aliases map[string]int
	// Access has a PAT, or an Entra or job token. Public projects can be read without one.
	connectors.Access
	// Backoff is the pause before a read's first retry. Zero means the default.
	Backoff time.Duration
}

// Service is one organization or collection. It is safe for concurrent use.
type Service struct {
	config  Config
	client  *rest.Client
	scanner *secret.Scanner
	// account is the token's owner, once the server has said.
	account atomic.Pointer[string]

	mu sync.Mutex
	// neighbours are the other organizations on the configured host that URLs have named.
	neighbours map[string]*rest.Client
}

// New asks no remote.
func New(config Config) (*Service, error) {
	config.Organization, config.Project = strings.TrimSpace(config.Organization), strings.TrimSpace(config.Project)
	config.Token = strings.TrimSpace(config.Token)
	if config.Organization == "" {
		return nil, ledger.Errorf(ledger.SetupRequired, "no Azure DevOps organization is set up").
			WithHint("Set ADO_ORGANIZATION, ADO_PROJECT and AZURE_DEVOPS_EXT_PAT, or run `planledger setup`.")
	}
	s := &Service{config: config, scanner: secret.New(config.Token), neighbours: map[string]*rest.Client{}}
	base, err := rest.BaseURL(config.Organization, s.config.AllowHTTP)
	if err != nil {
		return nil, err
	}
	if s.client, err = s.connect(base); err != nil {
		return nil, err
	}
	return s, nil
}

// OrganizationOf is the organization of a page on Azure DevOps Services, or "".
// With none set up, that is the only host which a pasted URL may send a token to.
func OrganizationOf(address string) string {
	if link, err := rest.ParseLink(address, nil); err == nil && rest.Origin(link.Base) == rest.ServicesOrigin {
		return link.Base
	}
	return ""
}

func (s *Service) connect(base string) (*rest.Client, error) {
	return rest.New(rest.Config{Base: base, Access: s.config.Access, Backoff: s.config.Backoff})
}

// Site is the base URL of the organization or collection.
func (s *Service) Site() string { return s.client.Base() }

// Close drops idle connections.
func (s *Service) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client.Close()
	for _, c := range s.neighbours {
		c.Close()
	}
}

// isBadToken tells a token that the site refuses from a single request that it does not allow.
func isBadToken(err error) bool {
	return ledger.ReachOf(err) == ledger.OfSite && !ledger.Transient(err)
}

// Options are common to all reads.
type Options struct {
	Project string `json:"project,omitempty" doc:"The project, if not the one that is set up." flag:",nonempty,last" help:"the PROJECT, if not the one that is set up"`
	Raw     bool   `json:"raw,omitempty" doc:"Add the server's own payloads." flag:",json,last" help:"print JSON, with the server's own payloads under details.raw"`
}

// open gives the project that a request means: the link's, its own, or the one that is set up.
func (s *Service) open(o Options, link rest.Link) (*rest.Project, error) {
	name := cmp.Or(link.Project, strings.TrimSpace(o.Project), s.config.Project)
	if name == "" {
		return nil, ledger.Errorf(ledger.SetupRequired, "no Azure DevOps project is named").
			WithHint("Set ADO_PROJECT, give --project, or paste the run's URL.")
	}
	if strings.Trim(name, ".") == "" {
		return nil, ledger.Errorf(ledger.InputInvalid, "%q is not a project", name).WithHint("Give the project's name or GUID.")
	}
	client, err := s.clientFor(cmp.Or(link.Base, s.Site()))
	return &rest.Project{Client: client, Name: name, KeepPayloads: o.Raw}, err
}

func (s *Service) clientFor(base string) (*rest.Client, error) {
	if base == s.Site() {
		return s.client, nil
	}
	if s.config.Name != "" {
		return nil, s.config.refuseNeighbour(ledger.InputInvalid, base)
	}
	if there, here := rest.Origin(base), rest.Origin(s.Site()); there != here {
		return nil, ledger.Errorf(ledger.InputInvalid, "the URL is on %s, but the token is for %s, and is sent nowhere else", there, here).
			WithHint("Check the URL. A person who trusts that server can set ADO_ORGANIZATION to %s, with a token for it.", base)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.neighbours[base] == nil {
		client, err := s.connect(base)
		if err != nil {
			return nil, err
		}
		s.neighbours[base] = client
	}
	return s.neighbours[base], nil
}
