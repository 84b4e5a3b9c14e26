package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// parsedValue is a flag that is checked as it is read, so that a bad value is wrong usage.
type parsedValue struct {
	text, form string
	set        func(string) error
}

func (v *parsedValue) String() string { return v.text }
func (v *parsedValue) Type() string   { return v.form }

func (v *parsedValue) Set(text string) error {
	v.text = text
	return v.set(text)
}

// parsedFlag adds a flag whose value has that form, and which set reads. The
// shell completes it with the choices.
func parsedFlag(cmd *cobra.Command, name, form, usage string, set func(string) error, choices ...string) {
	cmd.Flags().Var(&parsedValue{form: form, set: set}, name, usage)
	completeWith(cmd, name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func completeWith(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // the flag is misspelt in this package
	}
}

// choiceFlag adds a flag that takes one of a few words.
func choiceFlag[T ~string](cmd *cobra.Command, dst *T, name, usage string, choices ...string) {
	parsedFlag(cmd, name, "WORD", usage, func(text string) error {
		*dst = T(strings.ToLower(text))
		if !slices.Contains(choices, string(*dst)) {
			return fmt.Errorf("choose from %s", strings.Join(choices, ", "))
		}
		return nil
	}, choices...)
}

// countFlag adds a flag that takes a positive whole number.
func countFlag(cmd *cobra.Command, dst *int, name, form, usage string) {
	parsedFlag(cmd, name, form, usage, func(text string) (err error) {
		*dst, err = parseCount(text)
		return err
	})
}

func seedFlag(cmd *cobra.Command, seed *uint64) {
	parsedFlag(cmd, "seed", "S", "the seed of every random choice (default 0)", func(text string) (err error) {
		*seed, err = strconv.ParseUint(text, 10, 64)
		if err != nil {
			return errors.New("it must be a whole number, 0 or more")
		}
		return nil
	})
}

// durationFlag adds a flag that takes a time. A bare number is seconds.
func durationFlag(cmd *cobra.Command, dst *time.Duration, name, usage string) {
	parsedFlag(cmd, name, "TIME", usage, func(text string) (err error) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		*dst, err = time.ParseDuration(text)
		if err != nil || *dst <= 0 {
			return errors.New("write a time above zero, such as 90s or 2h30m")
		}
		return nil
	})
}

// listFlag adds a repeatable flag whose values are read later.
func listFlag(cmd *cobra.Command, dst *[]string, name, form, usage string) {
	parsedFlag(cmd, name, form, usage, func(text string) error {
		*dst = append(*dst, text)
		return nil
	})
}

// namedFlag adds a repeatable flag NAME=VALUE. A name may itself hold "=".
func namedFlag[M ~map[string]V, V any](cmd *cobra.Command, dst *M, name, form, usage string, parse func(string) (V, error)) {
	parsedFlag(cmd, name, form, usage, func(text string) (err error) {
		at := strings.LastIndex(text, "=")
		if at < 1 {
			return fmt.Errorf("write it as %s", form)
		}
		key := strings.TrimSpace(text[:at])
		if _, again := (*dst)[key]; again {
			return fmt.Errorf("%s is given twice", key)
		}
		if *dst == nil {
			*dst = M{}
		}
		(*dst)[key], err = parse(text[at+1:])
		return err
	})
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("it must be a whole number, 1 or more")
	}
	return n, nil
}

func parseNumber(text string) (float64, error) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(v) {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	return v, nil
}

// parsePair reads two numbers with a colon between them.
func parsePair(text string) (a, b float64, err error) {
	first, second, ok := strings.Cut(text, ":")
	if !ok {
		return 0, 0, errors.New("it needs two numbers with a colon between them")
	}
	a, err = parseNumber(first)
	if err == nil {
		b, err = parseNumber(second)
	}
	return a, b, err
}
