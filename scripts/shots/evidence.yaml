#   film ─ table
description: Write the input of the network that scores transitions to evidence.csv
stages:
  film: {use: shots}
  table: {use: table.write, from: film.transitions.evidence, with: {file: evidence.csv}}
