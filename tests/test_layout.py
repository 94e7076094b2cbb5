"""The toolkit knows nothing of its first user."""

import re

from tests.checkout import PACKAGES, ROOT

OF_RIDESCORE = re.compile(
    r"(?i)washington|bicycl|cyclist|bike|\bdc\b|ddot|district|roadway|crash_|road_segment"
    r"|the sample|ridescoredc|ridescore_v1|ridescore_assets"
)


def test_no_code_or_template_outside_ridescore_assets_names_its_data():
    found = [
        (str(path.relative_to(ROOT)), match[0])
        for package in PACKAGES[:-1]
        for path in (ROOT / package).rglob("*")
        if path.suffix in (".py", ".j2", ".css", ".js")
        for match in OF_RIDESCORE.finditer(path.read_text().replace("the sampled", ""))
    ]
    assert found == []
