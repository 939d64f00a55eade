"""Naming a file that is no table, with what to do about it."""

import re
import zipfile

_AS_CSV = "Save its table as CSV."
_PYTORCH = "a PyTorch file: export it to ONNX, or use `ls.convert`."
_BY_START = {
    rb"\x80\x02\x8a\x0al\xfc": _PYTORCH,
    rb"\x80[\x02-\x05]": (
        "a Python pickle, which could run code and is never opened. Load it in Python, and pass "
        "the table to `ls.fit` or the model to `ls.convert`."
    ),
    rb"\x89HDF": f"an HDF5 file. {_AS_CSV} Export a Keras model to ONNX.",
    rb"MATLAB \d": "a MATLAB file. Save its table with writematrix or writetable.",
    rb"CDF[\x01\x02\x05]": f"a netCDF file. {_AS_CSV}",
    rb"SIMPLE  = ": f"a FITS file. {_AS_CSV}",
    rb"TDSm": f"a LabVIEW TDMS file. {_AS_CSV}",
    rb"RD[XAB]\d\n|X\n\0\0\0": "an R data file. Save its table with write.csv.",
    rb"\$FL[23]": f"an SPSS file. {_AS_CSV}",
    rb"<stata_dta>": f"a Stata file. {_AS_CSV}",
    rb"\0{12}\xc2\xea\x81": f"a SAS file. {_AS_CSV}",
    rb"ARROW1": "an Arrow or Feather file. Save it as Parquet or CSV.",
    rb"SQLite format": f"an SQLite database. {_AS_CSV}",
    rb"%PDF": "a PDF document. Copy its table, and paste it into the window.",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "a picture.",
    rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar": "an archive. Unpack it first.",
    rb"\x08.\x12.(?:pytorch|skl2onnx|tf2onnx|onnx|layerscope)": (
        "an ONNX model. Name it .onnx, and open it as a model."
    ),
    rb'.{4}\0{4}\{"': "a safetensors file. Only those that Layerscope exported open, as models.",
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?(?:\{\s*"[^"\n]*"\s*:|\[\s*\[)': f"JSON. {_AS_CSV}",
    rb"(?i:(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table))": f"a web page or XML. {_AS_CSV}",
}
_BY_MEMBER = {
    r"(.*/)?data\.pkl": _PYTORCH,
    r"project\.json": "a Layerscope project, and no table.",
    r"model\.weights\.h5": "a Keras model: export it to ONNX.",
    r"word/document\.xml": "a Word document. Copy its table, and paste it into the window.",
    r"Index/Document\.iwa": f"a Numbers spreadsheet. {_AS_CSV}",
}


def foreign_file(start: bytes) -> str | None:
    found = (what for magic, what in _BY_START.items() if re.match(b"(?s)" + magic, start))
    return next((f"It is {what}" for what in found), None)


def foreign_archive(archive: zipfile.ZipFile) -> str | None:
    for member, what in _BY_MEMBER.items():
        if any(re.fullmatch(member, name) for name in archive.namelist()):
            return f"It is {what}"
    return None
