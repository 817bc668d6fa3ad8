// The twin of tests/applications/search, for what is measured: `search -n TEXT FOLDER`, on every processor.
package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

type job struct {
	path   string
	output chan []byte
}

var newline = []byte{'\n'}

func scan(path string, needle []byte) (output []byte) {
	text, err := os.ReadFile(path)
	if err != nil {
		fmt.Fprintln(os.Stderr, "search:", err)
	}
	isBinary := bytes.IndexByte(text[:min(len(text), 1024)], 0) >= 0
	for number := 1; ; number++ {
		hit := bytes.Index(text, needle)
		if hit < 0 {
			return output
		}
		if isBinary {
			return []byte(path + ": a binary file matches\n")
		}
		start := bytes.LastIndexByte(text[:hit], '\n') + 1
		number += bytes.Count(text[:start], newline)
		var line []byte
		line, text, _ = bytes.Cut(text[start:], newline)
		output = append(append(output, path...), ':')
		output = append(strconv.AppendInt(output, int64(number), 10), ':')
		output = append(append(output, bytes.TrimSuffix(line, []byte{'\r'})...), '\n')
	}
}

func main() {
	needle, root := []byte(os.Args[2]), os.Args[3]
	jobs, order := make(chan job, 1024), make(chan job, 1024)
	for range runtime.NumCPU() {
		go func() {
			for job := range jobs {
				job.output <- scan(job.path, needle)
			}
		}()
	}
	go func() {
		defer close(order)
		filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				next := job{path, make(chan []byte, 1)}
				jobs <- next
				order <- next
			}
			return err
		})
	}()
	out := bufio.NewWriter(os.Stdout)
	defer out.Flush()
	for job := range order {
		out.Write(<-job.output)
	}
}
