"""Tests the schema with a real validator, on the shipped pipelines and those in the manual."""

import json
import re
from pathlib import Path

from program import PROGRAM, PROJECT, Case, main, use_peers

try:
    import jsonschema
    import yaml
except ImportError as error:
    use_peers(error)


class Schema(Case):
    def setUp(self):
        super().setUp()
        schema = json.loads(self.headrace("schema").stdout)
        jsonschema.Draft7Validator.check_schema(schema)
        self.validator = jsonschema.Draft7Validator(schema)

    def problems(self, text):
        return list(self.validator.iter_errors(yaml.safe_load(text)))

    def test_the_schema_and_check_accept_every_pipeline_that_is_shipped_or_shown(self):
        shipped = Path(PROGRAM).parents[1].glob("share/headrace/pipelines/*.yaml")
        texts = [file.read_text() for file in (*shipped, PROJECT / "examples/otsu.yaml")]
        for page in PROJECT / "README.md", *PROJECT.glob("docs/*.md"):
            texts += re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
        # This one needs the tutorial's plugin, so the suite `docs` runs it.
        texts = [text for text in texts if "film.invert" not in text]
        self.assertGreater(len(texts), 150)
        for text in (text.replace("use: PIPELINE", "use: shots") for text in texts):
            self.assertEqual(self.problems(text), [], text)
            Path("a.yaml").write_text(text)
            self.headrace("check", "a.yaml")

    def test_the_schema_rejects_what_is_misspelt_or_out_of_range(self):
        for stage in [
            "use: video.decode, with: {path: $input, bacth: 8}",
            "use: video.decode, with: {path: $input, batch: -1}",
            "use: video.decode, with: {path: $input, nvdec: maybe}",
            "use: video.decode, wiht: {path: $input}",
            "use: video.decode, from: a",
            "use: video.decod",
            "use: video.gray, from: {frame: a}",
            "use: points.neighbours, with: {method: near}",
            "use: points.pair_distances, with: {bin_width: 0}",
            "use: shots, with: {sensitivty: 0.5}",
            "from: a",
        ]:
            self.assertNotEqual(self.problems(f"stages:\n  a: {{{stage}}}\n"), [], stage)


if __name__ == "__main__":
    main()
