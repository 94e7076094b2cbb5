"""The usual licences of open data, by their SPDX identifiers."""

import re

_CC, _ODC = "https://creativecommons.org", "https://opendatacommons.org/licenses"
_KNOWN = {
    "CC0-1.0": ("Creative Commons Zero 1.0 (CC0 1.0)", f"{_CC}/publicdomain/zero/1.0/"),
    "CC-BY-4.0": ("Creative Commons Attribution 4.0 (CC BY 4.0)", f"{_CC}/licenses/by/4.0/"),
    "CC-BY-SA-4.0": (
        "Creative Commons Attribution-ShareAlike 4.0 (CC BY-SA 4.0)",
        f"{_CC}/licenses/by-sa/4.0/",
    ),
    "ODbL-1.0": ("Open Database License 1.0 (ODbL)", f"{_ODC}/odbl/1-0/"),
    "ODC-By-1.0": ("Open Data Commons Attribution License 1.0", f"{_ODC}/by/1-0/"),
    "PDDL-1.0": ("Open Data Commons Public Domain Dedication and License 1.0", f"{_ODC}/pddl/1-0/"),
}


def known_licence(given: object) -> object:
    """A licence's fields, with its title and address filled in if we know them."""
    fields = {"name": given} if isinstance(given, str) else given
    if not isinstance(fields, dict) or not isinstance(name := fields.get("name"), str):
        return fields
    if not re.fullmatch(r"[A-Za-z0-9._-]+", name):
        raise ValueError(
            "expected an identifier such as CC-BY-4.0; for other terms, give {name, title, url}"
        )
    for identifier, (title, url) in _KNOWN.items():
        if identifier.lower() == name.lower():
            return {"title": title, "url": url} | fields | {"name": identifier}
    return fields
