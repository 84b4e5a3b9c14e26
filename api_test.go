package kernfit_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// publicSources lists the source files of the packages that other modules can import.
func publicSources(t *testing.T) (names []string) {
	require.NoError(t, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch base := filepath.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && (base == "internal" || base == "testdata" || base == "python" || name != "." && base[0] == '.'):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			names = append(names, name)
		}
		return nil
	}))
	return names
}

// unreadable lists the types in a file's exported declarations whose fields and methods go
// doc cannot show: those of internal packages, and unexported ones.
func unreadable(file *ast.File) (found []string) {
	internal := map[string]bool{}
	for _, spec := range file.Imports {
		if name := strings.Trim(spec.Path.Value, `"`); strings.Contains(name, "/internal/") {
			internal[path.Base(name)] = true
		}
	}
	var inspect func(ast.Node) bool
	inspect = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*")) {
				ast.Inspect(n.Type, inspect)
			}
		case *ast.ValueSpec:
			if n.Type != nil {
				ast.Inspect(n.Type, inspect)
			}
		case *ast.Field:
			ast.Inspect(n.Type, inspect)
		case *ast.SelectorExpr:
			if internal[types.ExprString(n.X)] {
				found = append(found, types.ExprString(n))
			}
		case *ast.Ident:
			if !n.IsExported() && !doc.IsPredeclared(n.Name) {
				found = append(found, n.Name)
			}
		default:
			return true
		}
		return false
	}
	ast.FileExports(file)
	for _, declaration := range file.Decls {
		ast.Inspect(declaration, inspect)
	}
	return found
}

func TestNoExportedDeclarationShowsATypeThatUsersCannotRead(t *testing.T) {
	names := publicSources(t)
	require.Contains(t, names, filepath.Join("gp", "model.go"))
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		require.NoError(t, err)
		if file.Name.Name != "main" {
			assert.Empty(t, unreadable(file), name)
		}
	}
}

func TestUnreadableTypesAreNoticed(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "", `package p
		import "m/internal/x"
		type Alias = x.A
		type Defined x.B
		type Struct struct { Field []x.C; hidden x.Hidden }
		type Interface interface { Method() x.D }
		var Value x.E
		func (Struct) Method(map[string]x.F) private { return x.Hidden }
		func (private) Method() x.Hidden`, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"x.A", "x.B", "x.C", "x.D", "x.E", "x.F", "private"}, unreadable(file))
}

func TestGoDocFindsAMethodOfAPrediction(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "doc", "./gp", "Prediction.Quantile").CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "falls below")
}
