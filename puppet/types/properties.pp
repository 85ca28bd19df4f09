# @summary Properties by name. `undef` removes one.
type Yarnshim::Properties = Hash[
  String[1],
  Variant[
    Undef,
    Yarnshim::Value,
    Struct[{ value => Yarnshim::Value, Optional[final] => Boolean, Optional[description] => String }],
  ],
]
