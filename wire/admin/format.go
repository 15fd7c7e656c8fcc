package admin

import (
	"fmt"
	"strconv"
	"time"
)

// formatNumber groups the digits of a number in threes.
func formatNumber[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func formatCount[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return formatNumber(n) + " " + noun
}

// formatBytes counts in powers of 1024, as the settings do.
func formatBytes(n int64) string {
	size, units := float64(n), []string{"B", "kB", "MB", "GB", "TB", "PB", "EB"}
	for size >= 999.5 {
		size, units = size/1024, units[1:]
	}
	if size < 9.95 && units[0] != "B" {
		return fmt.Sprintf("%.1f %s", size, units[0])
	}
	return fmt.Sprintf("%.0f %s", size, units[0])
}

// formatTime is formatSpan with decimals for a few milliseconds or seconds.
func formatTime(d time.Duration) string {
	switch {
	case d < 9995*time.Microsecond:
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	case d >= time.Second && d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return formatSpan(d)
}

func formatSpan(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = max(d, 0); {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%d d %d h", d/day, d%day/time.Hour)
}
