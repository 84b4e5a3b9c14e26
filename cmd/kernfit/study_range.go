package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/tune"
)

const rangeForms = "NAME=LO:HI, NAME=LO:HI:log, NAME=LO:HI:int, NAME=LO:HI:step=S or NAME=a,b,c"

// commaRange matches 0,5:2,5, which is not meant as three levels.
var commaRange = regexp.MustCompile(`^[-+\d,.e ]+:[-+\d,.e ]+(:log|:int|:step=[-+\d,.e ]+)*$`)

// parseRange reads what follows NAME= in a RANGE. A list becomes levels.
func parseRange(column table.Column, text string) (tune.Param, error) {
	p := tune.Param{Name: column.Name}
	isList := strings.Contains(text, ",") || !strings.Contains(text, ":") || len(column.Levels) > 0
	var err error
	switch {
	case strings.ContainsAny(p.Name+text, "\r\n"):
		err = errors.New("it cannot hold a line break")
	case isList && commaRange.MatchString(text) && len(column.Levels) == 0:
		err = errors.New("write the numbers of a range with decimal points")
	case isList:
		p.Levels, err = parseLevels(text)
	default:
		err = parseEnds(&p, column, strings.Split(text, ":"))
	}
	if err != nil {
		return p, err
	}
	return p, p.Validate()
}

func parseLevels(text string) (levels []string, err error) {
	for level := range strings.SplitSeq(text, ",") {
		levels = append(levels, strings.TrimSpace(level))
	}
	if slices.Contains(levels, "") {
		return nil, errors.New("a value in the list is empty")
	}
	if len(levels) > table.MaxLevels {
		return nil, fmt.Errorf("a list can have at most %d values", table.MaxLevels)
	}
	return levels, nil
}

// parseEnds reads the parts of LO:HI, and of any :log, :int or :step=S after it.
func parseEnds(p *tune.Param, column table.Column, parts []string) error {
	parts, err := cutModifiers(p, parts)
	if err != nil {
		return err
	}
	err = errors.New("write it as " + rangeForms)
	if len(parts) > 2 && !column.Date {
		return err
	}
	// A time has colons of its own, so try each as the divide.
	for at := 1; at < len(parts) && err != nil; at++ {
		p.Low, err = column.Parse(strings.Join(parts[:at], ":"))
		if err == nil {
			p.High, err = column.Parse(strings.Join(parts[at:], ":"))
		}
	}
	return err
}

// cutModifiers reads log, int and step=S from the end of a range's parts, and returns the rest.
func cutModifiers(p *tune.Param, parts []string) (rest []string, err error) {
	for ; len(parts) > 2; parts = parts[:len(parts)-1] {
		word := strings.ToLower(strings.TrimSpace(parts[len(parts)-1]))
		switch step, isStep := strings.CutPrefix(word, "step="); {
		case word == "log":
			p.Log = true
		case word == "int":
			p.Int = true
		case isStep:
			p.Step, err = parseNumber(step)
			if err != nil || p.Step <= 0 {
				return nil, errors.New("a step must be a number above zero")
			}
		default:
			return parts, nil
		}
	}
	return parts, nil
}
