package gateway

import (
	"embed"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"github.com/planledger/planledger/internal/terminal"
)

//go:embed page
var files embed.FS

var promptPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(files, "page/prompt.html"))
})

// prompt is a page for someone who is signing in or out.
type prompt struct {
	Title, Text string
	// Problem is why they are here again.
	Problem string
	// Post is where a button named by the title posts to. Provider is where single sign-on starts, and Origin is for
	// those who need a link.
	Post, Provider string
	Origin         Origin
}

func addSignInAssets(mux *http.ServeMux) {
	for name, kind := range map[string]string{"prompt.css": "text/css", "prompt.js": "text/javascript"} {
		mux.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", kind+"; charset=utf-8")
			http.ServeFileFS(w, r, files, "page/"+name)
		})
	}
}

func show(w http.ResponseWriter, status int, p prompt) {
	h := w.Header()
	h.Set("Content-Type", "text/html; charset=utf-8")
	h.Set("Content-Security-Policy", strings.Replace(h.Get("Content-Security-Policy"), "form-action 'none'", "form-action 'self'", 1))
	// With no referrer at all, a browser gives a form's origin as "null".
	h.Set("Referrer-Policy", "strict-origin")
	w.WriteHeader(status)
	_ = promptPage().Execute(w, p) // It fails only if the browser has left.
}

// asPage says what went wrong, above the ways to sign in.
func (g *Gateway) asPage(w http.ResponseWriter, e *refused) {
	p := prompt{Title: "Sign in", Text: "See and approve what your team's agents plan to write.", Origin: g.URL}
	if g.provider != nil {
		p.Provider = string(g.URL) + oidcPath
	}
	if e != errNoSignIn {
		p.Problem = terminal.Clean(terminal.Sentence(e.told.Message) + " " + strings.ReplaceAll(e.told.Hint, "`", ""))
	}
	show(w, e.status, p)
}
