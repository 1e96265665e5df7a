"""Write a project as XML that ESP loads, or as a package zip."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from weir.model.errors import WeirError

if TYPE_CHECKING:
    from weir.model.package import Package


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("project", type=Path, help="an .xml file, a package .zip or a folder")
    parser.add_argument("-o", "--output", type=Path, required=True, help="an .xml or .zip to write")


def _files(package: Package, given: Path) -> list[Path]:
    from weir.driver.packing import files_to_pack, is_loose
    from weir.model.package import list_files

    model = package.model_path
    files = list(files_to_pack(package.text, package.home, model, is_loose(given, model)))
    if not {model, *files}.issuperset(list_files(package.home)):
        advice = "To pack the others too, export the folder."
        print(f"Only the files that {model.name} names are packed. {advice}", file=sys.stderr)
    return files


def run(arguments: Namespace) -> int:
    from weir.editing.needs import weir_only_features
    from weir.model.package import is_zip, open_package, replacing, write_zip

    output = arguments.output
    if output.suffix.lower() not in (".xml", ".zip"):
        raise WeirError(f"The output's name must end in .xml or .zip, and {output} does not.")
    with open_package(arguments.project) as package:
        features = weir_only_features(package.text)
        with replacing(output) as file:
            if is_zip(output.name):
                files = _files(package, arguments.project)
                write_zip(file, package.raw, package.home, package.model_path, files)
            else:
                file.write(package.raw)
    for feature in features:
        place = feature["target"].get("window", "the project")
        print(f"Only Weir has this, in {place}: {feature['label']}", file=sys.stderr)
    return 0
