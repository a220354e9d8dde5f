"""Makes and inspects test films, whose shots are drifting random textures."""

import subprocess
from pathlib import Path

from program import ffmpeg, load


def shot(seed, frames, drift="t*6", size="320:180"):
    """Returns the filter chain of a shot at 25 frames a second. `drift` is its pan in pixels."""
    cells = f"life=s=240x30:ratio=0.5:seed={seed}:rule=B/S012345678:r=25,trim=end_frame=1"
    still = "format=gray,gblur=sigma=0.7,scale=1600:200,lut=c0='val*0.7+30'"
    motion = f"loop={frames - 1}:1,settb=1/25,setpts=N,crop=320:180:'{drift}':10"
    return f"{cells},{still},{motion},scale={size},setsar=1,format=yuv420p,fps=25:eof_action=pass"


def spliced(*lengths, size="320:180"):
    """Returns the filter graph of shots of these lengths, with cuts between them."""
    chains = "".join(f"{shot(i + 1, n, size=size)}[s{i}];" for i, n in enumerate(lengths))
    return chains + "".join(f"[s{i}]" for i in range(len(lengths))) + f"concat={len(lengths)}"


def film(file, graph, *arguments):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    ffmpeg("-f", "lavfi", "-i", graph, *arguments, f"file:{file}")
    return Path(file)


def aged(strength=1):
    """Returns filters that make film grey, with weave, flicker and grain."""
    weave = ":".join(f"'4+(random({i})-0.5)*{4 * strength}'" for i in (1, 2))
    flicker = f"brightness='(random(3)-0.5)*{0.12 * strength}'"
    flicker += f":contrast='1+(random(4)-0.5)*{0.2 * strength}'"
    grain = f"noise=c0s={14 * strength}:c0f=t"
    return f"hue=s=0,crop=iw-8:ih-8:{weave}:exact=1,eq={flicker}:eval=frame,{grain}"


def transitions(result):
    found = load(Path(result, "shots.json"))["transitions"]
    return [(each["kind"], each["first"], each["last"]) for each in found]


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True).stdout


def decoded(file, *arguments):
    return output_of("ffmpeg", "-nostdin", "-v", "error", "-i", f"file:{file}", *arguments, "-")


def frame_sums(file, *arguments):
    """Returns a checksum of each picture, or of each packet if the arguments have -c copy."""
    listing = decoded(file, "-map", "0:v", "-fps_mode", "passthrough", *arguments, "-f", "framemd5")
    return [line.split(b",")[5].strip() for line in listing.splitlines() if line[:1] != b"#"]


def packet_offsets(file):
    """Returns the offset of each packet in a file without sound, by searching for its bytes."""
    listing = decoded(file, "-c", "copy", "-f", "framemd5").splitlines()
    sizes = [int(line.split(b",")[4]) for line in listing if line[:1] != b"#"]
    whole, packets = Path(file).read_bytes(), decoded(file, "-map", "0", "-c", "copy", "-f", "data")
    offsets, start = [], 0
    for size in sizes:
        offsets.append(
            whole.index(packets[start : start + size], offsets[-1] + 1 if offsets else 0)
        )
        start += size
    return offsets


def overwrite(file, offset, data):
    with Path(file).open("r+b") as stream:
        stream.seek(offset)
        stream.write(data)
