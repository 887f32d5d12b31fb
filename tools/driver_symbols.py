"""Writes the rows of src/tables/driver_symbols.inc from a toolkit's cudaTypedefs.h.

Usage: python3 tools/driver_symbols.py .../include/cudaTypedefs.h > src/tables/driver_symbols.inc
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

OLDEST_LEVEL = 8000  # every driver in the tables has these
# The header dates this one 12.9, but driver 575.57.08 does not export it.
CORRECTIONS = {"cuGreenCtxGetId": 13000}


def first_levels(header: str) -> dict[str, int]:
    """The header dates each revision of a function; the second is exported as NAME_v2."""
    revisions = defaultdict(set)
    for name, level in re.findall(r"\*PFN_(cu\w+?)_v(\d{4,5})\b", header):
        revisions[name].add(int(level))
    return {
        name if number == 1 else f"{name}_v{number}": level
        for name, levels in revisions.items()
        for number, level in enumerate(sorted(levels), start=1)
        if level > OLDEST_LEVEL
    }


def main() -> None:
    print("// Made by tools/driver_symbols.py. Sorted, for binary search.")
    levels = first_levels(Path(sys.argv[1]).read_text()) | CORRECTIONS
    for name, level in sorted(levels.items()):
        print(f'{{"{name}", V2({level // 1000}, {level % 1000 // 10})}},')


if __name__ == "__main__":
    main()
