"""Counts distinct words in a set for each partition, so that the Python workers grow."""

import sys
from collections.abc import Iterable

from pyspark import SparkContext


def count_distinct(numbers: Iterable[int]) -> list[int]:
    return [len({f"word-{number:0100}" for number in numbers})]


with SparkContext() as spark:
    words = spark.range(int(sys.argv[1]), numSlices=2)
    print("distinct", words.mapPartitions(count_distinct).sum())
