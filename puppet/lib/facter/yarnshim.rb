# frozen_string_literal: true

require_relative '../puppet_x/yarnshim/host'

Facter.add(:yarnshim) do
  confine kernel: 'Linux'
  setcode { PuppetX::Yarnshim::Host.new('/').facts }
end
