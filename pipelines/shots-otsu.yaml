# This is the method of Kim, Lee and Hwang (2015).
#
#   frames ─ gray ┬ histogram ─ threshold ─ reel ┐
#     │           └ shifted ─ blocks ─ distances ┴ votes ─ cuts ┐
#     └ times ──────────────────────────────────────────────────┴ shots ─ list
description: Find the cuts in a film by block histograms, against a threshold from Otsu's method
params:
  share: {default: 0.765625, help: A cut changes more than this share of the blocks; the default is 49 of 64}
  merge: {default: 5, help: Hits at most this many frames apart are one cut}
  frame_rate: {help: "The rate of numbered frames; by default the one in their header, or else 24"}
  cut_list: {default: false, help: Start shots.csv with PySceneDetect's row of cut times}
  batch: {default: 0, help: The number of frames in a batch; 0 chooses it to suit the device and the picture}
stages:
  frames: {use: video.decode, with: {path: $input, frame_rate: $frame_rate, batch: $batch}}
  times: {use: video.frame_times, from: frames.stamps}
  gray: {use: video.gray, from: frames}
  histogram: {use: video.frame_histogram, from: gray}
  threshold: {use: video.otsu, from: histogram}
  reel: {use: video.reel_threshold, from: threshold}
  shifted: {use: video.shift, from: gray}
  blocks: {use: video.block_histogram, from: shifted}
  distances: {use: video.block_compare, from: blocks}
  votes: {use: video.vote, from: {distances: distances, threshold: reel}, with: {share: $share}}
  cuts: {use: video.cuts, from: votes, with: {merge: $merge}}
  shots: {use: video.shots, from: {transitions: cuts, times: times}}
  list: {use: video.write_shots, from: shots, with: {cut_list: $cut_list}}
