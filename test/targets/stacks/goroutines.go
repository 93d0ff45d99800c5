// Work in the first goroutine and in another, which the runtime preempts and collects after.
package main

import (
	"syscall"
	"time"
)

var kept [][]byte

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func burn() {
	for end := cpuTime() + 400*time.Millisecond; cpuTime() < end; {
		for i := 0; i < 100; i++ {
			kept = append(kept[:len(kept)%1000], make([]byte, 500))
		}
	}
}

//go:noinline
func worker(done chan bool) {
	burn()
	done <- true
}

func main() {
	done := make(chan bool)
	go worker(done)
	<-done
	burn()
}
