"""The one reader of users' tables: headings, numbers, coordinates and dates."""
