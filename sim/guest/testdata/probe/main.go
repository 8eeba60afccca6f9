// Probe does what its first argument says, and prints what it sees.
package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

func main() {
	switch os.Args[1] {
	case "world":
		began := time.Now()
		time.Sleep(time.Hour)
		_, listenErr := net.Listen("tcp", "localhost:8080")
		_, fileErr := os.ReadFile("/etc/passwd")
		fmt.Println(began.Year(), time.Since(began).Round(time.Second), os.Environ(), listenErr, fileErr)
	case "dial":
		for _, addr := range os.Args[2:] {
			fmt.Println(echo(addr))
		}
	case "race":
		race()
	case "frames":
		for i := range 20_000 {
			done := make(chan int)
			go func() { done <- largeFrame(busy(i)) }()
			<-done
		}
	case "signal":
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGTERM)
		defer signal.Stop(signals)
		go sleep()
		fmt.Println(<-signals)
	case "sleep":
		sleep()
	case "write":
		write()
		sleep()
	case "read":
		entries, _ := os.ReadDir("/data")
		for _, e := range entries {
			text, _ := os.ReadFile("/data/" + e.Name())
			fmt.Printf("%s=%s\n", e.Name(), text)
		}
	case "panic":
		var orders map[string]int
		orders["tea"]++
	case "deadlock":
		var mu sync.Mutex
		mu.Lock()
		mu.Lock()
	case "loop":
		spin()
	case "memory":
		for hoard := [][]byte{}; ; {
			hoard = append(hoard, make([]byte, 64<<20))
		}
	}
}

//go:noinline
func spin() {
	for {
	}
}

// busy makes no call, so a preemption is still pending when it returns.
func busy(n int) int {
	for i := range 300 {
		n ^= i
	}
	return n
}

//go:noinline
func largeFrame(i int) int {
	var table [32 << 10]byte
	table[i%len(table)] = 1
	return int(table[7]) + len(fmt.Sprint(i))
}

func sleep() {
	for {
		time.Sleep(time.Minute)
	}
}

func echo(addr string) string {
	conn, err := net.DialTimeout("tcp", addr, 3*time.Second)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "\x00\x00")
	_, _ = io.WriteString(conn, "\x00\x03tea")
	answer, err := io.ReadAll(conn)
	return fmt.Sprintf("%v %q %v", conn.RemoteAddr(), answer, err)
}

//go:noinline
func load(n *atomic.Int64) int64 {
	var pad [64]byte // A frame makes Go check its stack, which is where it can be preempted.
	return n.Load() + int64(len(fmt.Append(pad[:0])))
}

// race loses updates only if goroutines are preempted.
func race() {
	var count atomic.Int64
	var adders sync.WaitGroup
	for range 3 {
		adders.Go(func() {
			for range 10_000 {
				count.Store(load(&count) + 1)
			}
		})
	}
	adders.Wait()
	for began := time.Now(); time.Since(began) < time.Millisecond; {
	}
	fmt.Println(count.Load(), rand.Text())
}

func write() {
	must(os.MkdirAll("/data/gone", 0o700))
	f, err := os.Create("/data/draft")
	must(err)
	_, err = f.WriteString("one two")
	must(err)
	_, err = f.WriteAt([]byte("ONE"), 0)
	must(err)
	must(os.Rename("/data/draft", "/data/synced"))
	must(os.Remove("/data/gone"))
	must(f.Sync())
	must(os.WriteFile("/data/unsynced", []byte("three"), 0o600))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
