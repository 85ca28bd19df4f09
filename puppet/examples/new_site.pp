# A new site: the class writes both files. The parameters usually come from Hiera.
class { 'yarnshim':
  mode           => 'observe',
  hadoop_version => '3.4',
  properties     => {
    'yarn.resourcemanager.hostname'        => 'rm.example.org',
    'yarn.nodemanager.address'             => '0.0.0.0:8041',
    'yarn.nodemanager.local-dirs'          => ['/srv/1/yarn', '/srv/2/yarn'],
    'yarn.nodemanager.recovery.enabled'    => { 'value' => true, 'final' => true },
    'yarn.nodemanager.recovery.supervised' => true,
  },
  cfg            => { 'yarnshim' => { 'limit.margin' => 5 } },
}
