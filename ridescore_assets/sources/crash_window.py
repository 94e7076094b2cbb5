"""The period and the injuries that make a crash count, for the live query and the stage."""

from datetime import date

YEARS = 5
ZONE = "America/New_York"
CYCLIST_INJURIES = {
    "major_injuries_bicyclist": "MAJORINJURIES_BICYCLIST",
    "minor_injuries_bicyclist": "MINORINJURIES_BICYCLIST",
    "unknown_injuries_bicyclist": "UNKNOWNINJURIES_BICYCLIST",
    "fatal_bicyclist": "FATAL_BICYCLIST",
}


def first_day(last_day: date) -> date:
    leap_day = (last_day.month, last_day.day) == (2, 29)
    return last_day.replace(year=last_day.year - YEARS, day=28 if leap_day else last_day.day)
