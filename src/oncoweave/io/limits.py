"""Limits on input, set above a pan-cancer EPIC cohort (11,000 samples by 940,000 probes, 190 GB as text)."""

UNPACKED_BYTES = 500 * 10**9
MEMBERS = 200_000
COLUMNS = 2_000_000
LINE_CHARACTERS = 40_000_000
# A workbook is held in memory whole.
WORKBOOK_BYTES = 2 * 10**9
