package transport

import (
	"io"
	"net/http"
	"strconv"
	"testing"
	"testing/iotest"
	"time"

	"github.com/planledger/planledger/ledger"
)

// trickle gives a byte at each tick.
type trickle struct{ ticks <-chan time.Time }

func (t trickle) Read([]byte) (int, error) {
	<-t.ticks
	return 1, nil
}

func TestAnUploadThatGoesOnOutlastsTheTimeout(t *testing.T) {
	t.Parallel()
	c := serve(t, "http1", func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, strconv.FormatInt(n, 10))
	})
	c.timeout = time.Second
	ticker := time.NewTicker(c.timeout / 100)
	defer ticker.Stop()
	const size = 120
	req := Request{Method: http.MethodPost, Path: "/", Upload: io.LimitReader(trickle{ticker.C}, size), UploadBytes: size}
	if reply, err := c.Write(t.Context(), req, ledger.Deadline{}); err != nil || string(reply.Body) != "120" {
		t.Errorf("got %+v and %v", reply, err)
	}

	// Some of an upload that breaks off has left, so it is not known to be unwritten.
	req.Upload = iotest.ErrReader(io.ErrUnexpectedEOF)
	_, err := c.Write(t.Context(), req, ledger.Deadline{})
	wantError(t, err, ledger.RemoteUnavailable, false)
}
