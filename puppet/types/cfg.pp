# @summary The keys of `container-executor.cfg`. A hash is a section, and `undef` removes a key.
type Yarnshim::Cfg = Hash[String[1], Variant[Undef, Yarnshim::Value, Hash[String[1], Optional[Yarnshim::Value]]]]
