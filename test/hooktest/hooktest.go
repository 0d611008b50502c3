// Package hooktest receives notifications on loopback, and checks each signature with the Standard Webhooks library.
package hooktest

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

// Notice is a webhook's body, by its documented names.
type Notice struct {
	ID, Type string
	Data     struct {
		Position                               uint64
		PlanID                                 ledger.ID
		Status                                 ledger.State
		Steps                                  int
		Counts                                 map[ledger.State]int
		Keys                                   []string
		Actor, Owner, Rule, Code, URL, Summary string
	}
	// Body is all of it.
	Body string `json:"-"`
}

// Hook lasts until the test ends.
type Hook struct {
	URL, Secret string
	// Status, unless it is 0, is the answer to a notice, which is then not kept. Refused counts those.
	Status, Refused atomic.Int64

	t       testing.TB
	mu      sync.Mutex
	notices []Notice
}

// Start calls each with the count of notices so far, before it answers the last. each may be nil.
func Start(t testing.TB, each func(count int)) *Hook {
	h := &Hook{t: t, Secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))}
	verifier, err := standardwebhooks.NewWebhook(h.Secret)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The sender was killed.
		}
		n := Notice{Body: string(body)}
		if err = verifier.Verify(body, r.Header); err == nil {
			err = json.Unmarshal(body, &n)
		}
		if err != nil || n.ID != r.Header.Get("Webhook-Id") {
			t.Errorf("a bad notice (%v): %v %s", err, r.Header, body)
		}
		if status := h.Status.Load(); status != 0 {
			h.Refused.Add(1)
			w.WriteHeader(int(status))
			return
		}
		h.mu.Lock()
		h.notices = append(h.notices, n)
		count := len(h.notices)
		h.mu.Unlock()
		if each != nil {
			each(count)
		}
	}))
	t.Cleanup(server.Close)
	h.URL = server.URL + "/hook"
	return h
}

// Notices gives those that have come so far.
func (h *Hook) Notices() []Notice {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.notices)
}

// Until waits for a notice about a plan or a set, and gives all that have come.
func (h *Hook) Until(id ledger.ID) []Notice {
	h.t.Helper()
	programtest.Eventually(h.t, "a notice about "+string(id), func() bool {
		return slices.ContainsFunc(h.Notices(), func(n Notice) bool { return n.Data.PlanID == id })
	})
	return h.Notices()
}
