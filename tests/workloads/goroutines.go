// Goroutines whose stacks grow, move and change threads inside probed functions. A kernel return
// probe would crash this.
package main

import (
	"runtime"
	"sync"
	"time"
)

type worker struct{ sum int }

//go:noinline
func descend(depth int) int {
	var frame [64]int
	frame[depth%64] = depth
	if depth == 0 {
		time.Sleep(10 * time.Millisecond)
		runtime.GC()
		return 0
	}
	return descend(depth-1) + frame[depth%64]
}

//go:noinline
func (w *worker) run() {
	if w.sum = descend(100); w.sum != 5050 {
		panic("wrong sum")
	}
}

func main() {
	var group sync.WaitGroup
	for i := 0; i < 8; i++ {
		group.Add(1)
		go func() {
			new(worker).run()
			group.Done()
		}()
	}
	group.Wait()
}
