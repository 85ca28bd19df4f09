# frozen_string_literal: true

require 'spec_helper'

describe 'yarnshim::check' do
  let(:title) { '/etc/hadoop/conf/container-executor.cfg' }
  let(:params) { { hadoop_version: '3.3', ignore_rules: %w[a b] } }
  let(:post_condition) { "package { 'yarnshim': } file { 'theirs': path => '#{title}', content => 'x' } file { '/other': }" }

  it { is_expected.to compile.with_all_deps }
  it { is_expected.to contain_file('theirs').with_validate_cmd("/usr/bin/yarnshim conf check --kind cfg --hadoop 3.3 --ignore a,b '%'") }
  it { is_expected.to contain_file('theirs').that_requires('Package[yarnshim]').that_comes_before("Yarnshim_check[#{title}]") }
  it { is_expected.to contain_file('/other').without_validate_cmd }
end
