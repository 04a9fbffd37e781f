# Renders Markdown.
require "kramdown"

text = File.read(ARGV[0])
2.times { Kramdown::Document.new(text, smart_quotes: %w[apos apos quot quot]).to_html }
