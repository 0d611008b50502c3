package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"strings"

	"github.com/planledger/planledger/test/bench/lab"
)

// uiServer is a running `planledger ui`. It is started at a terminal, as a person would start it, so it may approve
// plans.
type uiServer struct {
	server   *exec.Cmd
	terminal *lab.Terminal
	link     *url.URL
	// planDigest is the digest of the plan that the last response offered for approval. An approval must send it back.
	planDigest string
}

// startUI starts `planledger ui`, and returns once that has printed its URL.
func startUI(ctx context.Context, program lab.Program) (*uiServer, error) {
	server, terminal, err := program.AtTerminal(ctx, io.Discard, lab.Reply{}, "ui")
	if err != nil {
		return nil, err
	}
	server.Stdout = nil
	out, err := server.StdoutPipe()
	if err := errors.Join(err, server.Start()); err != nil {
		return nil, errors.Join(err, terminal.Close())
	}
	p := &uiServer{server: server, terminal: terminal}
	var printed struct{ URL string }
	if err = json.NewDecoder(out).Decode(&printed); err == nil {
		p.link, err = url.Parse(printed.URL)
	}
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p *uiServer) close() error {
	return errors.Join(p.server.Cancel(), p.server.Wait(), p.terminal.Close())
}

// ask sends the request that the web page's JavaScript would, and returns the response's body.
func (p *uiServer) ask(ctx context.Context, method, path string) ([]byte, error) {
	address := *p.link
	var query string
	if address.Path, query, _ = strings.Cut(path, "?"); query != "" {
		address.RawQuery += "&" + query
	}
	form := ""
	if method == http.MethodPost {
		form = url.Values{"digest": {p.planDigest}}.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), strings.NewReader(form))
	if err != nil {
		return nil, err
	}
	if form != "" {
		request.Header.Set("Origin", "http://"+address.Host)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	// A view that shows an error still has status 200, so look for the error in its HTML.
	if err == nil && (reply.StatusCode/100 != 2 || (strings.HasPrefix(path, "/view/") && bytes.Contains(body, []byte(`<p id="error"`)))) {
		err = fmt.Errorf("%s: %.2000s", reply.Status, body)
	}
	_, rest, _ := bytes.Cut(body, []byte(`data-digest="`))
	digest, _, _ := bytes.Cut(rest, []byte(`"`))
	p.planDigest = string(digest)
	return body, err
}
