# @summary The options of `yarnshim::properties`.
type Yarnshim::ProfileOptions = Struct[{
  profile        => Optional[Enum['yarnshim', 'observe', 'hadoop-smaps']],
  hadoop_version => Optional[Yarnshim::HadoopVersion],
  group          => Optional[Yarnshim::Name],
}]
