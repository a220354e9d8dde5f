"""Copies the system's libraries that an installation needs into its lib/, with their licences.

    carry_libraries.py PREFIX LICENCE_FOLDER

Each copy has its checksum in its name, so a process can also load another build of that library,
such as PyAV's FFmpeg. auditwheel does the same, but it leaves out X11, GL, GLib, expat and zlib,
which FFmpeg and OpenCV need and a slim container lacks.
"""

import hashlib
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# glibc, the C++ runtime and NVIDIA's driver must be those of the machine that runs the wheel.
NEVER_CARRIED = re.compile(
    r"(ld-linux.*|lib(anl|c|dl|m|mvec|pthread|resolv|rt|util|gcc_s|stdc\+\+|cuda|nvcuvid))\.so"
)

# These Debian packages reach the wheel as headers or as data, and not as shared libraries.
COMPILED_IN = ["libcli11-dev", "nlohmann-json3-dev", "proj-data"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def is_elf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def libraries_to_carry(binaries: list[Path], prefix: Path) -> dict[str, Path]:
    """Maps each soname that the binaries need, directly or not, to its file outside the prefix."""
    found = {}
    for binary in binaries:
        listing = output_of("ldd", binary)
        for soname, place in re.findall(r"^\t(\S+) => (.+?)(?: \(0x\w+\))?$", listing, re.M):
            if NEVER_CARRIED.match(Path(soname).name):
                continue
            if place == "not found":
                sys.exit(f"{binary.name} needs {soname}; add its folder to LD_LIBRARY_PATH")
            file = Path(place).resolve()
            if not file.is_relative_to(prefix):
                found[soname] = file
    return found


def unique_name(soname: str, file: Path) -> str:
    """Turns libz.so.1 into a name such as libz-1a2b3c4d.so.1."""
    checksum = hashlib.sha256(file.read_bytes()).hexdigest()[:8]
    stem, suffix, version = soname.partition(".so")
    return f"{stem}-{checksum}{suffix}{version}"


def link_to_copies(binary: Path, new_names: dict[str, str]) -> None:
    options = []
    for soname in output_of("patchelf", "--print-needed", binary).split():
        if soname in new_names:
            options += ["--replace-needed", soname, new_names[soname]]
    if options:
        output_of("patchelf", *options, binary)


def carry(file: Path, copy: Path, new_names: dict[str, str]) -> None:
    shutil.copyfile(file, copy)
    output_of("patchelf", "--set-soname", copy.name, copy)
    output_of("patchelf", "--set-rpath", "$ORIGIN", copy)
    link_to_copies(copy, new_names)


def debian_packages_of(files: list[Path]) -> dict[Path, str]:
    """Leaves out the files that no package owns."""
    # dpkg knows some files of /usr/lib only by their older paths in /lib.
    paths = {path: file for file in files for path in (str(file), str(file).removeprefix("/usr"))}
    search = subprocess.run(["dpkg-query", "--search", *paths], capture_output=True, text=True)
    owners = re.findall(r"^([^\s:]+)\S*: (/.*)$", search.stdout, re.M)
    return {paths[path]: package for package, path in owners if path in paths}


def copy_licences(files: list[Path], folder: Path) -> None:
    """Copies the packages' copyright files, and lists each file's source package in index.tsv."""
    folder.mkdir(parents=True, exist_ok=True)
    packages: dict[Path, str] = {}
    sources: dict[str, str] = {}
    if shutil.which("dpkg-query"):
        packages = debian_packages_of(files)
        fields = "${Package} ${source:Package}=${source:Version}\n"
        listing = output_of("dpkg-query", "--show", "--showformat", fields)
        sources = dict(line.split() for line in listing.splitlines())
        for package in {*packages.values(), *COMPILED_IN}:
            copyright_file = Path("/usr/share/doc", package, "copyright")
            if copyright_file.exists():
                shutil.copyfile(copyright_file, folder / package)
        # The copyright files refer to these for the full texts.
        shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    rows = ["library\tpackage\tsource\n"]
    for file in sorted(files, key=lambda file: file.name):
        package = packages.get(file, "unknown")
        rows.append(f"{file.name}\t{package}\t{sources.get(package, 'unknown')}\n")
    (folder / "index.tsv").write_text("".join(rows))


def main(prefix: Path, licence_folder: str) -> None:
    # The run path of each of Headrace's own binaries already leads to lib/.
    binaries = [file for file in prefix.rglob("*") if file.is_file() and is_elf(file)]
    libraries = libraries_to_carry(binaries, prefix)
    new_names = {soname: unique_name(soname, file) for soname, file in libraries.items()}
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(link_to_copies, binary, new_names) for binary in binaries]
        for soname, file in libraries.items():
            jobs.append(pool.submit(carry, file, prefix / "lib" / new_names[soname], new_names))
        for job in jobs:
            job.result()
    copy_licences(list(libraries.values()), prefix / licence_folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
