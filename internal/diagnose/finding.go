package diagnose

import (
	"fmt"
	"slices"
)

// Finding is something about a fit that its user should know.
type Finding struct {
	Code string `json:"code"`
	// Column is the input or target that it concerns, if any.
	Column string `json:"column"`
	// Message says what was found and what to do.
	Message string `json:"message"`
	// Remedies are the changes to the model that the message suggests, best first.
	Remedies []Remedy `json:"remedies,omitempty"`
	// Rows are those that it concerns, if any, as indices into the model's data.
	Rows []int `json:"-"`
}

// Remedy is a change to a model or its search.
type Remedy struct {
	Action Action `json:"action"`
	// Value is the input, kernel, trend or parameter that it concerns, if any.
	Value string `json:"value,omitempty"`
}

// Action is the kind of a Remedy.
type Action string

// The actions.
const (
	ChooseTarget Action = "choose-target"
	DropInput    Action = "drop-input"
	ChooseInputs Action = "choose-inputs"
	TakeAsLabels Action = "take-as-labels"
	LogTarget    Action = "log-target"
	LogInputs    Action = "log-inputs"
	UseFamily    Action = "use-family"
	UseRange     Action = "use-range"
	VaryNoise    Action = "vary-noise"
	// WithStart and WithChoice go together with the remedy before them.
	WithChoice     Action = "with-choice"
	WithStart      Action = "with-start"
	UseKernel      Action = "use-kernel"
	UseTrend       Action = "use-trend"
	UseExperts     Action = "use-experts"
	LearnNoise     Action = "learn-noise"
	FixParam       Action = "fix"
	BoundParam     Action = "bound"
	StartParam     Action = "start"
	Refit          Action = "refit"
	MoreStarts     Action = "more-starts"
	OtherMethod    Action = "other-method"
	KeepCopies     Action = "keep-copies"
	AllLengths     Action = "all-lengths"
	MoreNeighbors  Action = "more-neighbors"
	ExactInference Action = "exact"
)

// The codes of findings.
const (
	ConstantTarget  = "constant-target"
	NoSignal        = "no-signal"
	FewRows         = "few-rows"
	Outlier         = "outlier"
	IDLikeInput     = "id-like-input"
	ConstantInput   = "constant-input"
	IrrelevantInput = "irrelevant-input"
	CollinearInputs = "collinear-inputs"
	TryLog          = "try-log"
	TryModel        = "try-model"
	PoorCoverage    = "poor-coverage"
	NotConverged    = "not-converged"
	NotConfirmed    = "not-confirmed"
	AtBound         = "at-bound"
	RivalOptimum    = "rival-optimum"
	CopiedRows      = "copied-rows"
	Jitter          = "jitter"
	Approximate     = "approximate"
	NotChecked      = "not-checked"
)

// stating lists the actions that state a model or its search, and so would turn the choice off.
var stating = []Action{UseKernel, UseTrend, UseExperts, FixParam, BoundParam, StartParam, Refit, MoreStarts, OtherMethod, AllLengths, MoreNeighbors, ExactInference}

// advice is what to do, in words and as data.
type advice struct {
	text     string
	remedies []Remedy
}

func advise(text string, remedies ...Remedy) advice { return advice{text, remedies} }

// note adds a finding, unless there is one of that code for that column.
func (c *checker) note(code, column, what string, do advice) {
	if !c.found(code, column) {
		c.add(code, column, nil, what, do)
	}
}

func (c *checker) add(code, column string, rows []int, what string, do advice) {
	f := Finding{Code: code, Column: column, Message: fmt.Sprintf("%s: %s.", what, do.text), Rows: rows}
	for _, r := range do.remedies {
		f.Remedies = append(f.Remedies, r)
		if c.History.Chosen && slices.Contains(stating, r.Action) {
			f.Remedies = append(f.Remedies, Remedy{Action: WithChoice})
		}
	}
	c.Findings = append(c.Findings, f)
}

func (c *checker) found(code, column string) bool {
	return slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Code == code && f.Column == column })
}
