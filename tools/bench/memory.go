package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// providerPeak matches a provider's status in /proc, which cuts names to 15 bytes.
var providerPeak = regexp.MustCompile(`(?s)^Name:\tterraform-provi\n.*\nVmHWM:\s*(\d+) kB`)

// peakMemory runs the timed command again, and returns the highest peak among the provider
// processes that core starts. The figure dies with its process, so it has to be polled.
func (s *stack) peakMemory(ctx context.Context) (kib int, err error) {
	s.simulate()
	watch, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	err = s.run(ctx, s.action, func(pid int) {
		watcher.Go(func() {
			for ; watch.Err() == nil; time.Sleep(time.Millisecond) {
				kib = max(kib, peakOfProviders(pid))
			}
		})
	})
	stop()
	watcher.Wait()
	if err == nil && kib == 0 {
		err = errors.New("found no provider process: measuring memory needs Linux's /proc")
	}
	return kib, err
}

// peakOfProviders ignores errors, since threads and processes end while it reads.
func peakOfProviders(core int) (kib int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", core))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			status, _ := os.ReadFile("/proc/" + child + "/status")
			if match := providerPeak.FindSubmatch(status); match != nil {
				peak, _ := strconv.Atoi(string(match[1]))
				kib = max(kib, peak)
			}
		}
	}
	return kib
}
