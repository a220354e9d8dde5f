"""Reads text tables as surveyors, GIS programs and spreadsheets save them."""

import csv
import io
import random
import re
from pathlib import Path

from las_files import write_las
from program import main
from tables import Tables

VALUES = {"x": "512340.25", "y": "5400120.125", "z": "31.5", "?": "7.75", "#": "1001"}
POINT = 512340.25, 5400120.125, 31.5
PNEZD = "1001,5400120.125,512340.25,31.5,TOP BANK\n007,5400121,512341,32,10\n"


class Axes(Tables):
    def test_headers(self):
        for header, meanings in [
            ("N,Easting,Northing,Elevation", "#xyz"),
            ("P,N,E,Z", "#yxz"),
            ("N,X,Y,Z", "#xyz"),
            ("lat,easting,northing,lon,height", "?xy?z"),
            ("Lat,Long,N,E,h,H", "??yx?z"),
            ("Northing Easting RL", "yxz"),
            ("time pos_x pos_y pos_z", "?xyz"),
            ("# timestamp tx ty tz qx qy qz qw", "?xyz????"),
            ("Name,Easting,Northing,Height,Elevation", "#xy?z"),
            ("Point Id,Easting,Northing,Ellip. Height,Ortho Height", "#xy?z"),
            ("E;N;Height (ellipsoidal);Height (MSL)", "xy?z"),
            ("East,North,Antenna Height,Easting RMS,Reduced Level", "xy??z"),
            ("OID,POINT_X,POINT_Y,POINT_Z,POINT_M", "#xyz?"),
            ("POINT_X,POINT_Y,Easting,Northing,Elev", "xyxyz"),
            ("x,y,z,850,1064,1550", "xyz???"),
            ("sigma_x,x_m,y_m,z_m", "?xyz"),
            ("Pt,X (North),Y (East),Z", "#yxz"),
            ("Pt,Northing_X,Easting_Y,Elevation_Z", "#yxz"),
            ("Nr;Rechtswert;Hochwert;Höhe", "#xyz"),
            ("#,Grid Northing (m),Grid Easting (m),Elev. (m)", "#yxz"),
            ('"Easting\n(m)","Northing\n(m)",RL', "xyz"),
        ]:
            with self.subTest(header):
                separator = re.search("[,;]|$", header)[0] or " "
                row = separator.join(VALUES[meaning] for meaning in meanings)
                self.assertEqual(self.positions("a.csv", f"{header}\n{row}\n"), [POINT])

    def test_tables_around_the_header(self):
        for text in [
            "Point ID   Northing   Easting   Ortho Height\n1  5400120.125  512340.25  31.5\n",
            "Origin,1,2,3\nname,x,y,z\nA,512340.25,5400120.125,31.5\nname,x,y,z\n",
            "x,y,z\nm,m,m\n-,-,-\n512340.25,5400120.125,31.5\n",
            "Lon,Lat,Easting,Northing,Elevation,Height\n9,48,512340.25,5400120.125,,31.5\n",
            "# exported by some scanner\n512340.25 5400120.125 31.5 7\n",
            "512340.25\t\t5400120.125\t\t31.5\n",
        ]:
            with self.subTest(text):
                self.assertEqual(self.positions("a.txt", text), [POINT])

    def test_degrees(self):
        for text in "lat,lng,alt\n48.1,11.5,31.6\n", "Lat,N,Lon,E,Alt\n48.1,N,11.5,E,31.6\n":
            found = self.columns("a.csv", text)
            self.assertEqual((found["longitude"], found["latitude"]), (["11.5"], ["48.1"]))

    def test_what_is_ambiguous_points_to_columns(self):
        for text, cause in [
            (PNEZD, "name the points"),
            ("1,100,200,3\n2,140,230,4\n3,110,280,5\n", "name the points"),
            ("1 5 6 7\nBM1 4 5 6\n3 5 6 8\n", "name the points"),
            ("0.01 10.5 20.5 3.5\n0.02 11.5 21.5 3.6\n", "may be a time"),
            ("1700000000.5 1 2 0\n", "may be a time"),
            ("time a b c\n0.01 10.5 20.5 3.5\n", "does not say which"),
            ("Easting,Northing,Depth\nm,m,metres below,datum\n1,2,3\n", "does not say which"),
            ("N,N,E,Z\n1,2,3,4\n", 'both "N" and "N" may be y'),
            ("X,Y,Z,Easting,Northing\n1,2,3,4,5\n", 'both "X" and "Easting" may be x'),
            ("E,N,RL,Elevation\n1,2,3,4\n", 'both "RL" and "Elevation" may be z'),
            ("P N E Z Code\n1 2.5 3.5 4.5 A\nCP 1 2.5 3.5 4.5 B\n", "line 3: it has 6 values"),
        ]:
            with self.subTest(text):
                self.refused("a.txt", text, f"{cause}.*columns=")

    def test_columns_names_the_columns(self):
        expected = {"x": ["512340.25", "512341"], "y": ["5400120.125", "5400121"]}
        expected |= {"z": ["31.5", "32"], "name": ["1001", "007"], "code": ["TOP BANK", "10"]}
        for text in PNEZD, "a,b,c,d,e\n" + PNEZD, "Pt,X,Y,Z,D\n" + PNEZD, PNEZD.replace(",", " "):
            with self.subTest(text):
                self.assertEqual(self.columns("a.txt", text, "columns=name,y,x,z,code"), expected)
        for columns, names in [
            ("-,northing,easting,z,-", "x y z"),
            (",y,x,z", "x y z column_5"),
            ("name,y,x,z,code,note", "x y z name code"),
        ]:
            self.assertEqual(
                list(self.columns("a.csv", PNEZD, f"columns={columns}")), names.split()
            )
        self.refused("a.csv", PNEZD, "must name x, y and z", "columns=name,y,x")
        self.refused("a.csv", PNEZD, "x twice", "columns=x,y,x,z")
        self.refused("a.csv", "1,2,3\n", "z in column 4", "columns=name,y,x,z")

    def test_columns_leaves_files_alone_that_it_cannot_be_meant_for(self):
        write_las("a.las", [POINT])
        Path("a.csv").write_text("x,y,z,intensity\n512340.25,5400120.125,31.5,9\n")
        Path("a.pts").write_text("1\n512340.25 5400120.125 31.5 9 1 2 3\n")
        for name in "a.las", "a.csv", "a.pts":
            self.assertEqual(self.positions(name, None, "columns=name,y,x,z,code"), [POINT])


class Rows(Tables):
    def test_rows_that_start_with_a_hash(self):
        text = "id,x,y,z\n#1,1,2,3\n# 9,9,9,9\n#note\nA2,4,5,6\n#3,7,8,9\n"
        self.assertEqual(self.columns("a.csv", text)["id"], ["#1", "A2", "#3"])
        self.assertEqual(self.positions("a.csv", "x,y,z\n#1.5,2,3\n4,5,6\n"), [(4, 5, 6)])

    def test_spreadsheet_errors_are_counted(self):
        errors = "#REF!", "#DIV/0!", "#N/A", "#NAME?", "#WERT!", "#######", "Err:502", "1.#QNAN"
        rows = "".join(f"{error},5,6\n4,{error},6\n" for error in errors) + "#REF!,#REF!,#REF!\n"
        for header in "x,y,z\n", "":
            self.assertEqual(self.positions("a.csv", f"{header}{rows}1,2,3\n"), [(1, 2, 3)])
            self.assertEqual(self.warnings, {"skipped_points": 17})

    def test_a_broken_first_row_is_not_taken_for_a_title(self):
        self.refused("a.xyz", "1.5 two 3\n4 5 6\n7 8 9\n", 'line 1: "two" is not a number')
        rows = "4.5 5.5 6.5\n" * 20
        for cell in "1.5m", "1.5D+02", "-1O.5", "(1.5)", "1.5.2":
            for separator in " ", "\t", ",":
                with self.subTest(cell=cell, separator=separator):
                    text = f"{cell} 2.5 3.5\n{rows}".replace(" ", separator)
                    self.refused("a.xyz", text, f'line 1: "{re.escape(cell)}" is not a number')
        for title in "Site 12 2024", "3D scan 12", "2024-03-10 14":
            self.assertEqual(self.positions("a.xyz", f"{title}\n4 5 6\n"), [(4, 5, 6)])

    def test_a_ply_vertex_has_no_spare_numbers(self):
        properties = "".join(f"property float {name}\n" for name in "xyz")
        header = f"ply\nformat ascii 1.0\nelement vertex 1\n{properties}end_header\n"
        self.refused("a.ply", header + "7 1 2 3\n", "line 8: a vertex has more values")
        self.assertEqual(self.positions("a.ply", header + "1 2 3 { a remark }\n"), [(1, 2, 3)])

    def test_thousands_separators(self):
        for text in [
            "x\ty\tz\n512,340.25\t5,400,120.125\t1,031\n",
            "512,340.25\t5,400,120.125\t1,031\n",
            'x,y,z\n"512,340.25","5,400,120.125","1,031"\n',
            "x;y;z\n512.340,25;5.400.120,125;1.031\n",
            "512 340,25\t5 400 120,125\t1 031\n",
            "x;y;z\n512\u202f340,25;5\xa0400\xa0120,125;1\xa0031\n",
            "x;y;z\n512'340.25;5'400'120.125;1'031\n",
        ]:
            with self.subTest(text):
                self.assertEqual(self.positions("a.txt", text), [(*POINT[:2], 1031)])
        for text in "1,250;2,500;3\n", "1,250\t2,500\t3,000\n", "1.250 2.500 3\n":
            self.assertEqual(self.positions("a.txt", text), [(1.25, 2.5, 3)])
        for text in "1,250\t980.5\t3.25\n", "1,250\t980\t3\n", "1.250;980,5;3\n":
            self.refused("a.txt", text, 'line 1: "1.250" may have a decimal mark or a thousands')

    def test_encodings(self):
        text = "Name;Ost;Nord;Höhe\r\nBöschung;1,5;2;−3\r\n"
        for encoding in "utf-8-sig", "utf-16", "cp1252":
            data = text.replace("−", "-" if encoding == "cp1252" else "−").encode(encoding)
            found = self.columns("a.csv", data)
            self.assertEqual((found["z"], found["Name"]), (["-3"], ["Böschung"]))
        data = "x,y,z,code\n1,2,3,забор\n".encode("cp1251")
        self.assertEqual(Path(self.convert("a.csv", data)).read_bytes(), data)


class Attributes(Tables):
    def test_cells_come_back_as_they_were_written(self):
        for name, *cells in [
            ("timestamp", "1700000000123456789", "-1700000000123456790"),
            ("hash", "18446744073709551615", "1"),
            ("stamp", "1700000000123456789", ""),
            ("serial", "123456789012345678901234567890", "1"),
            ("tag", "007", "8"),
            ("Point", "1.10", "1E5"),
            ("Code", "NA", "10"),
            ("r", "0.25", ""),
            ("Class", "tree", "7"),
            ("Date", "2024-06-01 12:00", "01.06.2024"),
        ]:
            with self.subTest(name):
                text = f"x,y,z,{name}\n" + "".join(f"1,2,3,{cell}\n" for cell in cells)
                self.assertEqual(Path(self.convert("a.csv", text)).read_text(), text)

    def test_initials_are_colours_only_as_a_set(self):
        found = self.columns("a.csv", "i,x,y,z,R,G,B\n1,2,3,4,005,6,7\n")
        self.assertEqual(list(found)[3:], ["i", "red", "green", "blue"])
        self.assertEqual(found["red"], ["5"])

    def test_a_remark_takes_the_rest_of_its_line(self):
        for separator in ", ":
            text = "x,y,z,note\n1,2,3,".replace(",", separator) + 'kerb, 6"  high\n'
            self.assertEqual(self.columns("a.txt", text)["note"], ['kerb, 6"  high'])

    def test_formulas_are_disarmed_and_read_back(self):
        found = self.columns("a.csv", "x,y,z,note\n1,2,-3,=1+1\n1,2,3,@a\n1,2,3,'tis\n1,2,3,''-\n")
        self.assertEqual(found["note"], ["'=1+1", "'@a", "'tis", "''-"])
        self.assertEqual(self.columns("a.csv.csv"), found)

    def test_a_code_may_turn_into_text_anywhere(self):
        rows = "".join(f"{i}.5,2.5,3.5,{i % 50}\n" for i in range(300_000)) + "1,2,3,EP\n"
        codes = [str(i % 50) for i in range(300_000)] + ["EP"]
        self.assertTrue(self.columns("a.csv", "x,y,z,Kind\n" + rows)["Kind"] == codes)
        self.assertTrue(self.columns("a.csv", rows)["column_4"] == codes)

    def test_random_notes_across_pieces(self):
        parts = '"', ",", ";", "\t", " ", "\n", "\r\n", "\n1,2,3,4\n", "\n#", "ü", "007", "oak" * 9
        for seed, separator in enumerate(",;\t"):
            chance = random.Random(seed)
            notes = ["".join(chance.choices(parts, k=chance.randrange(40))) for _ in range(60_000)]
            notes = [f"{note}\n" if note != note.strip(" \t") else note for note in notes]
            text = io.StringIO()
            rows = [[note, i, 0.5, 1] for i, note in enumerate(notes)]
            csv.writer(text, delimiter=separator).writerows([["note", "x", "y", "z"], *rows])
            found = self.columns("a.csv", text.getvalue())
            self.assertTrue(found["note"] == notes)
            self.assertTrue(found["x"] == [str(i) for i in range(len(notes))])
        self.assertTrue(self.columns("a.csv.csv") == found)
        line = len(re.findall("\r\n|\r|\n", text.getvalue())) + 1
        self.refused("a.csv", text.getvalue() + "a\t1\tb\t3\n", f'line {line}: "b" is not')
        self.refused("a.csv", text.getvalue() + '"a\t1\t2\t3\n', f"line {line}: .*never closed")

    def test_the_grid_rounds_only_coordinates(self):
        text = "x,y,z,t\n512340.256,-0.004,-1.237,0.123\n"
        for step, row in (0.01, "512340.26,0.00,-1.24"), (0.25, "512340.25,0.00,-1.25"):
            written = Path(self.convert("a.csv", text, f"grid={step}")).read_text()
            self.assertEqual(written, f"x,y,z,t\n{row},0.123\n")


class Grids(Tables):
    def test_cells_become_points_at_their_centres(self):
        expected = [(10.1, 20.3, 1), (10.5, 20.3, 3), (10.1, 20.1, 4), (10.3, 20.1, 5.5)]
        for header, gap in [
            ("xllcorner 10\nyllcorner 20\ncellsize 0.2\nNODATA_value -1", "-1.00"),
            ("xllcorner 10\nyllcorner 20\ncellsize 0.2\nBYTEORDER LSBFIRST", "-9999"),
            ("XLLCENTER 10,1\r\nYLLCENTER 20,1\r\nCELLSIZE 0,2", "-9999"),
            ("xllcorner 10\nyllcorner 20\ndx 0.2\ndy 0.2\nnodata_value nan", "nan"),
            ("xllcorner 10 yllcorner 20 cellsize .2 nodata_value -3.4028235e38", "-3.402823e+38"),
        ]:
            text = f"ncols 3\nnrows 2\n{header}\n1 {gap}\n3 4 5.5 {gap}\n"
            self.assertEqual(self.positions("a.asc", text), expected)
            self.assertEqual(self.warnings, {"skipped_points": 2})

    def test_long_rows_and_wrong_counts(self):
        header = "ncols 100000\nnrows 3\nxllcenter 0\nyllcenter 0\ncellsize 1\n"
        text = header + " ".join(map(str, range(300_000)))
        expected = [(i % 100_000, 2 - i // 100_000, i) for i in range(300_000)]
        self.assertTrue(self.positions("a.asc", text) == expected)
        self.refused("a.asc", text + " 1", "holds 300,001 values")
        self.refused("a.asc", header + "1 2", "promises 300,000 points and the file holds 2")
        self.refused("a.asc", "ncols 3\nnrows 1\n1 2 3\n", "header has no cellsize")
        self.refused(
            "a.asc", "north: 1\nsouth: 0\neast: 3\nwest: 0\nrows: 1\ncols: 3\n1 2 3\n", "GRASS"
        )


class Intensities(Tables):
    def test_one_mapping_whatever_the_range(self):
        pose = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"
        for values, expected in [
            ((-2000, -500, 2000), (48, 1548, 4048)),
            ((-900, -500, 100), (1148, 1548, 2148)),
            ((0, 100, 255), (2048, 2148, 2303)),
            ((0, 0.25, 1), (0, 0.25, 1)),
        ]:
            for colour in "", " 9 9 255":
                rows = "".join(f"{i + 1} 2.5 3.5 {v}{colour}\n" for i, v in enumerate(values))
                for name, header in ("a.pts", "3\n"), ("a.ptx", f"3\n1\n{pose}"):
                    found = self.columns(name, header + rows)["intensity"]
                    self.assertEqual(tuple(map(float, found)), expected)
        self.assertEqual(self.columns("a.xyz", "1.5 2 3 100\n")["intensity"], ["100"])


if __name__ == "__main__":
    main()
