# No change to the NodeManager: only refuse a yarn-site.xml, declared elsewhere, that would stop it.
package { 'yarnshim':
  ensure => installed,
}

yarnshim::check { '/etc/hadoop/conf/yarn-site.xml':
  hadoop_version => '3.3',
}
