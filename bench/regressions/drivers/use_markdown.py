"""Renders Markdown."""

import sys

import markdown

with open(sys.argv[1]) as text:
    markdown.markdown(text.read())
