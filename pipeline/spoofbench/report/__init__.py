"""The HTML report. Sections build blocks; the page, the table files and the figures show them."""
