// Loads a document.
package main

import (
	"os"

	"gopkg.in/yaml.v2"
)

func main() {
	text, _ := os.ReadFile(os.Args[1])
	for round := 0; round < 3; round++ {
		var document interface{}
		if yaml.Unmarshal(text, &document) != nil {
			os.Exit(1)
		}
	}
}
