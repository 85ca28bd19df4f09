# frozen_string_literal: true

require 'fileutils'
require 'rspec-puppet'
require 'tmpdir'

# Puppet finds a module only in a folder of the module's name.
modules = Dir.mktmpdir('yarnshim-modules')
File.symlink(File.expand_path('..', __dir__), File.join(modules, 'yarnshim'))

RSpec.configure do |config|
  config.setup_fixtures = false
  config.module_path = modules
  config.environmentpath = modules
  config.strict_variables = true
  config.before { Puppet[:strict] = :error } # as in Puppet 8
  config.after(:suite) { FileUtils.remove_entry(modules) }
end
