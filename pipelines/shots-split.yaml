# This pipeline also takes the params of `shots`: see `headrace pipelines shots`.
#
#   film ─ pieces
description: Find the shots, and write each as a video of its own
params:
  crf: {default: 17, help: x264's quality where frames cannot be copied; lower is better}
stages:
  film: {use: shots}
  pieces:
    use: video.split
    from: {shots: film, stamps: film.frames.stamps, times: film.times}
    with: {path: $input, crf: $crf}
