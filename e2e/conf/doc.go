// Package conf holds "yarnshim conf" to Hadoop's own Configuration class.
package conf
