# yaml-language-server: $schema=../description.schema.json
dataset: crashes
title: Crashes that hurt a cyclist
description: >
  One row per police-reported crash in which a cyclist was injured or killed. It covers the
  District of Columbia over the five years up to the snapshot's date, counted in Washington
  calendar days with the first and last day included. Reports without a location or a date are
  left out, and so is any crash that nobody reported, so the true number is higher.
key: [crash_id]
geometry:
  column: geometry
  type: Point
  crs: EPSG:4326
  bounds: [-77.3, 38.7, -76.7, 39.1] # the District, with 10 km or more to spare
rules:
  - name: a_cyclist_was_hurt
    description: Every crash injured or killed at least one cyclist.
    sql: >
      coalesce(major_injuries_bicyclist, 0) > 0 or coalesce(minor_injuries_bicyclist, 0) > 0
      or coalesce(unknown_injuries_bicyclist, 0) > 0 or coalesce(fatal_bicyclist, 0) > 0
columns:
  - name: crash_id
    type: string
    nullable: false
    label: Crash
    description: The police report's identifier. It looks like a number but is text.
    source: Crashes in DC, field CRIMEID
  - name: report_date
    type: timestamp
    nullable: false
    label: Reported
    description: When the crash was reported, which can be later than when it happened. Stored in UTC.
    source: Crashes in DC, field REPORTDATE
  - name: address
    type: string
    label: Address
    description: The place as the report gives it, usually a nearby street address.
    source: Crashes in DC, field ADDRESS
  - name: major_injuries_bicyclist
    type: int16
    label: Cyclists seriously hurt
    unit: people
    description: Cyclists whose injuries were recorded as major.
    source: Crashes in DC, field MAJORINJURIES_BICYCLIST
    range: [0, 50]
  - name: minor_injuries_bicyclist
    type: int16
    label: Cyclists slightly hurt
    unit: people
    description: Cyclists whose injuries were recorded as minor.
    source: Crashes in DC, field MINORINJURIES_BICYCLIST
    range: [0, 50]
  - name: unknown_injuries_bicyclist
    type: int16
    label: Cyclists hurt, severity unknown
    unit: people
    description: Cyclists who were injured, where the report does not say how badly.
    source: Crashes in DC, field UNKNOWNINJURIES_BICYCLIST
    range: [0, 50]
  - name: fatal_bicyclist
    type: int16
    label: Cyclists killed
    unit: people
    description: Cyclists who died of the crash.
    source: Crashes in DC, field FATAL_BICYCLIST
    range: [0, 50]
  - name: total_bicycles
    type: int16
    label: Bicycles
    unit: bicycles
    description: Bicycles involved, whether or not their riders were hurt.
    source: Crashes in DC, field TOTAL_BICYCLES
    range: [0, 100]
  - name: bicyclists_impaired
    type: int16
    label: Cyclists impaired
    unit: people
    description: Cyclists whom the report records as impaired.
    source: Crashes in DC, field BICYCLISTSIMPAIRED
    range: [0, 50]
  - name: total_vehicles
    type: int16
    label: Vehicles
    unit: vehicles
    description: Motor vehicles involved. It is 0 where, say, a cyclist fell or hit another.
    source: Crashes in DC, field TOTAL_VEHICLES
    range: [0, 100]
  - name: total_pedestrians
    type: int16
    label: Pedestrians
    unit: people
    description: People on foot who were involved.
    source: Crashes in DC, field TOTAL_PEDESTRIANS
    range: [0, 100]
  - name: geometry
    type: geometry
    nullable: false
    label: Location
    description: Where the crash is placed on the map, in longitude and latitude.
    source: Crashes in DC, the report's point
