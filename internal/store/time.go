package store

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// Day is the "d" unit that ParseDuration accepts besides Go's units.
const Day = 24 * time.Hour

const longestDuration = 36500 * Day

var daysAndRest = regexp.MustCompile(`^(?:(\d{1,5})d)?(\d.*)?$`)

// ParseDuration reads a positive duration in days and Go's units, such as "90d" or "1d12h".
func ParseDuration(text string) (time.Duration, error) {
	if match := daysAndRest.FindStringSubmatch(text); match != nil {
		days, _ := strconv.Atoi(cmp.Or(match[1], "0"))
		rest, err := time.ParseDuration(cmp.Or(match[2], "0"))
		total := time.Duration(days)*Day + min(rest, longestDuration+1)
		if err == nil && total >= time.Second && total <= longestDuration {
			return total, nil
		}
	}
	return 0, fmt.Errorf(`%q is not a duration between "1s" and "36500d": write it like "90d", "12h" or "1d12h30m"`, text)
}

// FormatDuration is the inverse of ParseDuration.
func FormatDuration(d time.Duration) string {
	if d%Day == 0 {
		return fmt.Sprintf("%dd", d/Day)
	}
	return d.String()
}

// ParseTime reads an RFC 3339 time, to the whole second that stores keep.
func ParseTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, fmt.Errorf(`%q is not an RFC 3339 time: write it like "2030-01-31T00:00:00Z", or use null for none`, text)
	}
	return t.Truncate(time.Second), nil
}

// FormatTime is the inverse of ParseTime.
func FormatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Time is the Setting.Parse of a date.
func Time(text string) (string, error) {
	t, err := ParseTime(text)
	return FormatTime(t), err
}
