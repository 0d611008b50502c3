package host

import (
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/planledger/planledger/ledger/internal/stream"
	"github.com/planledger/planledger/ledger/internal/wire"
)

const (
	// eventBytes leaves room in a reply for an event in base64, or for a plan
	// beside its receipt.
	eventBytes = stream.MaxPayload * 5 / 8

	// One member may have this much waiting for the host. The rest is told to ask
	// again, so that the others wait for no more than that.
	shareRequests = 32
	shareBytes    = stream.MaxPayload
	// sharePolls bounds the long polls that one member may have open.
	sharePolls = 1024
)

// shares counts what each member has waiting for the host.
type shares struct {
	mu   sync.Mutex
	used map[string]share
}

type share struct{ requests, bytes int }

// shareKey is the subject's kind and member, so that calls and queries are counted separately.
// Each member that a gateway acts for has a share of their own.
func shareKey(m *nats.Msg) string {
	tokens := strings.SplitN(m.Subject, ".", 4)
	return tokens[1] + tokens[2] + m.Header.Get(wire.ForHeader)
}

func (s *shares) take(m *nats.Msg) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := shareKey(m)
	used := s.used[key]
	if used.requests >= shareRequests || used.bytes >= shareBytes {
		return false
	}
	s.used[key] = share{used.requests + 1, used.bytes + len(m.Data)}
	return true
}

func (s *shares) giveBack(m *nats.Msg) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	key := shareKey(m)
	used := s.used[key]
	s.used[key] = share{used.requests - 1, used.bytes - len(m.Data)}
}

func (h *Host) holdsTooMany(member string) bool {
	if h.Team == nil || len(h.polls) < sharePolls {
		return false
	}
	held := 0
	for _, p := range h.polls {
		if p.caller.Name == member {
			held++
		}
	}
	return held >= sharePolls
}
