"""Checks that PLY and PCD files with a low count or a zeroed end do not pass as intact."""

import random
import struct

from program import main
from tables import Tables


def header(kind, encoding, count, names="xyzi"):
    if kind == "pcd":
        text = f"FIELDS {' '.join(names)}\nPOINTS {count}\nDATA {encoding.split('_')[0]}\n"
    else:
        lines = "".join(f"property float {name}\n" for name in names)
        text = f"ply\nformat {encoding} 1.0\nelement vertex {count}\n{lines}end_header\n"
    return text.encode()


def binary(kind, count, body, names="xyzi"):
    return header(kind, "binary_little_endian", count, names) + body


def records(count, width=4):
    chance = random.Random(count)
    return struct.pack(f"<{count * width}f", *(1 + chance.random() for _ in range(count * width)))


class Damage(Tables):
    def count(self, kind, content, *settings):
        return len(self.positions(f"a.{kind}", content, *settings))

    def test_a_low_count_is_refused_and_salvaged(self):
        for kind in "ply", "pcd":
            for promised in 0, 10, 49:
                for content in (
                    binary(kind, promised, records(50) + bytes(4000)),
                    header(kind, "ascii", promised) + b"1 2 3 4\n" * 50,
                ):
                    self.refused(f"a.{kind}", content, f"counts {promised} points.* holds 50")
                    self.assertEqual(self.count(kind, content, "salvage=true"), 50)

    def test_a_row_that_is_cut_short_is_left_out(self):
        pose = b"0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"
        heads = {kind: header(kind, "ascii", 50) for kind in ("ply", "pcd")}
        heads |= {"pts": b"50\n", "ptx": b"5\n10\n" + pose}
        row = b"1.5 2.5 345.5 0.5\n"
        for kind, head in heads.items():
            for cut in 7, 9:
                content = head + row * 20 + row[:cut]
                self.refused(f"a.{kind}", content, "promises 50 points and the file holds 20")
                self.assertEqual(self.count(kind, content, "salvage=true"), 20)
            self.assertEqual(self.count(kind, head + (row * 50)[:-1]), 50)

    def test_a_table_without_a_count_is_salvaged_if_its_last_row_lacks_values(self):
        for kind, head, row in (
            ("xyz", b"", b"1.5 2.5 345.5 7\n"),
            ("csv", b"x,y,z,intensity\n", b"1.5,2.5,345.5,7\n"),
        ):
            for rows, cut in (20, 2), (20, 7), (20, 10), (2**21 // len(row), 7):
                content = head + row * rows + row[:cut]
                self.refused(f"a.{kind}", content, "ends within its last row.*salvage=true")
                self.assertEqual(self.count(kind, content, "salvage=true"), rows)
            self.assertEqual(self.count(kind, head + (row * 20)[:-1]), 20)

    def test_a_cut_in_a_later_ptx_header_keeps_the_scans_before_it(self):
        head = b"2\n1\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"
        scan = head + b"1 2 3 0.5\n" * 2
        for cut in 1, 4, 19, len(head) - 8:
            self.refused("a.ptx", scan + head[:cut], "ends within the header of scan 2")
            self.assertEqual(self.count("ptx", scan + head[:cut], "salvage=true"), 2)
        self.refused("a.ptx", scan + b"2\n1\n0 0\n" + scan, "needs three numbers", "salvage=true")

    def test_padding_is_no_damage(self):
        for kind in "ply", "pcd":
            for content in (
                binary(kind, 50, records(50) + bytes(4000)),
                binary(kind, 50, records(50) + b"\r\n" * 20),
                header(kind, "ascii", 50) + b"1 2 3 4\n" * 50 + b"\n# end\n\x1a",
            ):
                self.assertEqual((self.count(kind, content), self.warnings), (50, {}))

    def test_a_zeroed_end_invents_no_points(self):
        for kind in "ply", "pcd":
            for cut in range(1, 16, 3):
                content = binary(kind, 50, records(50)[: 320 + cut].ljust(800, b"\0"))
                self.refused(f"a.{kind}", content, "after the first 20 .* zeros")
                self.assertEqual(self.count(kind, content, "salvage=true"), 20)
            self.assertEqual(self.count(kind, binary(kind, 50, records(20) + bytes(480))), 20)
            self.assertIn("zeros", self.said)

    def test_missing_echoes_are_no_damage(self):
        for kind in "ply", "pcd":
            for content in (
                binary(kind, 50, records(20, 3) + bytes(360), "xyz"),
                binary(kind, 50, (records(20) + bytes(80)) * 2),
            ):
                self.assertEqual((self.count(kind, content), self.warnings), (50, {}))

    def test_zeros_in_text_are_named(self):
        self.refused("a.xyz", b"1.5 2 3\n" * 50 + b"1.5 2 3" + bytes(500), "line 51: .* damaged")


if __name__ == "__main__":
    main()
