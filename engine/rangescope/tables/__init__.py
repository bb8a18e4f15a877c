"""The one reader of users' tables. docs/tables.md has its rules.

`opening` finds the tables in a file of any kind, and each gives its header and its rows. `headings`, `numbers`,
`coordinates` and `dates` say what the cells mean. `reading` puts a table that may be larger than memory into DuckDB.
"""
