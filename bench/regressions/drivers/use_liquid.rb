# Renders a table through a template.
require "liquid"

rows = File.readlines(ARGV[0]).map { |row| row.split(",") }
page = Liquid::Template.parse("{% for row in rows %}<b>{{ row[1] | upcase }}</b> {{ row[3] | escape }}{% endfor %}")
5.times { page.render!("rows" => rows) }
