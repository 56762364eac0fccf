// Keeps 48 MiB from one function, and then maps memory along many paths; see test_languages.py.
package main

// void through_c(int path);
import "C"

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
)

var kept [][]byte

func remember() {
	kept = append(kept, []byte(strings.Repeat("x", 1<<20))) // planted
}

//go:noinline
func here() int {
	addresses := make([]uintptr, 100)
	frames := runtime.CallersFrames(addresses[:runtime.Callers(2, addresses)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if strings.HasSuffix(frame.File, "keeper.go") {
			fmt.Printf("%s:%d ", frame.Function, frame.Line)
		}
	}
	fmt.Println()
	return 4096
}

func visit(path int) {
	switch {
	case path < 3:
		syscall.Mmap(-1, 0, here(), syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	case path%3 == 0:
		inlined(path / 3)
	case path%3 == 1:
		called(path / 3)
	default:
		C.through_c(C.int(path / 3))
	}
}

func inlined(path int) {
	called(path)
}

//go:noinline
func called(path int) {
	visit(path)
}

//export backInGo
func backInGo(path C.int) {
	visit(int(path))
}

func main() {
	line := make([]byte, 1)
	fmt.Println("ready")
	os.Stdin.Read(line)
	for i := 0; i < 48; i++ {
		remember()
	}
	for path := 243; path < 363; path++ {
		visit(path)
	}
	fmt.Println("done")
	os.Stdin.Read(line)
}
