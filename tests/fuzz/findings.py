"""Lists inputs that once crashed, stalled or misled a parser, each with its required outcome."""

import bz2
import json
from typing import Any, NamedTuple

import scan_files
import volume_files


class Finding(NamedTuple):
    target: str
    name: str
    data: bytes
    outcome: str


def manifest(
    port: dict[str, Any] | None = None, option: dict[str, Any] | None = None, **stage: Any
) -> dict[str, Any]:
    """Returns the manifest of a plugin with a source and a sink.

    The arguments change the source.
    """
    types = [{"name": "rows", "owner": "own"}, {"name": "data", "owner": "headrace"}]
    rows: dict[str, object] = {
        "name": "rows",
        "types": types,
        "type_summary": "",
        "weight": "light",
    }
    rows |= {"need": "any_order", "gives": "each_batch", "placement": "with_stage"}
    rows |= {"is_list": False, "like": -1}
    options = [
        {"name": "path", "help": "", "kind": "input_file", "reads": "video"},
        {"name": "file", "help": "", "kind": "result_file", "default": "a.csv"} | (option or {}),
        {"name": "size", "help": "", "kind": "integer", "default": 2, "least": 1, "most": 9},
        {"name": "way", "help": "", "kind": "text", "default": "a", "choices": ["a", "b"]},
    ]
    bare = {
        "summary": "",
        "revision": 1,
        "is_source": False,
        "suits_any_device": False,
        "bypassed_without": "",
        "devices": ["cpu"],
        "inputs": [],
        "outputs": [],
        "options": [],
    }
    give = bare | {"name": "own.give", "is_source": True, "options": options}
    stages = [
        give | {"outputs": [rows | (port or {})]} | stage,
        bare | {"name": "own.take", "inputs": [rows]},
    ]
    return {
        "abi": 5,
        "plugin": "own",
        "is_shipped": False,
        "libraries": [["cpu", "own.cpu.so"]],
        "domain_libraries": [],
        "stages": stages,
        "extensions": [{"kind": "video decoder", "name": "own", "keys": ["ffv1"]}],
        "formats": [],
    }


def scan_findings() -> list[Finding]:
    def extras(descriptions: list[bytes], stride: int) -> bytes:
        return scan_files.las(
            (scan_files.las_record(b"LASF_Spec", 4, b"".join(descriptions)),), stride=stride
        )

    unknown_packing = scan_files.las_record(b"laszip encoded", 22204, b"\x09".ljust(34, b"\0"))
    laz = scan_files.las((unknown_packing, scan_files.las_record(b"a", 1, b"a")), 0x80)
    return [
        Finding("las", "records-unread", laz, "LASzip"),
        Finding(
            "las",
            "vast-record-count",
            laz[:100] + b"\xff" * 4 + laz[104:],
            "LASzip",
        ),
        Finding(
            "las",
            "one-name-often",
            extras([scan_files.extra_bytes(0, 255, b"a")] * 40, 10_220),
            "accepted",
        ),
        Finding(
            "pcd",
            "size-wraps",
            scan_files.pcd("binary", b"", f"WIDTH {2**63}\nHEIGHT 2"),
            "WIDTH times HEIGHT",
        ),
        Finding(
            "e57",
            "above-maximum",
            scan_files.e57(last='type="Integer" minimum="9" maximum="255"'),
            "colorRed has a value outside",
        ),
        Finding(
            "e57",
            "range-reversed",
            scan_files.e57(last='type="Integer" minimum="9" maximum="1"'),
            "colorRed has its minimum above",
        ),
    ]


def volume_findings() -> list[Finding]:
    bzip2 = volume_files.nrrd("bzip2", bz2.compress(bytes(16)) + bytes(300), sizes="16384 16384 1")
    uneven = volume_files.tiff("ImageJ=1\nimages=5\nslices=2\n", 5)
    return [
        Finding("nrrd", "vast-slice", bzip2, "the file is too short"),
        Finding(
            "tiff",
            "vast-page",
            volume_files.tiff(side=16384, packed=True),
            "too short for the size of page",
        ),
        Finding(
            "tiff",
            "vast-tile",
            volume_files.tiff(tile=16384, packed=True),
            "too short for the size of tile",
        ),
        Finding(
            "tiff", "uneven-volumes", uneven, "5 pages, which make no whole volumes of 2 slices"
        ),
    ]


def framework_findings() -> list[Finding]:
    def broken(name: str, cause: str, *parts: Any, **stage: Any) -> Finding:
        return Finding("manifest", name, json.dumps(manifest(*parts, **stage)).encode(), cause)

    deep = b'{"a": ' + b"[" * 100_000 + b"]" * 100_000 + b', "b": 1, "c": 2}'
    vast_size = (
        b'{"pipeline": {"stages_checksum": "", "revisions_checksum": ""},'
        b'"files_read": [{"path": "", "size": 1e300, "modified_ns": 0, "ends": "", "stamp": ""}]}'
    )
    circle = b"stages: {a: {use: shots, with: {crop: $a.crop}}}"
    typos = "".join(f"  s{i}: {{use: video.gray, from: t}}\n" for i in range(100))
    return [
        Finding("pipeline", "param-circle", circle, "$a.crop takes its value from itself"),
        Finding("pipeline", "many-nulls", b"stages:\n" + b"-\n" * 20_000, "more than 20000 values"),
        Finding("pipeline", "many-typos", b"stages:\n" + typos.encode(), "no more are listed"),
        broken("no-type", "a port has no type", {"types": []}),
        broken(
            "default-of-other-kind",
            "does not suit its kind",
            {},
            {"kind": "input_file", "default": 1},
        ),
        broken("no-library", "no library for a device", devices=["cuda"]),
        broken("vast-revision", "must be a whole number", revision=1e300),
        Finding("manifest", "deep", deep, "nest more than 32 deep"),
        Finding("record", "deep", deep, "it is no record"),
        Finding("record", "vast-size", vast_size, "it is no record"),
        Finding("failure_note", "deep", deep, "it is no note"),
    ]


def kept() -> list[Finding]:
    return scan_findings() + volume_findings() + framework_findings()
