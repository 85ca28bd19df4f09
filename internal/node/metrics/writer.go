package metrics

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
)

type metricWriter chan<- prometheus.Metric

// add takes labels as a name, its value, the next name and so on.
func (w metricWriter) add(kind prometheus.ValueType, name, help string, value float64, labels []string) {
	pairs := prometheus.Labels{}
	for pair := range slices.Chunk(labels, 2) {
		pairs[pair[0]] = pair[1]
	}
	w <- prometheus.MustNewConstMetric(prometheus.NewDesc("yarnshim_"+name, help, nil, pairs), kind, value)
}

func (w metricWriter) gauge(name, help string, value float64, labels ...string) {
	w.add(prometheus.GaugeValue, name, help, value, labels)
}

// flag is a gauge of 1 or 0.
func (w metricWriter) flag(name, help string, on bool) {
	value := 0.0
	if on {
		value = 1
	}
	w.gauge(name, help, value)
}

func (w metricWriter) counter(name, help string, value float64, labels ...string) {
	w.add(prometheus.CounterValue, name, help, value, labels)
}
