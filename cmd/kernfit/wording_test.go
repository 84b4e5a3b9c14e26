package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/cli/report"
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

// Any of the statingFlags alone would turn the choice off.
func TestAdviceKeepsTheChosenModel(t *testing.T) {
	var spelled []string
	for _, name := range strings.Split(constants(t, "internal/diagnose/finding.go", `var stating = \[\]Action\{(.*)\}`)[0], ", ") {
		action := constants(t, "internal/diagnose/finding.go", `\s`+name+` +Action = "(.*)"`)[0]
		spelled = append(spelled, action)
	}
	for _, action := range constants(t, "internal/diagnose/finding.go", ` Action = "(.*)"`) {
		message := report.WithFlags([]gp.Finding{{Remedies: []gp.Remedy{{Action: gp.Action(action)}}}})[0].Message
		flag := regexp.MustCompile(`--([a-z-]+)`).FindStringSubmatch(message)[1]
		assert.Equal(t, slices.Contains(statingFlags, flag) && action != string(gp.WithStart), slices.Contains(spelled, action), action)
	}
}

func TestEveryRemedyIsSpelledAsFlagsOfFit(t *testing.T) {
	flags := fitCommand().Flags()
	for _, action := range constants(t, "internal/diagnose/*.go", ` Action = "(.*)"`) {
		finding := gp.Finding{Remedies: []gp.Remedy{{Action: gp.Action(action)}}}
		spelled := regexp.MustCompile(`--([a-z-]+)`).FindAllStringSubmatch(report.WithFlags([]gp.Finding{finding})[0].Message, -1)
		assert.NotEmpty(t, spelled, action)
		for _, flag := range spelled {
			assert.NotNil(t, flags.Lookup(flag[1]), flag[0])
		}
	}
}
