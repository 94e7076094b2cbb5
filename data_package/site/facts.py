"""What the stages recorded about their run, in words for the package's reader."""

from data_package.site.charts import rounded

_SHARES = {
    "speed_limits_filled_in": "Speed limits that were missing and filled in",
    "lane_counts_filled_in": "Lane counts that were missing and filled in",
    "road_classes_filled_in": "Road classes that were missing and filled in",
    "bike_lane_codes_unknown": "Bike lane codes that were not recognised",
    "road_class_codes_unknown": "Road class codes that were not recognised",
    "weight_s_lts": "Weight of traffic stress in the score",
    "weight_s_crash": "Weight of crashes in the score",
    "weight_s_facility": "Weight of the bike lane bonus in the score",
}
_NUMBERS = {
    "left_out_no_location": "Reports left out for having no location",
    "left_out_outside_boundary": "Reports left out for lying outside the city",
    "left_out_no_cyclist_hurt": "Reports left out because no cyclist was hurt",
    "left_out_undated": "Reports left out for having no date",
    "left_out_outside_window": "Reports left out for falling outside the five years",
    "crash_count_p95": "Crashes on a block at the 95th percentile",
}


def in_words(name: str, value: float) -> str:
    """A fact that has no wording here is called by its name."""
    if name in _SHARES:
        return f"{_SHARES[name]}: {100 * value:.3g}%"
    return f"{_NUMBERS.get(name, name.replace('_', ' ').capitalize())}: {rounded(value)}"
