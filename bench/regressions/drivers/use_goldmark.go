// Renders Markdown.
package main

import (
	"bytes"
	"os"

	"github.com/yuin/goldmark"
)

func main() {
	text, _ := os.ReadFile(os.Args[1])
	for round := 0; round < 50; round++ {
		var page bytes.Buffer
		if goldmark.Convert(text, &page) != nil {
			os.Exit(1)
		}
	}
}
