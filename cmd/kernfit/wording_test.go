package main

import (
	"bytes"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/report"
	"github.com/kernfit/kernfit/internal/diagnose"
)

// constants returns the first group of each match in some files of the repository.
func constants(t *testing.T, files, pattern string) (values []string) {
	t.Helper()
	for _, source := range repositoryFiles(t, files) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(source, -1) {
			values = append(values, match[1])
		}
	}
	require.NotEmpty(t, values)
	return values
}

func TestTheCommandSaysWhatPythonListensFor(t *testing.T) {
	const table = "site,mean,y\na,1,1\nb,2,3\na,3,2\nb,4,5\n"
	dir := t.TempDir()
	var messages bytes.Buffer
	for _, call := range []struct{ args, stdin string }{
		{"fit - --kernel se -o model.json", table},
		{"predict model.json -", table},
		{"suggest - --param p=a,b", "p,value\na,\nb,\n"},
	} {
		process := exec.CommandContext(t.Context(), "kernfit", strings.Fields(call.args)...)
		process.Dir, process.Stdin, process.Stderr = dir, strings.NewReader(call.stdin), &messages
		_ = process.Run() // a failure is a message too
	}
	for _, wording := range constants(t, "python/src/kernfit/_messages.py", `(?m)^[A-Z_]+ = "(.*)"$`) {
		assert.Contains(t, messages.String(), wording)
	}
}

func TestEveryRemedyIsSpelledAsFlagsOfFit(t *testing.T) {
	flags := fitCommand().Flags()
	for _, action := range constants(t, "internal/diagnose/*.go", ` Action = "(.*)"`) {
		finding := gp.Finding{Remedies: []diagnose.Remedy{{Action: diagnose.Action(action)}}}
		spelled := regexp.MustCompile(`--([a-z-]+)`).FindAllStringSubmatch(report.WithFlags([]gp.Finding{finding})[0].Message, -1)
		assert.NotEmpty(t, spelled, action)
		for _, flag := range spelled {
			assert.NotNil(t, flags.Lookup(flag[1]), flag[0])
		}
	}
}
