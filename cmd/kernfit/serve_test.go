package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// exchange returns a server's reply to each request.
func exchange(t *testing.T, requests ...frame) (replies []frame) {
	t.Helper()
	var in strings.Builder
	for _, f := range requests {
		require.NoError(t, f.write(bufio.NewWriter(&in)))
	}
	written, err := execute(t, in.String(), "serve", "--json-messages")
	require.NoError(t, err)
	for out := bytes.NewReader(written); out.Len() > 0; {
		reply, err := readFrame(out)
		require.NoError(t, err)
		replies = append(replies, reply)
	}
	require.Len(t, replies, len(requests))
	return replies
}

func asking(header, text string, numbers ...float64) frame {
	return frame{[]byte(header), []byte(text), [][]float64{numbers}}
}

func loading(t *testing.T, fit savedFit) frame {
	t.Helper()
	file, err := os.ReadFile(fit.path)
	require.NoError(t, err)
	return asking(`{"model": 1}`, string(file))
}

func TestTheServerAgreesWithPredict(t *testing.T) {
	fit := fitAndSave(t, "site,x,y\na,1,1\nb,2,3\na,3,2\nb,4,5\na,5,3\nb,6,6\n", "-", "--kernel", "se")
	want := fit.predict(t, "site,x\nb,2.5\na,4.5\n", "-", "--level", "0.8")
	for output, columns := range map[string][]string{
		"mean": {"mean"}, "sd": {"mean", "sd"}, "sd_obs": {"mean", "sd_obs"}, "interval": {"lower", "upper"},
	} {
		header := `{"model": 1, "output": "` + output + `", "from_table": [0], "level": 0.8}`
		replies := exchange(t, loading(t, fit), asking(header, "site\nb\na\n", 0, 2.5, 0, 4.5))
		assert.JSONEq(t, `{"targets": 1, "inputs": ["", "x"]}`, string(replies[0].header))
		var values []float64
		for _, column := range columns {
			values = append(values, want[column]...)
		}
		assert.InEpsilonSlice(t, values, replies[1].numbers[0], 1e-9, output)
	}
}

func TestTheServerGivesTheChancesOfClasses(t *testing.T) {
	fit := fitAndSave(t, "x,y\n1,a\n2,a\n3,b\n4,b\n5,c\n6,c\n", "-", "--kernel", "se", "--family", "classes")
	want := fit.predict(t, "x\n1.5\n5\n", "-")
	replies := exchange(t, loading(t, fit),
		asking(`{"model": 1, "output": "chances"}`, "", 1.5, 5), asking(`{"model": 1, "output": "mean"}`, "", 1.5))
	assert.InEpsilonSlice(t, slices.Concat(want["p.a"], want["p.b"], want["p.c"]), replies[1].numbers[0], 1e-9)
	assert.Contains(t, string(replies[2].text), "has no mean")
}

func TestTheServerOutlivesABadRequest(t *testing.T) {
	fit := fitAndSave(t, sampled(10, math.Sin), "-", "--kernel", "se")
	good := asking(`{"model": 1, "output": "mean"}`, "", 0.5)
	for cause, bad := range map[string]frame{
		"JSON":           asking(`{`, ""),
		"model":          asking(`{"model": 2}`, "not a file"),
		"of a model 2":   asking(`{"model": 2, "output": "mean"}`, "", 0.5),
		"median":         asking(`{"model": 1, "output": "median"}`, "", 0.5),
		"no chances":     asking(`{"model": 1, "output": "chances"}`, "", 0.5),
		"0 numbers":      asking(`{"model": 1, "output": "mean"}`, ""),
		"no input 1":     asking(`{"model": 1, "output": "mean", "from_table": [1]}`, "x\n1\n", 0),
		"line 3":         asking(`{"model": 1, "output": "mean"}`, "", 0.5, math.Inf(1)),
		"numbers have 2": asking(`{"model": 1, "output": "mean", "from_table": [0]}`, "x\n1\n", 0, 0),
	} {
		replies := exchange(t, loading(t, fit), bad, good)
		var m message
		require.NoError(t, json.Unmarshal(replies[1].text, &m), cause)
		assert.True(t, m.Failed, cause)
		assert.Contains(t, m.Text, cause)
		assert.InDeltaSlice(t, []float64{math.Sin(0.5)}, replies[2].numbers[0], 1e-3, cause)
	}
	forgotten := exchange(t, loading(t, fit), asking(`{"model": 1, "output": "mean", "forget": [1]}`, "", 0.5))
	assert.Contains(t, string(forgotten[1].text), "of a model 1")
}

func TestMessagesAsJSON(t *testing.T) {
	for _, call := range []struct {
		args, stdin string
		want        message
	}{
		{"fit - --kernel se", "site,y\na,1\nb,3\na,2\nb,5\n", message{Code: codeLabels}},
		{"fit - --no-such-flag", "", message{Code: codeUsage, Failed: true}},
		{"fit - --kernel se", "", message{Code: codeFailure, Failed: true}},
		{"fit - --kernel se", "x,y\n1,1\ninf,3\n", message{Code: codeData, Failed: true, Line: 3, Column: "x"}},
		{"fit - --transform log", "x,y\n1,1\n2,3\n3,-1\n", message{Code: codeData, Failed: true, Line: 4}},
		{"suggest - --param p=a,b", "p,value\na,\nb,\n", message{Code: codeAllPending, Failed: true}},
	} {
		var stderr bytes.Buffer
		process := exec.CommandContext(t.Context(), "kernfit", strings.Fields("--json-messages "+call.args)...)
		process.Stdin, process.Stderr = strings.NewReader(call.stdin), &stderr
		assert.Equal(t, call.want.Failed, process.Run() != nil, call.args)
		var all []message
		for line := range bytes.Lines(stderr.Bytes()) {
			var m message
			require.NoError(t, json.Unmarshal(line, &m), call.args)
			assert.NotEmpty(t, m.Text)
			m.Text = ""
			all = append(all, m)
		}
		assert.Contains(t, all, call.want, call.args)
	}
}
