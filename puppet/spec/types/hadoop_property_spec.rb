# frozen_string_literal: true

require 'spec_helper'

# The Go tests in e2e/puppet apply this type to real files.
describe 'hadoop_property', type: :type do
  let(:title) { '/etc/a.xml:b:c' }

  def make(**parameters)
    subject
    Puppet::Type.type(:hadoop_property).new({ name: title }.merge(parameters))
  end

  it 'takes the path and the key from the title' do
    expect(make(value: 1).to_hash).to include(path: '/etc/a.xml', key: 'b:c', ensure: :present)
  end

  it 'writes each kind of value as Hadoop reads it' do
    expect([false, 1, 2.5, %w[a b]].map { |value| make(value: value)[:value] }).to eq %w[false 1 2.5 a,b]
  end

  it { expect { make(name: 'key', value: 1) }.to raise_error(/give a path/) }
  it { expect { make(path: 'a.xml', value: 1) }.to raise_error(/not an absolute path/) }
  it { expect { make(value: '') }.to raise_error(/Hadoop ignores/) }
  it { expect { make(ensure: :present) }.to raise_error(/give a value/) }
  it { expect { make(value: [Puppet::Pops::Types::PSensitiveType::Sensitive.new('a')]) }.to raise_error(/around the whole/) }
end
