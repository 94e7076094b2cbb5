"""The fingerprints of the code behind a dataset."""

from drift.fingerprints import code_fingerprint
from ridescore_assets.runner.stage import Stage, stages_behind


def parser_version() -> str:
    """Of the code that reads source files."""
    return code_fingerprint("ridescore_assets.runner.frames")


def normalization_version(stage: Stage) -> str:
    """Of a stage and the stages that it reads."""
    return code_fingerprint(*(each.module for each in stages_behind(stage.name)))
