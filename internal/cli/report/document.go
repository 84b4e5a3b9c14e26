package report

import (
	_ "embed" // the page's template
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/kernfit/kernfit/gp"
)

// document is a web page. All its strings are shown as text.
type document struct {
	Title, Lead string
	// Facts are the headline figures.
	Facts    []fact
	Findings []gp.Finding
	// AllClear, if not empty, is shown when there are none.
	AllClear string
	Sections []section
}

// Verdict heads the findings, unless it is empty.
func (d document) Verdict() string {
	if len(d.Findings) == 0 {
		return d.AllClear
	}
	return Plural(len(d.Findings), "finding")
}

// section is a part of a document.
type section struct {
	Title, Note string
	Figures     []figure
	Tables      []grid
}

//go:embed document.html
var documentSource string

// documentTemplate is parsed on first use, so that other commands do not wait for it.
var documentTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"text":   printable,
		"words":  func(text string) []string { return strings.Split(printable(text), " ") },
		"isFlag": func(word string) bool { return strings.HasPrefix(strings.TrimPrefix(word, "("), "--") }, // which must not break
	}).Parse(documentSource))
})

func (d document) write(w io.Writer) error { return writeDocuments(w, []document{d}) }

// writeDocuments puts them one after another on a page.
func writeDocuments(w io.Writer, docs []document) error { return documentTemplate().Execute(w, docs) }
