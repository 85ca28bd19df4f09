# frozen_string_literal: true

# Calls the module's functions as a manifest would. Reads [[name, argument...]...] and prints [{value} or {error}...], as JSON.
#
# usage: ruby call.rb MODULEPATH
require 'json'
require 'puppet'
require 'puppet_pal'

Puppet.initialize_settings
calls = JSON.parse($stdin.read.force_encoding('UTF-8'))
Puppet::Pal.in_tmp_environment('test', modulepath: ARGV, facts: {}) do |pal|
  pal.with_script_compiler do |compiler|
    answers = calls.map do |call|
      { value: compiler.call_function(*call) }
    rescue ArgumentError, Puppet::Error => e
      { error: e.message }
    end
    puts JSON.generate(answers)
  end
end
