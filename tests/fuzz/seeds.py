"""seeds.py PROGRAM FOLDER writes each target's valid inputs and past findings to FOLDER/TARGET."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import film_files
import findings
import scan_files
import volume_files

NESTED = b"""params: {level: {default: 2, help: a}, write: true}
stages:
  frames: &decode {use: video.decode, device: cpu, with: {path: "{dir}/{stem}.mp4", batch: $level}}
  again: *decode
  inner: {use: inner.yaml, from: {pictures: frames}, with: {crop: "1,2,3,4"}, when: $write}
\fparams:
  crop:
stages:
  gray: {use: video.gray, from: $pictures}
  small: {use: video.shrink, from: gray, with: {crop: $crop}}
\flevel=3
frames.start=1:30
"""


def shot_lists() -> list[bytes]:
    """Returns a list in each format, for a film of three frames from 01:00:00:00."""

    def times(first: int, frames: int) -> dict[str, dict[str, int]]:
        values = {"start_time": 90000 + first, "duration": frames}
        return {name: {"rate": 25, "value": value} for name, value in values.items()}

    media = {"target_url": "gray.y4m", "available_range": times(0, 3)}
    clips = [
        {"OTIO_SCHEMA": "Clip.1", "source_range": times(*part), "media_reference": media}
        for part in ((0, 1), (1, 2))
    ]
    timeline = {
        "OTIO_SCHEMA": "Timeline.1",
        "tracks": {"children": [{"kind": "Video", "children": clips}]},
    }
    own = {
        "frames": 3,
        "shots": [{"first": 0, "last": 0, "start": 0}, {"first": 1, "last": 2}],
        "transitions": [{"kind": "fade", "first": 0, "last": 1, "score": 0.7}],
    }
    table = 'Start Frame;Start Time (seconds);End Frame\r\n"1";0,0;1\r\n;0,04;3\r\n'
    events = (
        "TITLE: a\n001 AX V C 01:00:00:00 01:00:00:01 01:00:00:00 01:00:00:01\n"
        "002 AX B D 002 01:00:00:01 01:00:00:03 01:00:00:01 01:00:00:03\n"
    )
    texts = json.dumps(timeline), json.dumps(own), table, events
    return [text.encode() for text in texts] + [table.encode("utf-16")]


def checksum_lists() -> list[bytes]:
    """Returns lists as md5sum, BSD's md5, PowerShell and FFmpeg write them."""
    digest = "0123456789abcdef" * 2
    frames = "".join(f"0, {n}, {n}, 1, 256, {digest}\n" for n in range(3))
    texts = (
        f"{digest} *gray.y4m\n\\{digest * 2}  a\\nb.mov\n",
        f"MD5 (gray.y4m) = {digest}\n",
        f'"Algorithm","Hash","Path"\r\n"MD5","{digest.upper()}","C:\\gray.y4m"\r\n',
        f"#hash: MD5\n#tb 0: 1/25\n#media_type 0: video\n#dimensions 0: 16x16\n{frames}",
    )
    return [text.encode() for text in texts] + [texts[2].encode("utf-16")]


def made_by(program: str) -> dict[str, list[bytes]]:
    """Returns files that the program writes itself, by target.

    b.las fails, which leaves a failure note. Writing LAZ fails too in a build without LASzip.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "a.las").write_bytes(scan_files.las_with_keys())
        (folder / "b.las").write_bytes(b"LASF")
        (folder / "c.las").write_bytes(scan_files.varied_las(1, 28))
        (folder / "d.las").write_bytes(scan_files.varied_las(8, 40))
        for kind in "las", "laz":
            words = "run scan-convert a.las b.las c.las d.las --device cpu"
            words += f" --set format={kind} -o {kind}"
            subprocess.run([program, *words.split()], cwd=folder, capture_output=True, check=False)
        names = {"record": "run.json", "failure_note": "*.failed", "las": "*.laz", "laz": "*.laz"}
        return {key: [file.read_bytes() for file in folder.rglob(names[key])] for key in names}


def sound(program: str) -> dict[str, list[bytes]]:
    """Returns the inputs that each target must accept."""
    shipped = Path(__file__).parents[2] / "pipelines"
    found = scan_files.seeds() | volume_files.seeds() | film_files.seeds()
    found["pipeline"] = [
        NESTED,
        *[file.read_bytes() for file in sorted(shipped.glob("scan-*.yaml"))],
    ]
    found["manifest"] = [json.dumps(findings.manifest()).encode()]
    found["input_list"] = [b'\xef\xbb\xbf# reels\r\n "a b.mp4" \r\n\r\nc.mp4', b"a\nb\0c\0"]
    found["shot_list"] = shot_lists()
    found["checksum_list"] = checksum_lists()
    found["condition"] = [
        b"classification != 7 and (z < 1.2e2 or not x >= -4)",
        b'code == "tree" or x * 2 + y % 3 > z / 4',
    ]
    found["result_tables"] = [b'frame,a,b\n0,1.5,"x, ""y"""\n1,,\'=2\n\fb,c\r\n007,-3\r\n']
    found["shard"] = [b"3/16"]
    for target, inputs in made_by(program).items():
        found[target] = found.get(target, []) + inputs
    return found


def write(program: str, folder: Path) -> None:
    for target, inputs in sound(program).items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / target / f"sound-{number}").write_bytes(data)
    for finding in findings.kept():
        (folder / finding.target / finding.name).write_bytes(finding.data)


if __name__ == "__main__":
    write(str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]))
