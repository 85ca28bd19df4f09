# @summary Has `yarnshim conf check` guard a file that another module declares.
#
# New content with an error is refused, and the old file stays. On every run the file is also checked against the host:
# warnings are logged, and an error fails this resource. Any `validate_cmd` that the file had is replaced.
#
# It needs only the package. The class `yarnshim` declares it for its own two files.
#
# @example With no other change to the node
#   package { 'yarnshim': }
#   yarnshim::check { '/etc/hadoop/conf/yarn-site.xml': }
#
# @param path The title or the path of a `file` resource.
# @param kind `site` for a `yarn-site.xml`, or `cfg` for a `container-executor.cfg`.
# @param cfg
#   The `container-executor.cfg` that a `yarn-site.xml` must agree with. It is then written first, and new content for
#   `yarn-site.xml` is judged against it and the host too.
# @param user The NodeManager's user.
# @param hadoop_version Chooses the rules. The default is a recent 3.x.
# @param ignore_rules Rules that neither refuse a change nor warn.
define yarnshim::check (
  Yarnshim::Path                    $path           = $title,
  Enum['site', 'cfg']               $kind           = if $path =~ /\.cfg\z/ { 'cfg' } else { 'site' },
  Optional[Yarnshim::Path]          $cfg            = undef,
  Yarnshim::Name                    $user           = 'yarn',
  Optional[Yarnshim::HadoopVersion] $hadoop_version = undef,
  Array[Yarnshim::Name]             $ignore_rules   = [],
) {
  $alone = {
    '--kind'   => $kind,
    '--hadoop' => $hadoop_version,
    '--ignore' => $ignore_rules.join(','),
  }.filter |$_option, $value| { $value =~ String[1] }.convert_to(Array).flatten
  $on_host = $alone + ['--host', '--user', $user] + if $cfg { ['--cfg', $cfg] } else { [] }

  # Unless the cfg is known to come first, the other file may still be the old one.
  $validation = if $cfg { $on_host } else { $alone }
  if $cfg {
    File <| title == $cfg or path == $cfg |> -> File <| title == $path or path == $path |>
  }

  Package <| title == 'yarnshim' |>
  -> File <| title == $path or path == $path |> {
    validate_cmd => "/usr/bin/yarnshim conf check ${validation.join(' ')} '%'",
  }
  -> yarnshim_check { $path:
    options => $on_host,
  }
}
