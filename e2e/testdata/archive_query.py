"""Runs the SQL statements in its argument, and prints each row of their results as a line of JSON."""

import json
import sys

from pyspark.sql import SparkSession


def main(statements: str) -> None:
    spark = SparkSession.builder.getOrCreate()
    for statement in statements.split(";")[:-1]:
        for row in spark.sql(statement).collect():
            print(json.dumps(row.asDict()))


main(sys.argv[1])
