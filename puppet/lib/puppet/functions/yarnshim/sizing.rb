# frozen_string_literal: true

require_relative '../../../puppet_x/yarnshim/profiles'

# @summary Gives the properties of `yarn-site.xml` that size a node.
Puppet::Functions.create_function(:'yarnshim::sizing') do
  # @param memory_mb All of the node's memory.
  # @param cores The node's cores.
  # @param reserve_mb What is kept back from containers. By default it grows with the memory, from 1 to 64 GiB.
  # @return [Hash[String, String]] The same properties as `yarnshim conf render --memory --cores` writes.
  # @example From facts
  #   yarnshim::sizing($facts['memory']['system']['total_bytes'] / 1048576, $facts['processors']['count'])
  dispatch :sizing do
    param 'Integer[1]', :memory_mb
    param 'Integer[1]', :cores
    optional_param 'Optional[Integer[1]]', :reserve_mb
    return_type 'Hash[String, String]'
  end

  def sizing(memory_mb, cores, reserve_mb = nil)
    PuppetX::Yarnshim::Profiles.sizing(memory_mb, cores, reserve_mb)
  end
end
