"""Checks that PCD output has the names and types of PCL's point types, and reads back the same."""

import struct
from pathlib import Path

from program import main
from tables import Tables

CODES = {"F4": "f", "F8": "d", "U1": "B", "U2": "H", "U4": "I", "I4": "i", "I8": "q"}


def first_point(file):
    """Returns each field's type and first value."""
    header, body = Path(file).read_bytes().split(b"DATA binary\n", 1)
    lines = {line.split()[0]: line.split()[1:] for line in header.decode().splitlines()}
    types = [kind + size for kind, size in zip(lines["TYPE"], lines["SIZE"], strict=True)]
    codes = [
        "I" if name == "rgb" else CODES[t] for name, t in zip(lines["FIELDS"], types, strict=True)
    ]
    values = struct.unpack_from("<" + "".join(codes), body)
    return dict(zip(lines["FIELDS"], zip(types, values, strict=True), strict=True))


class Pcd(Tables):
    def written(self, text, *settings):
        return first_point(self.convert("a.csv", text, *settings, to="pcd"))

    def test_fields_match_pcl(self):
        text = "x,y,z,intensity,r,g,b,nx,ny,nz,curvature,label\n1.5,2,3,900,1,2,3,0,0,1,0,7\n"
        floats = {"x": 1.5, "y": 2, "z": 3, "intensity": 900, "rgb": 0x010203}
        floats |= {"normal_x": 0, "normal_y": 0, "normal_z": 1, "curvature": 0}
        expected = {name: ("F4", value) for name, value in floats.items()} | {"label": ("U4", 7)}
        self.assertEqual(self.written(text), expected)
        self.assertEqual(self.warnings, {})

    def test_coordinates_are_floats_where_that_loses_nothing(self):
        for row, kind in [
            ("8191.999,-0.001,3", "F4"),
            ("16384.001,0,0", "F8"),
            ("512340.256,5400120.125,31.6", "F8"),
            ("0.123456789012,1,2", "F8"),
        ]:
            text = f"x,y,z\n{row}\n"
            self.assertEqual({found for found, _ in self.written(text).values()}, {kind})
            self.assertEqual("double_coordinates" in self.warnings, kind == "F8")
            self.assertEqual(Path(self.convert("a.csv.pcd")).read_text(), text)
        self.assertEqual(self.written(text, "grid=0.0001")["x"][0], "F4")

    def test_a_posed_scan_near_the_origin_has_floats(self):
        for x, kind in (5, "F4"), (5000, "F8"):
            axes = "0.866025 0.5 0{0}\n-0.5 0.866025 0{0}\n0 0 1{0}\n"
            pose = f"{x} 6 7\n{axes.format('')}{axes.format(' 0')}{x} 6 7 1\n"
            file = self.convert("a.ptx", f"1\n1\n{pose}31.2345 2.1234 0 0.5\n", to="pcd")
            self.assertEqual(first_point(file)["x"][0], kind)

    def test_grid_rounds_in_every_format(self):
        text = "x,y,z\n512340.256,20400120.125,-31.6\n"
        for to in "pcd", "ply", "las", "csv":
            file = self.convert("a.csv", text, "grid=0.5", to=to)
            self.assertEqual(self.positions(file), [(512340.5, 20400120, -31.5)])

    def test_normals_without_a_header(self):
        for colour in "", " 10 20 30":
            text = f"1.5 2 3{colour} 0.6 0 -0.8\n1 2 3{colour} 0 1 0\n"
            found = first_point(self.convert("a.xyz", text, to="pcd"))
            self.assertAlmostEqual(found["normal_z"][1], -0.8, 6)
            self.assertEqual("rgb" in found, bool(colour))

    def test_floats_that_pcl_printed_stay_floats(self):
        text = (
            "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 1\nDATA ascii\n10.123456 0.0012345678 1\n"
        )
        self.assertEqual(first_point(self.convert("a.pcd", text, to="pcd"))["y"][0], "F4")

    def test_any_colour_is_packed_and_kept(self):
        for names, values, name, packed in [
            ("", "65535,51200,257", "rgb", 0xFFC801),
            ("", "1,0.2,0", "rgb", 0xFF3300),
            (",alpha", "1,2,3,4", "rgba", 0x04010203),
        ]:
            text = f"x,y,z,red,green,blue{names}\n1,2,3,{values}\n"
            self.assertEqual(self.written(text)[name][1], packed)
            self.assertEqual(Path(self.convert("a.csv.pcd")).read_text(), text)

    def test_packed_colour_in_text(self):
        for kind, cell in [
            ("U", "16711680"),
            ("U", "16711680.000000"),
            ("U", "2.34180515e-38"),
            ("I", "-65536"),
            ("F", "16711680"),
            ("F", "2.34180515e-38"),
        ]:
            header = f"FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F {kind}\nPOINTS 1\nDATA ascii\n"
            columns = self.columns("a.pcd", f"{header}1 2 3 {cell}\n")
            self.assertEqual(columns["red"] + columns["green"] + columns["blue"], ["255", "0", "0"])

    def test_texts_and_long_integers_read_back(self):
        text = 'x,y,z,note,t\n1,2,3," 5% ""a""\nb ",1700000000123456789\n1,2,3,,1\n'
        text += "".join(f"1,2,3,P{i},2\n" for i in range(2000))
        self.written(text)
        self.assertEqual(Path(self.convert("a.csv.pcd")).read_text(), text)
        cut = Path("a.csv.pcd").read_bytes().replace(b'# text note "P1999"\n', b"")
        self.refused("cut.pcd", cut, "note is not among the header's texts")

    def test_the_viewpoint_is_the_station(self):
        pose = "5 6 7\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n5 6 7 1\n"
        data = Path(self.convert("a.ptx", f"1\n1\n{pose}1 0 0 0.5\n", to="pcd")).read_bytes()
        found = data.split(b"VIEWPOINT")[1].split()[:7]
        for word, value in zip(found, (5, 6, 7, 0.5**0.5, 0, 0, 0.5**0.5), strict=True):
            self.assertAlmostEqual(float(word), value)


if __name__ == "__main__":
    main()
