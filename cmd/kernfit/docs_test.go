package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	shellBlock   = regexp.MustCompile("(?ms)^ *```sh\\s*$(.*?)^ *```")
	shownCommand = regexp.MustCompile(`(?m)^ *(?:kernfit|go run \./cmd/kernfit) ((?:.*\\\n)*.*)`)
	goBlock      = regexp.MustCompile("(?ms)^```go$(.*?)^```")
	flagName     = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`)
	localLink    = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// repositoryFiles reads the files that the patterns match, by path. Each must match some.
func repositoryFiles(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, err := filepath.Glob("../../" + pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			files[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
	}
	return files
}

// shownCommands lists the calls of kernfit in a page's sh blocks. A block that is
// slow, or needs things from outside, is fenced as console.
func shownCommands(page string) (commands []string) {
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		for _, command := range shownCommand.FindAllStringSubmatch(block[1], -1) {
			commands = append(commands, "kernfit "+command[1])
		}
	}
	return commands
}

func TestShownCommandsAreFound(t *testing.T) {
	page := "kernfit no\n```console\nkernfit slow\n```\n```sh\ngo test\ngo run ./cmd/kernfit a \\\n  b\nkernfit c\n```\n"
	assert.Equal(t, []string{"kernfit a \\\n  b", "kernfit c"}, shownCommands(page))
}

func TestCommandsInTheDocsRun(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the commands are written for sh")
	}
	total := 0
	for path, page := range repositoryFiles(t, "*.md", "docs/*.md", "docs/guides/*.md") {
		commands := shownCommands(page)
		total += len(commands)
		if len(commands) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			for _, name := range []string{"examples", "testdata"} {
				require.NoError(t, os.CopyFS(filepath.Join(dir, name), os.DirFS("../../"+name)))
			}
			for _, command := range commands {
				shell := exec.CommandContext(t.Context(), "sh", "-c", command)
				shell.Dir = dir
				output, err := shell.CombinedOutput()
				require.NoError(t, err, "%s\n%s", command, output)
				// In a pipeline, the status is only the last command's.
				assert.NotContains(t, string(output), "--help' for usage", command)
			}
		})
	}
	assert.Positive(t, total)
}

// The programs under examples are compiled and run by their own tests, so a
// page's Go is right if it quotes one of them.
func TestGoInTheTeachingPagesQuotesTheExamples(t *testing.T) {
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var examples string
	for _, source := range repositoryFiles(t, "examples/*.go", "examples/*/*.go") {
		examples += words(source)
	}
	total := 0
	for path, page := range repositoryFiles(t, "README.md", "docs/start.md", "docs/guides/*.md") {
		for _, block := range goBlock.FindAllStringSubmatch(page, -1) {
			total++
			if !strings.Contains(examples, words(block[1])) {
				t.Errorf("%s: no program under examples has this code:%s", path, block[1])
			}
		}
	}
	assert.Positive(t, total)
}

func TestEveryCommandHasAnExampleAndItsFlagsAreInTheDocs(t *testing.T) {
	var manual string
	for _, page := range repositoryFiles(t, "docs/*.md") {
		manual += page
	}
	for _, cmd := range rootCommand().Commands() {
		if cmd.Hidden {
			continue
		}
		assert.Contains(t, cmd.Example, "kernfit "+cmd.Name())
		if !strings.Contains(manual, "kernfit "+cmd.Name()) {
			t.Errorf("the manual does not show the command %s", cmd.Name())
		}
		for _, flag := range flagName.FindAllStringSubmatch(cmd.Flags().FlagUsages(), -1) {
			if !regexp.MustCompile(flag[1] + `[^a-z-]`).MatchString(manual) {
				t.Errorf("the manual does not name %s of %s", flag[1], cmd.Name())
			}
		}
	}
}

// anchors lists the fragments by which a page's headings are linked.
func anchors(page string) (fragments []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		title := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		fragments = append(fragments, strings.ReplaceAll(title, " ", "-"))
	}
	return fragments
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	pages := repositoryFiles(t, "*.md", "docs/*.md", "docs/guides/*.md")
	total := 0
	for path, page := range pages {
		for _, link := range localLink.FindAllStringSubmatch(page, -1) {
			total++
			file, fragment, hasFragment := strings.Cut(link[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			_, err := os.Stat(target)
			if assert.NoError(t, err, path) && hasFragment {
				assert.Contains(t, anchors(pages[target]), fragment, "%s links to %s", path, link[1])
			}
		}
	}
	assert.Positive(t, total)
}
