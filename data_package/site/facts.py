"""What was recorded about the making of a dataset, in words for the package's reader."""

from data_package.manifest import FactLabel, Manifest
from data_package.site.charts import rounded


def in_words(manifest: Manifest, name: str, value: float) -> str:
    """A fact that the manifest does not label is called by its name."""
    said = manifest.facts.get(name) or FactLabel(label=name.replace("_", " ").capitalize())
    return f"{said.label}: {f'{100 * value:.3g}%' if said.share else rounded(value)}"
