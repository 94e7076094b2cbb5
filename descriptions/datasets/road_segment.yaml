# yaml-language-server: $schema=../description.schema.json
dataset: road_segment
title: Washington's streets, block by block
description: >
  One row per roadway block, usually the stretch of street between two intersections. Each has its
  centreline, the features of the street that bear on cycling, and the number of cyclist crashes
  beside it. Every block in the source is here, freeways included, in the order of its identifier.
key: [segment_id]
geometry:
  column: geometry
  type: LineString
  crs: EPSG:4326
  bounds: [-77.3, 38.7, -76.7, 39.1] # the District, with 10 km or more to spare
rules:
  - name: severe_crashes_are_counted
    description: A block has no more serious crashes, and no more fatal ones, than it has crashes.
    sql: serious_injury_count_5yr <= crash_count_5yr and fatal_count_5yr <= crash_count_5yr
  - name: published_lanes_are_kept
    description: The lane count is the published one wherever that is known.
    sql: num_lanes_raw < 0 or num_lanes = num_lanes_raw
  - name: published_speed_is_kept
    description: The speed limit is the published one wherever one is recorded.
    sql: speed_limit_raw <= 0 or speed_limit = speed_limit_raw
columns:
  - name: segment_id
    type: string
    nullable: false
    label: Block
    description: >
      The District's identifier for the block. Join on it within a version. The District does not
      promise that a block keeps its identifier, so check the street's name and place when you compare
      versions. The six blocks that could be compared kept theirs from 2021 to 2026.
    source: DDOT roadway blocks, field BLOCKKEY
  - name: tile_id
    type: int32
    nullable: false
    unique: true
    label: Row number
    description: >
      The block's position in this table, from 0, for map tiles that need a numeric id. It shifts
      whenever blocks come or go, so never store it.
    source: Counted by the road_segment stage
    range: [0, null]
  - name: route_id
    type: string
    label: Route
    description: The route that the block is part of. All the blocks along a street share it.
    source: DDOT roadway blocks, field ROUTEID
  - name: route_name
    type: string
    label: Street
    description: The street's name, in capitals and with its quadrant.
    source: DDOT roadway blocks, field ROUTENAME
  - name: function
    type: string
    nullable: false
    label: Road class
    description: The part that the street plays in the road network, as the District classes it.
    source: DDOT roadway blocks, field DCFUNCTIONALCLASS
    values:
      Interstate: Part of the interstate highway system (code 11).
      Other Freeway and Expressway: Any other road with limited access (code 12).
      Principal/Primary Arterial: A main road that carries traffic across the city (code 14).
      Minor Arterial: A busy road that links main roads and neighbourhoods (code 16).
      Collector: A street that feeds local traffic to the arterials (code 17).
      Local: A street that mostly serves the buildings along it (code 19).
      Other: >
        The class is not recorded, or has a code with no name here, such as 18. The scores assume that
        this is not a local street.
  - name: num_lanes_raw
    type: int16
    label: Travel lanes, as published
    unit: lanes
    description: Travel lanes in both directions together. Both -1 and null mean unknown.
    source: DDOT roadway blocks, field TOTALTRAVELLANES
    range: [-1, 14]
  - name: num_lanes
    type: int16
    nullable: false
    label: Travel lanes
    unit: lanes
    description: >
      The lane count that the scores use: the published one, or 1 where that is unknown. A published
      0 is kept.
    source: DDOT roadway blocks, field TOTALTRAVELLANES
    range: [0, 14]
  - name: speed_limit_raw
    type: int16
    label: Speed limit, as published
    unit: mph
    description: >
      The higher of the limits in the two directions. Null where neither is given; 0 or less also
      means that no limit is recorded.
    source: DDOT roadway blocks, fields SPEEDLIMITS_OB and SPEEDLIMITS_IB
    range: [-1, 70]
  - name: speed_limit
    type: int16
    nullable: false
    label: Speed limit
    unit: mph
    description: The limit that the scores use. It is the published one, or 25 where none is recorded.
    source: DDOT roadway blocks, fields SPEEDLIMITS_OB and SPEEDLIMITS_IB
    range: [1, 70]
  - name: bike_facility_type
    type: string
    nullable: false
    label: Bike lane
    description: The best provision for cycling on the block, in either direction.
    source: >
      DDOT roadway blocks, fields BIKELANE_PROTECTED, BIKELANE_DUAL_PROTECTED, BIKELANE_BUFFERED,
      BIKELANE_DUAL_BUFFERED and BIKELANE_CONVENTIONAL
    values:
      protected_track: A lane with a physical barrier between it and traffic.
      buffered_lane: A lane with a painted gap between it and traffic.
      painted_lane: A lane marked by a painted line alone.
      none: No bike lane is recorded.
  - name: parking_presence
    type: bool
    nullable: false
    label: Street parking
    description: Whether the block has a parking lane. False also where the source does not say.
    source: DDOT roadway blocks, field TOTALPARKINGLANES
  - name: road_width
    type: float64
    label: Road width
    unit: ft
    description: The full width of the road's cross-section. Null where it is not recorded.
    source: DDOT roadway blocks, field TOTALCROSSSECTIONWIDTH
    range: [0, 500]
  - name: slow_street
    type: string
    label: Slow street
    description: The District's free-text note on a block in its Slow Streets scheme. Null elsewhere.
    source: DDOT roadway blocks, field SLOWSTREETINFO
  - name: pavement_condition
    type: string
    label: Pavement
    description: The band of the block's Pavement Condition Index. Null where it has no rating.
    source: DDOT roadway blocks, field PCI_CONDCATEGORY
    values:
      Excellent: The best band, with little or no wear.
      Good: The second band, with light wear.
      Fair: The middle band, with clear wear.
      Poor: The fourth band, with heavy wear.
      Very Poor: The worst band.
  - name: len
    type: float64
    nullable: false
    label: Length
    unit: m
    description: The length of the centreline on the ground, measured in UTM zone 18N.
    source: Measured by the road_segment stage from the block's geometry
    range: [0, 20000] # about the District's greatest extent
  - name: crash_count_5yr
    type: int32
    nullable: false
    label: Cyclist crashes
    unit: crashes
    description: >
      Crashes that hurt or killed a cyclist within 10 m of the centreline, over five years. One at an
      intersection counts for every block that close to it, so a sum over blocks overstates the total.
    source: Counted by the road_segment stage from crashes.geometry
    range: [0, 500]
  - name: serious_injury_count_5yr
    type: int32
    nullable: false
    label: Crashes with serious injury
    unit: crashes
    description: How many of the block's crashes left at least one cyclist with a major injury.
    source: Counted by the road_segment stage from crashes.major_injuries_bicyclist
    range: [0, 500]
  - name: fatal_count_5yr
    type: int32
    nullable: false
    label: Fatal crashes
    unit: crashes
    description: How many of the block's crashes killed at least one cyclist.
    source: Counted by the road_segment stage from crashes.fatal_bicyclist
    range: [0, 500]
  - name: geometry
    type: geometry
    nullable: false
    label: Centreline
    description: The block's centreline in longitude and latitude, with every vertex and no height.
    source: DDOT roadway blocks, the block's line
