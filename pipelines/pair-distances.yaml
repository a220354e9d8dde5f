#   points ─┬ pairs ─ files
#   others ─┘
description: Count the pairs of points by their distance, and plot the histogram
params:
  bin_width: {help: Of the histogram; else a round width that gives about 100 bins}
  max_distance: {help: Only pairs at most this far apart count; else all do}
  other: {help: A second file; each point of the input is then paired with each of its points}
  columns: {help: "The axes, as NAME,NAME or all; else x, y and z, or all of a table that lacks those"}
  salvage: {default: false, help: Read what a file that is cut short still holds}
stages:
  points: {use: points.read_coordinates, with: {path: $input, columns: $columns, salvage: $salvage}}
  others: {use: points.read_coordinates, with: {path: $other, columns: $columns, salvage: $salvage}}
  pairs:
    use: points.pair_distances
    from: {points: points, others: others}
    with: {bin_width: $bin_width, max_distance: $max_distance}
  files: {use: points.write_pairs, from: pairs}
