package gp

// Finding is something about a fit that its user should know.
type Finding struct {
	// Code is one of the constants such as NoSignal.
	Code string `json:"code"`
	// Column is the input or target that it concerns, if any.
	Column string `json:"column"`
	// Message says what was found and what to do.
	Message string `json:"message"`
	// Remedies are the changes to the model that the message suggests, best first.
	Remedies []Remedy `json:"remedies,omitempty"`
	// Rows are those that it concerns, if any, as indices into the model's Data.
	Rows []int `json:"-"`
}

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

// Remedy is a change to a model or its search.
type Remedy struct {
	Action Action `json:"action"`
	// Value is the input, kernel, trend or parameter that it concerns, if any.
	Value string `json:"value,omitempty"`
}

// Action is the kind of a Remedy.
type Action string

// The actions, each with the option that takes it.
const (
	ChooseTarget   Action = "choose-target"  // another y
	DropInput      Action = "drop-input"     // x without that column
	ChooseInputs   Action = "choose-inputs"  // x with only those columns
	TakeAsLabels   Action = "take-as-labels" // Levels
	LogTarget      Action = "log-target"     // LogTarget
	LogInputs      Action = "log-inputs"     // LogInputs
	UseFamily      Action = "use-family"     // Family
	UseRange       Action = "use-range"      // Range
	VaryNoise      Action = "vary-noise"     // VaryingNoise
	WithStart      Action = "with-start"     // Start, together with the remedy before it
	WithChoice     Action = "with-choice"    // kernfit.Fit, so that the remedy before it keeps the chosen model
	UseKernel      Action = "use-kernel"     // Kernel
	UseTrend       Action = "use-trend"      // Trend
	UseExperts     Action = "use-experts"    // package experts
	LearnNoise     Action = "learn-noise"    // LearnNoise
	FixParam       Action = "fix"            // Fix
	BoundParam     Action = "bound"          // Bounds
	StartParam     Action = "start"          // Start
	Refit          Action = "refit"          // a new fit, with the model's Params for Start
	MoreStarts     Action = "more-starts"    // Restarts
	OtherMethod    Action = "other-method"   // Method
	KeepCopies     Action = "keep-copies"    // KeepCopies
	AllLengths     Action = "all-lengths"    // AllLengths
	MoreNeighbors  Action = "more-neighbors" // Neighbors
	ExactInference Action = "exact"          // Exact
)
