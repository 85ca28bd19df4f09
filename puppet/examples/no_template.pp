# A yarn-site.xml that came with a package, or is edited by hand.
class { 'yarnshim':
  mode             => 'observe',
  manage_yarn_site => false,
}

$yarnshim::profile.each |$key, $value| {
  hadoop_property { $key:
    path  => '/etc/hadoop/conf/yarn-site.xml',
    value => $value,
  }
}
