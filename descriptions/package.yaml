name: ridescoredc
title: RideScore DC
description: >
  How safe each street block in Washington, DC is to cycle, with the street and crash records behind
  the scores. The scores are RideScore DC's own work, and no rating by the District. They are derived
  from data of the District Department of Transportation and the Office of the Chief Technology
  Officer, published through Open Data DC.
publisher: {name: RideScore DC}
licence: CC-BY-4.0
keywords: [cycling, road safety, bike lanes, crashes, traffic stress]
spatial: Washington, DC
sources:
  - title: District Department of Transportation
  - title: Office of the Chief Technology Officer
  - title: Open Data DC
map:
  dataset: ridescore_v1_scores
  colour: ridescore_v1
  label: route_name
  show: [lts_level, bike_facility_type, speed_limit, num_lanes, function, crash_count_5yr]
  parts: {s_lts: weight_s_lts, s_crash: weight_s_crash, s_facility: weight_s_facility}
  assumed: {speed_limit: speed_limit_raw, num_lanes: num_lanes_raw}
facts:
  speed_limits_filled_in: {label: Speed limits that were missing and filled in, share: true}
  lane_counts_filled_in: {label: Lane counts that were missing and filled in, share: true}
  road_classes_filled_in: {label: Road classes that were missing and filled in, share: true}
  bike_lane_codes_unknown: {label: Bike lane codes that were not recognised, share: true}
  road_class_codes_unknown: {label: Road class codes that were not recognised, share: true}
  weight_s_lts: {label: Weight of traffic stress in the score, share: true}
  weight_s_crash: {label: Weight of crashes in the score, share: true}
  weight_s_facility: {label: Weight of the bike lane bonus in the score, share: true}
  left_out_no_location: Reports left out for having no location
  left_out_outside_boundary: Reports left out for lying outside the city
  left_out_no_cyclist_hurt: Reports left out because no cyclist was hurt
  left_out_undated: Reports left out for having no date
  left_out_outside_window: Reports left out for falling outside the five years
  crash_count_p95: Crashes on a block at the 95th percentile
