"""The contracts that ship with the package, each with its builds."""

from pathlib import Path

from verify.reading.specs import gallery_folder

CONTRACTS = {"refund": "A cancelled ticket's refund: four builds pass every check and still disagree."}


def folder_of(name: str) -> Path:
    return gallery_folder() / "contracts" / name / "components" / name / "versions" / "1"


def builds_of(name: str) -> dict[str, Path]:
    folders = sorted((gallery_folder() / "contracts" / name / "builds").iterdir())
    return {folder.name: folder for folder in folders if folder.is_dir()}
