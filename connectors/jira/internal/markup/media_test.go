package markup

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"
)

func withFiles(accounts Accounts) Accounts {
	accounts.Show("a.png", "a.png", "1")
	accounts.Show("@log", "run 1.log", "2")
	return accounts
}

func TestAnImageShowsItsAttachment(t *testing.T) {
	for _, c := range []struct{ markdown, adf, wiki string }{
		{"See\n![](a.png)\nhere", "p(<See>)mediaSingle(media1())p(<here>)", "See\n!a.png!\nhere"},
		{"a![The |cart!](a.png)b", "p(<a>)mediaSingle(media1())p(<b>)", `a !a.png|alt="The  cart "! b`},
		{"- ![](@log)", "bulletList(listItem(mediaSingle(media2())))", "* [^run 1.log]"},
		{"# Look ![](a.png)", "heading(<Look >)mediaSingle(media1())", "h1. Look !a.png!"},
		{"`![](a.png)` f[i](@log)", "p(<code:![](a.png)>< f[i](@log)>)", `{{\!\[\](a.png)}} f\[i\](@log)`},
	} {
		files := withFiles(Accounts{})
		if got := outline(must(decodeDocument(must(ToADF(c.markdown, files))))); got != c.adf {
			t.Errorf("%q gave %s, want %s", c.markdown, got, c.adf)
		}
		if got := must(ToWiki(c.markdown, files)); got != c.wiki {
			t.Errorf("%q gave %q, want %q", c.markdown, got, c.wiki)
		}
	}
}

func TestAnImageAnywherePassesTheSchema(t *testing.T) {
	needData(t)
	schema := must(jsonschema.NewCompiler().Compile(filepath.Join(jiraData, "adf", "full.json")))
	rapid.Check(t, func(t *rapid.T) {
		markdown := strings.ReplaceAll(anyMarkdown().Draw(t, "markdown"), "w1w", "![w1w](a.png)")
		files := withFiles(everybody(markdown))
		adf := must(ToADF(markdown, files))
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(adf)))); err != nil {
			t.Fatalf("%q gave the invalid %s", markdown, adf)
		}
		keepsWords(t, markdown, string(adf))
		must(ToWiki(markdown, files))
	})
}
