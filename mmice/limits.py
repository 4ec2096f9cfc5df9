"""How much input is accepted. Each is far above what users bring, and past it they get a refusal at once."""

MAX_CHARACTERS = 100_000  # in one text
MAX_FILE_BYTES = 200 * 2**20  # of a file of texts, also once unpacked; .streamlit/config.toml caps uploads to match
MAX_ROWS = 2**20  # as many as an Excel sheet holds
MAX_CELLS = 50_000_000  # sparse rows take little room in a file and much in a frame
MAX_EXPLANATION_BYTES = 50 * 2**20
MAX_DESCRIPTION_BYTES = 2**20  # of a preset's preset.json
