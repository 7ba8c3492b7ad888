"""Bytes to text. An encoding that had to be guessed is always announced."""

import codecs
import re

from annotation.errors import InputError
from annotation.formats.source import SourceFile

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF document",
    b"PAR1\x15": "a Parquet file",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
_CODE_PAGES = [f"cp{n}" for n in (874, 932, 949, 950, 1250, 1251, 1253, 1254, 1255, 1256, 1257)]
_SAMPLE_BYTES = 1_000_000
_ADVICE = "Save the file as UTF-8 (in Excel, “CSV UTF-8”)."
# What other code pages look like when they are read as Western.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[ƒ‚„†‡ˆ‰][^\x00-\x7f]{2}"  # Other scripts: runs of accents and signs.
    r"|[^\W\d][¡-©«¬¯±³¶¸¹¼-¿×÷][a-zà-ÿ]|[£¯][a-z]|[a-z][³¹](?!\w)(?<=[a-z]{3}.)"  # Polish.
    r"|[ýþð]|ì[a-z]|è[aiouí]|ø[íá]"  # Turkish and Czech.
)


def decode_text(file: SourceFile) -> tuple[str, list[str]]:
    """Return the file's text, without a byte-order mark, and any warnings about its encoding."""
    for signature, kind in _SIGNATURES.items():
        if file.data.startswith(signature):
            raise InputError(f"{file.name}: this is {kind}, not a text file.")
    declared = next((name for mark, name in _MARKS if file.data.startswith(mark)), None)
    declared = declared or _detect_unmarked_utf16(file.data)
    encoding = declared or "utf-8"
    try:
        return file.data.decode(encoding).lstrip("\ufeff"), []
    except UnicodeDecodeError as error:
        before = file.data[: error.start].decode(encoding)
        line = 1 + before.count("\n") + before.count("\r") - before.count("\r\n")
        place, offset = f"{file.name}, line {line}", error.start

    # Real UTF-8 beside the bad bytes means damage or a mixture, which no code page would mend.
    guess = None if declared or not before.isascii() else _guess_code_page(file.data, offset)
    if guess is None:
        raise InputError(
            f"{place}: the text is not valid {encoding.upper()}, and its encoding cannot be told "
            f"with confidence. {_ADVICE}"
        )
    text, code_page = guess
    excerpt = " ".join(text[max(0, offset - 20) : offset + 20].split())
    warning = (
        f"{place}: the text is not UTF-8, so it was read as {code_page}: {excerpt!r}. "
        f"Does that look wrong? {_ADVICE}"
    )
    return text, [warning]


def _detect_unmarked_utf16(data: bytes) -> str | None:
    head = data[:16]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if odd >= 4 and not even:
        return "utf-16-le"
    return "utf-16-be" if even >= 4 and not odd else None


def _guess_code_page(data: bytes, offset: int) -> tuple[str, str] | None:
    start = max(0, offset - 200)
    lines = data[start : start + _SAMPLE_BYTES].splitlines()
    sample = b"\n".join([line for line in lines if not line.isascii()][:200])
    as_utf8 = sample.decode(errors="replace")
    broken = as_utf8.count("\ufffd")
    if sum(not character.isascii() for character in as_utf8) - broken >= broken:
        return None
    western = _try_decoding(data, "cp1252")
    if western is not None and not _NOT_WESTERN.search(sample.decode("cp1252")):
        return western, "Windows-1252"

    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=[*_CODE_PAGES, "cp1252", "gb18030"]).best()
    # Western was doubted above, so a vote for it means that the evidence conflicts.
    if best is None or best.coherence < 0.3 or best.encoding == "cp1252":
        return None
    text = _try_decoding(data, best.encoding)
    return None if text is None else (text, best.encoding.replace("cp", "Windows-"))


def _try_decoding(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None
