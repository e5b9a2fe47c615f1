"""Reading CSV and xlsx files into rows of text."""

import csv
import io
import zipfile
from pathlib import Path

from onh.errors import InputError


def read_rows(path: Path) -> list[list[str]]:
    """The rows of a CSV file or of a workbook's first sheet, with each cell stripped."""
    if path.suffix.lower() == ".xlsx":
        import openpyxl

        try:
            sheet = openpyxl.load_workbook(path, data_only=True).worksheets[0]
        except (OSError, KeyError, zipfile.BadZipFile) as error:
            raise InputError(f"{path}: damaged, or not an xlsx workbook") from error
        return [["" if cell is None else str(cell).strip() for cell in row] for row in sheet.values]
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it as CSV UTF-8 or xlsx") from error
    lines = text.splitlines()
    delimiter = max(";\t,", key=lambda mark: sum(mark in line for line in lines))
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]
