package kernel

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kernfit/kernfit/internal/kind"
)

// Limits on an expression.
const (
	maxBytes = 1 << 16
	maxDepth = 64
)

var builtIn = []kind.Kind{kind.SE, kind.Matern12, kind.Matern32, kind.Matern52, kind.RQ, kind.Periodic, kind.Linear, kind.Same, kind.Levels}

// wrappers take a kernel, where the others take columns.
var wrappers = map[string]func(Kernel) Kernel{"shared": Shared, string(kind.Rotated): Rotated, string(kind.Sphere): Sphere}

const usage = `the kernels are se, matern12, matern32, matern52, rq, periodic, linear, same and levels, or auto alone; ` +
	`combine them with +, * and brackets; se(a,"b c") takes some columns, and shared(se) has one length; ` +
	`rotated(se(a,b)) fits its axes, and sphere(se(lon,lat)) is on the globe`

// Parse reads an expression such as "se + se(year)*periodic(year)". A column
// name that is not a plain word goes in double quotes. The error for a bad
// expression points at the place. It may spell any of the custom kernels as
// custom.NAME; any other such name is ErrNotSupplied.
func Parse(expression string, custom ...Named) (Kernel, error) {
	if len(expression) > maxBytes {
		return Kernel{}, fmt.Errorf("kernel expression of %d bytes: the limit is %d", len(expression), maxBytes)
	}
	if strings.EqualFold(strings.TrimSpace(expression), string(kind.Auto)) {
		return Auto(), nil
	}
	r := reader{text: expression, files: token.NewFileSet(), custom: custom}
	tree, err := parser.ParseExprFrom(r.files, "", expression, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return Kernel{}, r.fault(list[0].Pos.Offset, list[0].Msg)
	}
	if err != nil {
		return Kernel{}, err
	}
	return r.kernel(tree, 0)
}

type reader struct {
	text   string
	files  *token.FileSet
	custom []Named
}

func (r reader) offset(p token.Pos) int { return min(r.files.Position(p).Offset, len(r.text)) }

func (r reader) source(e ast.Expr) string { return r.text[r.offset(e.Pos()):r.offset(e.End())] }

func (r reader) fault(offset int, cause string) error {
	column := utf8.RuneCountInString(r.text[:min(offset, len(r.text))])
	const shown = 60 // characters either side
	runes, from := []rune(r.text), max(0, column-shown)
	excerpt := string(runes[min(from, len(runes)):min(column+shown, len(runes))])
	return fmt.Errorf("kernel expression, character %d: %s\n  %s\n  %*s\n%s", column+1, cause, excerpt, column-from+1, "^", usage)
}

func (r reader) kernel(e ast.Expr, depth int) (Kernel, error) {
	if depth > maxDepth {
		return Kernel{}, r.fault(r.offset(e.Pos()), fmt.Sprintf("nested more than %d deep", maxDepth))
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return r.kernel(e.X, depth+1)
	case *ast.BinaryExpr:
		if e.Op != token.ADD && e.Op != token.MUL {
			return Kernel{}, r.fault(r.offset(e.OpPos), fmt.Sprintf("kernels cannot be combined with %s", e.Op))
		}
		left, err := r.kernel(e.X, depth+1)
		if err != nil {
			return Kernel{}, err
		}
		right, err := r.kernel(e.Y, depth+1)
		return combine(kind.Kind(e.Op.String()), left, []Kernel{right}), err
	case *ast.CallExpr:
		if wrap, ok := wrappers[strings.ToLower(r.source(e.Fun))]; ok {
			return r.wrapped(wrap, e, depth)
		}
		return r.leaf(e.Fun, e.Args)
	}
	return r.leaf(e, nil)
}

func (r reader) wrapped(wrap func(Kernel) Kernel, call *ast.CallExpr, depth int) (Kernel, error) {
	if len(call.Args) != 1 {
		return Kernel{}, r.fault(r.offset(call.Lparen), fmt.Sprintf("%[1]s takes one kernel, as in %[1]s(se(a,b))", r.source(call.Fun)))
	}
	k, err := r.kernel(call.Args[0], depth+1)
	return wrap(k), err
}

// bare is the kernel of that name, without its columns.
func (r reader) bare(name ast.Expr) (node, error) {
	if word, ok := strings.CutPrefix(r.source(name), customPrefix); ok {
		s, err := supplied(r.custom, word)
		return node{kind: kind.Custom, scalar: s}, err
	}
	form := kind.Kind(strings.ToLower(r.source(name)))
	if !slices.Contains(builtIn, form) {
		return node{}, r.fault(r.offset(name.Pos()), fmt.Sprintf("%.40q is not a kernel", r.source(name)))
	}
	return node{kind: form}, nil
}

func (r reader) leaf(name ast.Expr, arguments []ast.Expr) (Kernel, error) {
	n, err := r.bare(name)
	if err != nil {
		return Kernel{}, err
	}
	for _, argument := range arguments {
		column := r.source(argument)
		switch argument.(type) {
		case *ast.Ident, *ast.SelectorExpr: // a dotted name, as R writes them
		default:
			column, err = strconv.Unquote(column)
		}
		if err != nil {
			return Kernel{}, r.fault(r.offset(argument.Pos()), "expected a column name")
		}
		n.columns = append(n.columns, column)
	}
	return n.kernel(), nil
}
