---
lookup_options:
  # Not deep, which would add lists together and let no level remove a key.
  yarnshim::properties:
    merge: hash
  yarnshim::cfg:
    merge: deep
