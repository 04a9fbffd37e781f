"""Parses a query for each of a table's first rows."""

import sys

import sqlparse

with open(sys.argv[1]) as table:
    for row in table.readlines()[1:100]:
        first, second, third = row.split(",")[1].split()
        sqlparse.parse(f"select {first}, max({second}) from {third} where {first} > 1 group by {second}")
