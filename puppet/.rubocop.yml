AllCops:
  TargetRubyVersion: 2.6
  NewCops: disable
  SuggestExtensions: false
Layout/LineLength:
  Max: 150
Metrics/AbcSize:
  Max: 25
# Types, providers and specs are each one block.
Metrics/BlockLength:
  Enabled: false
Style/Documentation:
  Enabled: false
