"""Files that are small, and vast once they are unpacked."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.tables import written

_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def xlsx(rows, strings=("a", "y", "u", "v"), styles=None):
    """From the XML of its rows."""
    file = io.BytesIO()
    template = zipfile.ZipFile(io.BytesIO(written(openpyxl.Workbook().save)))
    parts = {name: template.read(name) for name in template.namelist()}
    parts["xl/worksheets/sheet1.xml"] = (
        f"<worksheet {_MAIN}><sheetData>{rows}</sheetData></worksheet>"
    )
    items = "".join(f"<si><t>{text}</t></si>" for text in strings)
    parts["xl/sharedStrings.xml"] = f"<sst {_MAIN}>{items}</sst>"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    entry = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(b"</Types>", entry.encode())
    if styles:
        parts["xl/styles.xml"] = f"<styleSheet {_MAIN}><cellXfs>{styles}</cellXfs></styleSheet>"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def xlsx_rows(count, more=""):
    """A header, and rows of a number and a class."""
    head = '<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c>' + more + "</row>"
    row = '<row><c><v>1.5</v></c><c t="s"><v>{}</v></c>' + more + "</row>"
    return head + (row.format(2) + row.format(3)) * (count // 2) + row.format(2) * (count % 2)


def parquet(column, **options):
    count = len(column)
    table = pa.table({"a": np.ones(count), "y": np.arange(count) % 2, "more": column})
    return written(lambda file: pq.write_table(table, file, compression="zstd", **options))


def _repeated(count, length):
    return pa.DictionaryArray.from_arrays(np.zeros(count, np.int32), ["x" * length])


def _lists():
    return pa.ListArray.from_arrays(
        np.arange(0, 3 * 10**7 + 1, 3 * 10**5), np.zeros(3 * 10**7, "i1")
    )


def _prefixes():
    column = pa.chunked_array([pa.array(["x" * 20_000] * 1000)] * 20)
    return parquet(column, use_dictionary=False, column_encoding={"more": "DELTA_BYTE_ARRAY"})


# For each, what a visitor gets: the number of rows, or None for a refusal.
BOMBS = {
    "one text.parquet": (lambda: parquet(_repeated(50_000, 20_000), store_schema=False), 50_000),
    "lists.parquet": (lambda: parquet(_lists()), 100),
    "prefixes.parquet": (_prefixes, None),
    "one text.xlsx": (
        lambda: xlsx(xlsx_rows(60_000, '<c t="s"><v>4</v></c>'), [*"ayuv", "x" * 32_000]),
        60_000,
    ),
    "styles.xlsx": (lambda: xlsx(xlsx_rows(2), styles="<xf/>" * 3_000_000), None),
    "one row.xlsx": (lambda: xlsx("<row>" + "<c/>" * 4_000_000 + "</row>"), None),
    "zeros.csv.gz": (lambda: gzip.compress(b"0,1\n" * 10**6) * 200, None),
    "one row.csv": (lambda: b"11," * 3_000_000, None),
    "one quoted row.csv": (lambda: (b"11," * 10_000 + b'"\n",') * 300, None),
    "far index.libsvm": (lambda: b"1 1:1\n-1 2000000000:1\n", None),
    "one row.libsvm": (lambda: b"1" + b" 1:1" * 2_000_000, None),
    "sparse.arff": (
        lambda: (
            b"@relation r\n%s@data\n%s"
            % (b"".join(b"@attribute a%d real\n" % j for j in range(2000)), b"{0 1}\n" * 10**6)
        ),
        None,
    ),
}
